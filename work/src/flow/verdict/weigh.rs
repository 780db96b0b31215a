//! The one verdict that all of a run's calls and messages come to.

use std::fmt;

use agent_room_protocol::{
    Redacted,
    flows::{Gate, Verdict},
    reviews::{Finding, Reading},
};

use super::{objection, reading::excerpt};

/// Why an answer has no verdict.
#[derive(Debug, PartialEq)]
pub enum Doubt {
    NoneGiven,
    /// A passing verdict stands only in the middle of the answer.
    Buried,
    Differ(Verdict, Verdict),
    /// These words speak against the passing verdict.
    Opposed(Redacted),
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoneGiven => f.write_str("neither its first line nor its last is a verdict"),
            Self::Buried => f.write_str("its verdict is in neither its first line nor its last"),
            Self::Differ(one, other) => write!(f, "it both {one} and {other}"),
            Self::Opposed(words) => write!(f, "it says “{words}”"),
        }
    }
}

/// `calls` are the verdicts that a run gave with the tool, and `messages` its prose, both in order.
pub fn weigh(gate: Gate, calls: &[Verdict], findings: &[Finding], messages: &[Reading]) -> Result<Verdict, Doubt> {
    let stated: Vec<Verdict> = messages.iter().flat_map(|message| message.stated.iter().copied()).collect();
    let verdict = match calls.last() {
        Some(&called) => called,
        None => verdict_in_prose(gate, &stated, messages)?,
    };
    let passes = gate.is_passed_by(verdict);
    if let Some(&other) = calls.iter().chain(&stated).find(|other| gate.is_passed_by(**other) != passes) {
        return Err(Doubt::Differ(other, verdict));
    }
    if !passes {
        return Ok(verdict);
    }

    let mut against: Vec<Redacted> = messages.iter().filter_map(|message| message.objection.clone()).collect();
    against.extend(findings.iter().filter(|finding| contains_objection(finding)).map(|finding| excerpt(&finding.text)));
    if calls.is_empty() {
        against.extend(messages.iter().filter_map(|message| message.concern.clone()));
    }
    match against.into_iter().next() {
        Some(words) => Err(Doubt::Opposed(words)),
        None => Ok(verdict),
    }
}

/// Work can be sent back from anywhere in an answer, but it passes only from the first line or the last.
fn verdict_in_prose(gate: Gate, stated: &[Verdict], messages: &[Reading]) -> Result<Verdict, Doubt> {
    let mut scores = stated.iter().copied().filter(|verdict| matches!(verdict, Verdict::Score(_)));
    let score = scores.next();
    if let Some(one) = score
        && let Some(other) = scores.find(|other| *other != one)
    {
        return Err(Doubt::Differ(one, other));
    }
    let Some(verdict) = score.or(stated.first().copied()) else {
        let objection = messages.iter().find_map(|message| message.objection.clone());
        return Err(objection.map_or(Doubt::NoneGiven, Doubt::Opposed));
    };

    let first_line = messages.first().and_then(|message| message.first);
    let last_line = messages.last().and_then(|message| message.last);
    if gate.is_passed_by(verdict) && first_line.is_none() && last_line.is_none() {
        return Err(Doubt::Buried);
    }
    Ok(verdict)
}

fn contains_objection(finding: &Finding) -> bool {
    finding.text.lines().any(|line| objection::is_objection(&objection::own_words(line)))
}
