//! Reading an approval or a rejection.

use std::sync::LazyLock;

use agent_room_protocol::flows::Verdict;
use regex::Regex;

use super::lines::{Position, own_lines, unanimous_verdict, without_label};

/// The words of a verdict, at the start of a line. The group matches only for an approval.
static VERDICT_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let approve = "(?:i )?approved?|lgtm";
    let refuse = "(?:i )?(?:can ?not|can't|do not|don't|will not|won't|not)(?: yet)? approved?(?: yet)?";
    let reject = "(?:i )?reject(?:ed)?|revise";
    let ask_for_changes = "request(?:ing)? changes|changes (?:requested|required|needed)|needs (?:changes|work)";
    Regex::new(&format!(r"^(?i-u:({approve})|{refuse}|{reject}|{ask_for_changes})\b")).unwrap()
});

/// The rest of a line that takes back the approval before it, as in `APPROVE once the tests pass`.
static HEDGE: LazyLock<Regex> = LazyLock::new(|| {
    let words = "if|once|after|when|unless|until|provided|pending|assuming|subject to|conditional|conditionally|\
                 only|but|except|or|not yet|withheld|denied|false";
    let right_after = format!(r"^[\s,:;(—–-]*(?i-u:(?:{words})\b|no\s*(?:[.,!]|$))");
    let question_or_choice = r"^\s*[?/|]";
    let later_in_the_clause = format!(r"^[^.!:;—–(-]*\b(?i-u:{words})\b");
    Regex::new(&format!("{right_after}|{question_or_choice}|{later_in_the_clause}")).unwrap()
});

/// A line that makes the approval above it depend on something.
static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?i-u:(?:but )?only (?:if|once|after|when)|provided|on condition|as long as|subject to)\b").unwrap()
});

pub fn read(answer: &str) -> Option<Verdict> {
    let lines = own_lines(answer);
    let (index, verdict) = unanimous_verdict(&lines, read_line)?;
    let has_condition = lines.get(index + 1).is_some_and(|next| CONDITION.is_match(next));
    if verdict == Verdict::Approve && has_condition {
        return None;
    }
    Some(verdict)
}

/// Whether `rest`, which follows a word of approval, takes the approval back.
pub fn is_hedge(rest: &str) -> bool {
    HEDGE.is_match(rest)
}

/// After the first line, a verdict counts only if it has a label or is all that the line says.
fn read_line(line: &str, position: Position) -> Option<Verdict> {
    let unlabelled = without_label(line);
    let found = VERDICT_WORDS.captures(&unlabelled)?;
    let (words, rest) = unlabelled.split_at(found[0].len());

    let has_label = unlabelled.len() < line.len();
    let is_alone = !rest.contains(char::is_alphanumeric);
    let is_emphatic = words.contains("APPROVE") || words.contains("REJECT") || words.starts_with("I ");
    let is_set_off = !rest.trim_start().starts_with(char::is_alphanumeric) || rest.starts_with(" with ");
    let counts = has_label || is_alone || (position == Position::First && (is_emphatic || is_set_off));
    if !counts {
        return None;
    }

    let is_approval = found.get(1).is_some();
    if !is_approval {
        Some(Verdict::Reject)
    } else if is_hedge(rest) {
        None
    } else {
        Some(Verdict::Approve)
    }
}
