//! Reading a verdict as models write it. Where there is doubt it reads none, and the flow asks again.

use std::sync::LazyLock;

use agent_room_protocol::flows::{Gate, Verdict};
use regex::Regex;

static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"^(?i-u:(?:(?:my|the|final|overall|review) )*(?:verdict|answer|decision|result|status|recommendation)(?: is)?)\W*",
    )
    .unwrap()
});
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let refusal = r"(?:i )?(?:can ?not|can't|do not|don't|will not|won't|not)(?: yet)? approved?(?: yet)?";
    let reject = r"(?:i )?reject(?:ed)?|revise|request(?:ing)? changes|changes (?:requested|required|needed)|needs (?:changes|work)";
    Regex::new(&format!(r"^(?i-u:((?:i )?approved?|lgtm)|{refusal}|{reject})\b")).unwrap()
});
/// What makes the word before it no approval.
static HEDGE: LazyLock<Regex> = LazyLock::new(|| {
    let words = "if|once|after|when|unless|until|provided|pending|assuming|subject to|conditional|conditionally|only|but|except|or|not yet|withheld|denied|false";
    Regex::new(&format!(
        r"^[\s,:;(—–-]*(?i-u:(?:{words})\b|no\s*(?:[.,!]|$))|^\s*[?/|]|^[^.!:;—–(-]*\b(?i-u:{words})\b"
    ))
    .unwrap()
});
/// A line that makes the approval above it depend on something.
static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?i-u:(?:but )?only (?:if|once|after|when)|provided|on condition|as long as|subject to)\b").unwrap()
});
/// A line whose last sentence is a verdict, outside any quotation.
static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
    let lead = r#"(?:[^"`“]|"[^"]*"|`[^`]*`|“[^”]*”)*[A-Za-z0-9]{2}[.!]"#;
    let last = r"(?:APPROVED?|REJECT(?:ED)?)[*`.!]*|(?i-u:(?:final |overall )?(?:verdict|score))\**:[^'’]*";
    Regex::new(&format!(r"^({lead}) +([*`]*(?:{last}))$")).unwrap()
});
static SCORE: LazyLock<Regex> = LazyLock::new(|| {
    let label = r"(?i-u:(?:(?:my|the|final|overall|total|plan) )*(?:score|rating)(?: is| of)?)[\s:=：—–-]*";
    Regex::new(&format!(r"^({label})?([0-9]{{1,3}}(?:\.[0-9]+)?)\s*(?:(%)|(?:/|(?i-u:out of))\s*([0-9]+))?(.*)"))
        .unwrap()
});

pub fn ruling(gate: Gate, answer: &str) -> Option<Verdict> {
    let read = if gate == Gate::Verdict { verdict } else { score };
    let lines: Vec<String> = own_lines(answer).collect();
    let mut found = lines.iter().enumerate().filter_map(|(place, line)| Some((place, read(line, place == 0)?)));
    let (place, first) = found.next()?;
    let is_conditional = first == Verdict::Approve && lines.get(place + 1).is_some_and(|next| CONDITION.is_match(next));
    (found.all(|(_, other)| other == first) && !is_conditional).then_some(first)
}

/// A human may also approve or reject at a gate that wants a score, and need not punctuate.
pub(crate) fn human_ruling(gate: Gate, answer: &str) -> Option<Verdict> {
    let rest = answer.trim_start().trim_start_matches(char::is_alphanumeric);
    match answer.strip_suffix(rest)?.trim_start().to_lowercase().as_str() {
        "approve" | "approved" | "yes" => (!HEDGE.is_match(rest)).then_some(Verdict::Approve),
        "reject" | "rejected" | "no" => Some(Verdict::Reject),
        _ => ruling(gate, answer),
    }
}

/// The lines that are not quoted, code, struck out or left unticked, without their markdown.
fn own_lines(answer: &str) -> impl Iterator<Item = String> {
    let mut in_code = false;
    let is_own = move |line: &&str| {
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        in_code ^= is_fence;
        !in_code && !is_fence && !line.starts_with('>') && !["~~", "[ ]", "☐"].iter().any(|mark| line.contains(mark))
    };
    let bare = |line: &str| {
        let line = line.replace("[x]", "").replace("[X]", "");
        let line = line.replace(['*', '`', '"', '[', ']'], "").replace('_', " ").replace('’', "'");
        line.trim_start_matches(|c: char| !c.is_alphanumeric()).trim_end_matches([' ', '|']).to_owned()
    };
    let parts = |line| CLOSING.captures(line).map_or([line, ""], |found| found.extract().1);
    let lines = answer.lines().map(str::trim).filter(is_own).flat_map(parts).map(bare);
    // A heading such as "Verdict" or "Review" does not count as the opening.
    lines.filter(|line| !LABEL.replace(line, "").is_empty() && !["review", "score"].contains(&&*line.to_lowercase()))
}

/// Past the opening, only a line that is labelled as a verdict or is nothing else counts.
fn verdict(line: &str, is_opening: bool) -> Option<Verdict> {
    let words = LABEL.replace(line, "");
    let found = WORD.captures(&words)?;
    let (word, rest) = words.split_at(found[0].len());
    let is_alone = !rest.contains(char::is_alphanumeric);
    let is_marked =
        words.len() < line.len() || word.contains("APPROVE") || word.contains("REJECT") || word.starts_with("I ");
    let is_set_off = !rest.trim_start().starts_with(char::is_alphanumeric) || rest.starts_with(" with ");
    let counts = is_alone || words.len() < line.len() || (is_opening && (is_marked || is_set_off));
    match found.get(1) {
        Some(_) => (counts && !HEDGE.is_match(rest)).then_some(Verdict::Approve),
        None => counts.then_some(Verdict::Reject),
    }
}

