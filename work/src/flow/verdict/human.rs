//! The human's answer in place of a verdict. A human may approve or reject at any gate, and need not punctuate.

use std::sync::LazyLock;

use agent_room_protocol::flows::{Gate, Verdict};
use regex::Regex;

use super::{approval, reading::read_message, weigh::weigh};

/// What makes an opening `yes` or `approve` mean the opposite, as in `yes, reject it` and `approve nothing`.
static TAKES_BACK_YES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)^\W*(?:nothing|none)\W*$|\b(?:reject(?: it| this)?\W*$|send it back|(?:do not|don't) (?:merge|approve))",
    )
    .unwrap()
});

/// What makes an opening `no` mean the opposite, as in `no problems, approve`.
static TAKES_BACK_NO: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^ (?:problem|issue|objection|concern|blocker)|[,.;]\s*(?:approved?|lgtm)\W*$").unwrap()
});

/// Whether `answer` is clear enough to be logged.
pub(crate) fn is_clear(gate: Gate, answer: &str) -> bool {
    let (first_word, rest) = split_first_word(answer);
    match first_word.as_str() {
        "approve" | "approved" | "yes" => !approval::is_hedge(rest) && !TAKES_BACK_YES.is_match(rest),
        "no" => !TAKES_BACK_NO.is_match(rest),
        _ => read(gate, answer).is_some(),
    }
}

/// The verdict in a logged answer. It does not check the answer again, so that a stricter check changes no past flow.
pub(crate) fn read(gate: Gate, answer: &str) -> Option<Verdict> {
    match split_first_word(answer).0.as_str() {
        "approve" | "approved" | "yes" => Some(Verdict::Approve),
        "reject" | "rejected" | "no" => Some(Verdict::Reject),
        _ => read_as_prose(gate, answer).or_else(|| read_as_prose(Gate::Verdict, answer)),
    }
}

fn read_as_prose(gate: Gate, answer: &str) -> Option<Verdict> {
    weigh(gate, &[], &[], &[read_message(gate, answer.trim())]).ok()
}

/// The first word in lower case, and the rest.
fn split_first_word(answer: &str) -> (String, &str) {
    let answer = answer.trim_start();
    let (word, rest) = answer.split_at(answer.find(|c: char| !c.is_alphanumeric()).unwrap_or(answer.len()));
    (word.to_lowercase(), rest)
}
