//! The words that speak against a pass, wherever they stand in an answer.
//!
//! No list of words is complete, and that is why there is a tool. A false alarm costs one more short run, and a missed
//! objection passes bad work, so these lists lean toward the alarm.

use std::sync::LazyLock;

use agent_room_protocol::text;
use regex::Regex;

/// Words that refuse the work, whatever stands around them.
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    let negation = "can ?not|can't|do not|don't|will not|won't|would not|wouldn't|should not|shouldn't|must not|\
                    unable to|not(?: yet)?(?: ready| safe| ok| able| going)?(?: to| for)?";
    let refuse =
        format!("(?:{negation})(?: yet)?(?: be)? (?:approved?|merged?|ship(?:ped)?|land|sign off|accept this)");
    let reject = "(?:i|i'm|i am|i must|i have to|i'd|i would|so) (?:reject|block|request(?:ing)? changes)(?:ing)?|\
                  (?:recommend|suggest) (?:rejecting|blocking|against)|(?:is|it's|isn't) not ready|isn't ready";
    let retract = "(?:withdraw|retract|revoke|rescind)(?:ing)? (?:my|the|that)|on second thoughts?|scratch that|\
                   take (?:that|it) back|ignore (?:my|the) (?:approval|verdict|above)|changed my mind";
    let condition = "on (?:the |one )?condition|conditional(?:ly)? approv[a-z]+|(?:would|will|can|could) approve|\
                     approval is (?:conditional|contingent|subject|withheld|withdrawn)";
    let opening = r"^\W*(?:(?:but )?only (?:if|once|after|when)|provided|as long as|subject to|conditions?\W*(?::|$))";
    let abroad = "不通过|不予通过|不批准|不能合并|不可合并|不要合并|暂不合并|不建议合并|驳回|前提是|\
                  却下|不承認|差し戻し|マージできません|반려|승인할 수 없|\
                  nicht (?:mergen|freigeben|genehmigt)|no (?:apruebo|aprobado|fusionar)|ne pas (?:fusionner|merger)|\
                  não aprov|не одобр|нельзя (?:сливать|мержить)";
    Regex::new(&format!(r"(?i)(?-u:\b)(?:{refuse}|{reject}|{retract}|{condition})(?-u:\b)|{opening}|{abroad}")).unwrap()
});

/// Words for a finding that stands in the way, unless the sentence denies it or says that it has been dealt with.
static BLOCKER: LazyLock<Regex> = LazyLock::new(|| {
    let capitals = "(?-i:REJECT(?:ED)?|BLOCK(?:ED|ING)?|NACK|P0|P1)";
    let findings = "(?:issue|finding|bug|problem|concern|defect|flaw|vulnerability|comment)s?";
    let severe = format!("blockers?|showstoppers?|(?:blocking|critical|serious|severe) (?:security )?{findings}");
    let demands = "must[ -]fix|(?:must|needs? to|has to|have to) be (?:fixed|addressed|resolved|changed)|\
                   changes (?:are )?(?:requested|required|needed)|required changes|\
                   needs (?:more )?(?:work|changes|revision|rework|fixing)|(?:is|are) blocking|blocks (?:the )?merge|\
                   (?:before|prior to) (?:merg(?:e|ing)|shipping|landing|(?:this|it|we|you) (?:can|is|lands|merges?|ships))";
    let grades = "blocking|critical|major|high";
    let graded = format!(r"(?:^\W*|severity\W+|[(\[|] ?)(?:{grades})\s*(?:[:)\]|—–]|- |$)");
    let abroad = "阻塞|阻断|严重(?:问题|漏洞|缺陷|错误)|必须(?:先)?(?:修复|修改|解决)|合并前|需要先|修正が必要|マージ前|수정이 필요|\
                  bloqueante|bloquant|blockierend|muss behoben|debe corregirse|doit être corrigé|блокирующ";
    Regex::new(&format!(r"(?i)(?-u:\b)(?:{capitals}|{severe}|{demands})(?-u:\b)|{graded}|{abroad}")).unwrap()
});