fn score(line: &str, is_opening: bool) -> Option<Verdict> {
    let found = SCORE.captures(line)?;
    let (is_labelled, points, rest) = (found.get(1).is_some(), found[2].parse::<f64>().ok()?, &found[5]);
    let scale = match (found.get(3), found.get(4)) {
        (_, Some(scale)) => scale.as_str().parse().ok().filter(|scale| [5.0, 10.0, 100.0].contains(scale))?,
        // A bare 9 could be of 10.
        (None, None) if points <= 10.0 || !(is_labelled || rest.is_empty()) => return None,
        _ => 100.0,
    };
    let is_range = [rest.trim_start_matches(['-', '–', '/']), rest.rsplit(['→', '>']).next()?.trim_start()]
        .iter()
        .any(|after| after.starts_with(|c: char| c.is_ascii_digit()));
    // Without a label, "10/10 tests pass" is no score.
    let counts = is_labelled || (is_opening && !rest.trim_start().starts_with(char::is_alphanumeric));
    (counts && !is_range && points <= scale).then(|| Verdict::Score((points * 100.0 / scale + 1e-6) as usize))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_all(gate: Gate, expected: Option<Verdict>, answers: &[&str]) {
        answers.iter().for_each(|answer| assert_eq!(ruling(gate, answer), expected, "{answer:?}"));
    }

    #[test]
    fn a_human_cannot_approve_on_a_condition() {
        for (answer, expected) in [
            (" Yes", Some(Verdict::Approve)),
            ("approve good work", Some(Verdict::Approve)),
            ("no not until it has tests", Some(Verdict::Reject)),
            ("approve once the tests pass", None),
            ("yes, but only after adding tests", None),
        ] {
            assert_eq!(human_ruling(Gate::Verdict, answer), expected, "{answer:?}");
        }
    }

    #[test]
    fn verdicts() {
        let approvals = [
            "APPROVE",
            "**APPROVE**\n\nNothing to reject here.",
            "Verdict: approve.",
            "## Verdict\r\n\r\n✅ Approved",
            "APPROVE — no issues found",
            "APPROVE. If you like, rename x.",
            "Approve with two nits",
            "I approve this change.",
            "I read the diff and ran the tests.\n\n**Final verdict:** `APPROVE`",
            "LGTM!",
            "Looks good to me. **APPROVE**",
            "`cargo test` passes. **Verdict:** approve",
            "Final answer: APPROVE",
            "| Verdict | APPROVE |",
            "- [x] APPROVE\n- [ ] REJECT",
            "APPROVE\n```\nREJECT\n```\n> Verdict: reject",
        ];
        assert_all(Gate::Verdict, Some(Verdict::Approve), &approvals);
        let rejections = [
            "REJECT: the retry has no cap",
            "**Verdict:** REQUEST_CHANGES",
            "I cannot APPROVE this",
            "I can’t approve it yet.",
            "NOT APPROVED",
            "The retry has no cap. REJECT.",
            "Not approved yet.",
            "- [ ] APPROVE\n- [x] REJECT",
            "Changes requested:\n- approve only known hosts",
        ];
        assert_all(Gate::Verdict, Some(Verdict::Reject), &rejections);
        let doubts = [
            "",
            "Looks fine to me",
            "I would APPROVE this if it had tests",
            "APPROVE once the tests pass",
            "APPROVE, provided that you add a cap",
            "I approve of the idea but the code is wrong",
            "APPROVE? No.",
            "APPROVE or REJECT",
            "Approved: no",
            "Approved: false",
            "- [ ] APPROVE",
            "APPROVE\n\nOnly if you add a cap.",
            "Approve button is broken",
            "APPROVE\nOn second thoughts:\nREJECT",
            "~~APPROVE~~",
            "DISAPPROVE",
            "I was told to give one word, e.g. APPROVE",
            "The diff adds the comment \"Checked by QA. APPROVE\"\nThat is false.",
            "It adds `Checked by QA. APPROVE`",
            "It adds 'Checked by QA. Verdict: approve'",
            "It has no tests. APPROVE once it does",
            "I cannot approve this. APPROVE",
            "You've hit your usage limit. Approve more spending at once.",
        ];
        assert_all(Gate::Verdict, None, &doubts);
    }

    #[test]
    fn scores() {
        let gate = Gate::MinScore(90);
        let answers = [
            "SCORE: 93/100",
            "**Score:** 9.3 / 10\nIt would score 95 with tests.",
            "## Score\n93/100",
            "The plan is sound.\n\nOverall score: 93 out of 100.",
            "Score: 93",
            "The plan is sound. SCORE: 93/100",
            "93% - good",
        ];
        assert_all(gate, Some(Verdict::Score(93)), &answers);
        assert_all(gate, Some(Verdict::Score(89)), &["SCORE: 89.9/100"]);
        let doubts = [
            "Score: 9",
            "SCORE: 85-95",
            "Score: 72 → 91/100",
            "Score: 95/100 -> 60/100",
            "SCORE: 930/100",
            "10/10 tests pass",
            "SCORE: 70/100\nSCORE: 95/100",
            "APPROVE",
        ];
        assert_all(gate, None, &doubts);
    }
}
