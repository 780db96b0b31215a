//! The approval or rejection that one line states.

use std::sync::LazyLock;

use regex::Regex;

/// A label such as `Final verdict:` at the start of a line. The group matches for a label that can only be a verdict's.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let adjectives = "(?:(?:my|the|final|overall|review|revised|updated) )*";
    let sure = "verdict|decision|recommendation|(?:审查|评审|审核|最终)?结论|結論|判定|veredicto|urteil|вердикт";
    let other = "answer|result|status|conclusion|review|overall|(?:审查|评审|审核)?结果";
    Regex::new(&format!(r"(?i)^{adjectives}(?:({sure})|{other})(?: is)?[\W&&[^?？❌🚫⛔👎]]+")).unwrap()
});

static APPROVAL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(?i-u:(?:(?:i )?approved?|lgtm)\b)").unwrap());

static REJECTION: LazyLock<Regex> = LazyLock::new(|| {
    let refuse = "(?:i )?(?:can ?not|can't|do not|don't|will not|won't|not)(?: yet)? (?:approved?|merge|lgtm)(?: yet)?";
    let reject = "(?:i )?reject(?:ed)?|revise|block(?:ed)?|nack|no-go|disapproved?|not ready|\
                  denied|declined?|veto(?:ed)?|fail(?:ed)?|(?:on )?hold";
    let changes = "request(?:ing|ed)?[ -]changes|changes[ -](?:requested|required|needed)|\
                   needs?[ -](?:more )?(?:changes|work|revisions?|rework|fixes)";
    let abroad = "不通过|未通过|不予通过|不批准|拒绝|驳回|需要修改|却下|不承認|差し戻し|반려|거부|\
                  abgelehnt|rechazado|rejeté|refusé|rejeitado|reprovado|отклонено";
    Regex::new(&format!(r"(?i)^(?:(?:{refuse}|{reject}|{changes})(?-u:\b)|{abroad})")).unwrap()
});

/// The words that may follow an approval with no punctuation between. Any others could narrow it, as in `LGTM so far`.
static HARMLESS_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let object = "(?:this|it|the|these)(?: (?:change|changes|diff|patch|plan|work|pr))?|as[ -]is|overall|now|to me";
    let small = "(?:a|an|one|two|three|[0-9]|a few|a couple of|some|no|minor|small|optional|non-blocking)";
    let remarks = "nits?|nitpicks?|suggestions?|comments?|notes?";
    Regex::new(&format!(r"(?i)^(?:{object}|with (?:{small} )*(?:{remarks}))?$")).unwrap()
});

/// Words that make an approval in the same line depend on something, or take it back.
static HEDGE: LazyLock<Regex> = LazyLock::new(|| {
    let conditions = "if|once|after|when|unless|until|provided|providing|pending|assuming|subject to|as long as|\
                      contingent|conditions?|conditional(?:ly)?|before|first|then|only|modulo";
    let contrasts = "but|however|though|although|except|apart from|aside from|other than|otherwise|so far|\
                     with (?:the following )?(?:changes|fixes|reservations|caveats)|partial(?:ly)?|in principle";
    let demands = "must|needs?|should|please|fix|not yet|withheld|denied|never|kidding|\
                   maybe|probably|i guess|tentative(?:ly)?|provisional(?:ly)?";
    let european = "pero|siempre que|mais|à condition|aber|wenn|sofern|sobald|si|mas|desde que|но|если|после";
    let asian = "但|不过|如果|前提|除非|之后|后再|后即可|先|需要|需|ただし|が、|条件|단,|하지만|조건";
    let retraction = r"^\W*(?:no|not|nope|false|or)\s*(?:[.,!]|$)|^\W*(?:or|not) |[?？❌🚫⛔👎]|^\s*[/|]";
    Regex::new(&format!(r"(?i)\b(?:{conditions}|{contrasts}|{demands}|{european})\b|{asian}|{retraction}")).unwrap()
});

/// Phrases that have a word of `HEDGE` and hedge nothing.
static NO_HEDGE: LazyLock<Regex> = LazyLock::new(|| {
    let optional = "if you (?:like|want|wish|prefer)|only (?:[a-z0-9-]+ ){0,3}(?:nits?|suggestions?)|nits? only";
    let nothing = "(?:nothing|no [a-z]+) (?:that |to )?(?:must|needs?|fix)|(?:the|this|good|nice|clean|correct) fix";
    Regex::new(&format!(r"(?i)\b(?:{optional}|{nothing})\b|无需|不需要")).unwrap()
});

/// A short verdict that is none of ours, and yet no refusal.
static PRAISE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)^(?:(?:it |this |all )?(?:looks |is )?(?:good|fine|correct|ok|ready)|pass|ship|accept|通过|批准|承認)",
    )
    .unwrap()
});

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stance {
    Approves,
    Rejects,
    /// It approves on a condition, or gives a verdict in words that are not known.
    Hedges,
}

/// How plainly a line gives its verdict. The weaker forms count only in an answer's first line.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Form {
    /// The verdict opens a longer line, as in `Approved: the cap is right`.
    Opening,
    /// The same in capitals or in the first person, as in `APPROVE: the cap is right`.
    Emphatic,
    Alone,
    Labelled,
}

/// `text` is a line without its markdown.
pub(super) fn read(text: &str) -> Option<(Stance, Form)> {
    let label = LABEL.captures(text);
    let statement = &text[label.as_ref().map_or(0, |label| label[0].len())..];
    let (stance, words) = if let Some(words) = REJECTION.find(statement) {
        (Stance::Rejects, words.as_str())
    } else if let Some(words) = APPROVAL.find(statement) {
        let stance = if is_unconditional(&statement[words.end()..]) { Stance::Approves } else { Stance::Hedges };
        (stance, words.as_str())
    } else {
        let is_verdict = label.is_some_and(|label| label.get(1).is_some() && label[0].contains([':', '：', '|']));
        return (is_verdict && !PRAISE.is_match(statement)).then_some((Stance::Hedges, Form::Labelled));
    };

    let rest = &statement[words.len()..];
    let is_emphatic = words.starts_with("I ") || !words.contains(char::is_lowercase) && words.is_ascii();
    let is_set_off = !rest.trim_start().starts_with(char::is_alphanumeric) || rest.starts_with(" with ");
    let form = if label.is_some() {
        Form::Labelled
    } else if !rest.contains(char::is_alphanumeric) {
        Form::Alone
    } else if is_emphatic {
        Form::Emphatic
    } else if is_set_off || (stance == Stance::Hedges && is_hedge(rest)) {
        Form::Opening
    } else {
        return None;
    };
    Some((stance, form))
}

/// Whether `rest`, which follows a word of approval, makes it depend on something or takes it back.
pub(super) fn is_hedge(rest: &str) -> bool {
    HEDGE.is_match(&NO_HEDGE.replace_all(rest, "-"))
}

fn is_unconditional(rest: &str) -> bool {
    let clause = rest.split(|c: char| !c.is_alphanumeric() && !matches!(c, ' ' | '-')).next().unwrap_or_default();
    let clause = clause.split(" -").next().unwrap_or_default().trim();
    // With nothing after its colon, `Approved:` is a heading over the parts that were fine.
    let is_heading = matches!(rest.trim(), ":" | "：");
    HARMLESS_WORDS.is_match(clause) && !is_heading && !is_hedge(rest)
}