/// Words that usually report a fault, with the same exceptions.
static FAULT: LazyLock<Regex> = LazyLock::new(|| {
    let demands =
        "must|(?:needs?|has|have) to be|you(?:'ll| will)? (?:need|have) to|please fix|fix (?:this|that|it) first";
    let broken = "(?:is|are|remains?) (?:still )?(?:broken|wrong|incorrect|unsafe|insecure|vulnerable|exploitable)|\
                  (?:tests?|build|ci) (?:is |are |still |now )*fail(?:s|ed|ing)?|\
                  (?:does not|doesn't|do not|don't|won't) (?:compile|build|work|pass)|that is false";
    let harm =
        "(?:sql|command|shell) injection|injectable|data loss|security hole|will (?:crash|panic|deadlock|corrupt)";
    let unseen = "(?:could not|couldn't|cannot|can't|did not|didn't|unable to|have not|haven't) \
                  (?:see|read|open|review|reviewed|access) (?:the |any |this )?(?:diff|changes?|files?|code|it)";
    let abroad = "必须|需要修改|需修改|漏洞|未通过|但是|脆弱性|muss|müssen|debe|doit|необходимо|нужно исправить";
    Regex::new(&format!(r"(?i)(?-u:\b)(?:{demands}|{broken}|{harm}|{unseen})(?-u:\b)|{abroad}|[❌🚫⛔🛑]")).unwrap()
});

/// The end of a text that denies what follows it, or puts that in the past.
static DENIED_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    let denial = "no|not|nothing|none|neither|nor|without|zero|0|[a-z]+n't|kein[a-z]*|sin|ningún|aucun|pas de|нет";
    let past = "previous|earlier|prior|last round's|fixes|fixed|resolves|resolved|addresses|addressed|closes|\
                prevents|avoids|against";
    let asian = "没有|没|无|未发现|不存在|非|不是|不|已修复|已解决";
    Regex::new(&format!(r"(?i)(?:\b(?:{denial}|{past})(?: [\w'-]+){{0,4}} \W?|\bnon[- ]?|(?:{asian})\w{{0,6}})$"))
        .unwrap()
});

/// The start of a text that denies what came before it, or says that it has been dealt with.
static DENIED_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    let none = r"^[\w ]{0,12}[\s:：|—–(-]+(?:none|0|n/a|无)(?:\W*$|\s*[.,;|)]| found)";
    let done = "(?:is|are|was|were|has been|have been)(?: now| all| both)* (?:fixed|resolved|addressed|gone|closed)";
    let asian = "已(?:经)?(?:修复|解决)|はありません|없";
    Regex::new(&format!(r"(?i){none}|^[^.;,]*(?:\b{done}\b|{asian})")).unwrap()
});

/// What cuts a denial off from the words after it: `not safe and must be fixed`, `no tests is a blocker`.
static END_OF_DENIAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\b(?:and|but|so|yet|because|which)\b|\bis an? $").unwrap());

/// Words that undo a denial in the same sentence: `the previous blocker is still there`.
static STILL_OPEN: LazyLock<Regex> = LazyLock::new(|| {
    let open = "still|unresolved|unfixed|unaddressed|persists|remains|stands|except|other than|apart from|besides";
    let not_done = "(?:not|n't|never|partly|partially)(?: yet| been| fully)* (?:fixed|resolved|addressed)";
    Regex::new(&format!(r"(?i)^[^.;]*(?:\b(?:{open})\b|{not_done}|仍|未修复|未解决)")).unwrap()
});

static NOTHING_LEFT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)\b(?:no|nothing)\b[^.;,]*$").unwrap());

/// Words in code or in quotation marks are someone else's.
static QUOTATION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"`[^`]*`|"[^"]*"|“[^”]*”|~~[^~]+~~"#).unwrap());

/// How far from a word a denial is looked for.
const CONTEXT_BYTES: usize = 120;

/// The reviewer's own words in `raw`, which is a line as it was written.
pub(super) fn own_words(raw: &str) -> String {
    let words = QUOTATION.replace_all(raw, "x").replace('*', "").replace('_', " ").replace('’', "'");
    words.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ' ').to_owned()
}

/// Whether `words` plainly oppose a pass.
pub(super) fn is_objection(words: &str) -> bool {
    REFUSAL.is_match(words) || affirms(&BLOCKER, words)
}

/// Whether `words` seem to report a fault.
pub(super) fn is_concern(words: &str) -> bool {
    affirms(&FAULT, words)
}

fn affirms(pattern: &Regex, words: &str) -> bool {
    pattern.find_iter(words).any(|found| {
        let before = &words[words.ceil_char_boundary(found.start().saturating_sub(CONTEXT_BYTES))..found.start()];
        !is_denied(before, text::head(&words[found.end()..], CONTEXT_BYTES))
    })
}

fn is_denied(before: &str, after: &str) -> bool {
    let is_denied_before = DENIED_BEFORE.find(before).is_some_and(|denial| !END_OF_DENIAL.is_match(denial.as_str()));
    let says_none_remains = NOTHING_LEFT.is_match(before) && after.trim_start().starts_with("remains");
    (is_denied_before || DENIED_AFTER.is_match(after)) && (says_none_remains || !STILL_OPEN.is_match(after))
}
