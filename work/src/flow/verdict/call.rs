//! Checking a call of the `verdict` tool. An error is worded for the agent, which can then call again.

use agent_room_protocol::{
    Redacted,
    flows::{Gate, Verdict},
    reviews::{Finding, NewFinding, VerdictCall},
    text,
};

const MAX_FINDINGS: usize = 100;
/// The most of all the findings of one run. It is small, because they go into the next prompt.
const MAX_FINDINGS_BYTES: usize = 24 * 1024;

/// The verdict of `call` at `gate`, and those of its findings that are not among the `earlier` ones of the same run.
pub(crate) fn check(gate: Gate, call: VerdictCall, earlier: &[Finding]) -> Result<(Verdict, Vec<Finding>), String> {
    let approves = match call.verdict.trim().to_lowercase().as_str() {
        "approve" | "approved" => true,
        "reject" | "rejected" => false,
        _ => return Err("verdict must be \"approve\" or \"reject\". If anything must change first, reject".into()),
    };
    let given = call.findings.unwrap_or_default();
    check_size(&given, earlier)?;
    let mut findings = Vec::new();
    for finding in given {
        let finding = check_finding(finding)?;
        if !earlier.contains(&finding) && !findings.contains(&finding) {
            findings.push(finding);
        }
    }

    let is_blocked = earlier.iter().chain(&findings).any(|finding| finding.blocking);
    let verdict = verdict_at(gate, approves && !is_blocked, call.score)?;
    Ok((verdict, findings))
}

/// A score cannot outweigh a rejection. Where none is asked for it is ignored, because some models fill in every field.
fn verdict_at(gate: Gate, approves: bool, score: Option<f64>) -> Result<Verdict, String> {
    let least = match gate {
        Gate::Verdict => return Ok(if approves { Verdict::Approve } else { Verdict::Reject }),
        Gate::MinScore(least) => least,
    };
    match score {
        Some(score) if !(0.0..=100.0).contains(&score) => Err("score must be from 0 to 100".into()),
        Some(score) if approves || (score as usize) < least => Ok(Verdict::Score(score as usize)),
        None if approves => Err(format!("this step needs a score from 0 to 100. It passes at {least}")),
        _ => Ok(Verdict::Reject),
    }
}

fn check_size(given: &[NewFinding], earlier: &[Finding]) -> Result<(), String> {
    let given_bytes: usize = given.iter().map(|new| new.text.len() + new.file.as_ref().map_or(0, String::len)).sum();
    let earlier_bytes: usize = earlier.iter().map(|finding| finding.to_string().len()).sum();
    if given.len() + earlier.len() > MAX_FINDINGS || given_bytes + earlier_bytes > MAX_FINDINGS_BYTES {
        let size = text::size(MAX_FINDINGS_BYTES as u64);
        return Err(format!("a review can have {MAX_FINDINGS} findings of {size} in all; give the most important"));
    }
    Ok(())
}

/// An empty file name and a line of 0 stand for none.
fn check_finding(finding: NewFinding) -> Result<Finding, String> {
    if finding.text.trim().is_empty() {
        return Err("each finding needs a text that says what is wrong".into());
    }
    let file = text::one_line(&finding.file.unwrap_or_default(), usize::MAX);
    Ok(Finding {
        file: (!file.is_empty()).then(|| Redacted::new(&file)),
        line: finding.line.filter(|line| *line > 0),
        text: Redacted::new(finding.text.trim()),
        blocking: finding.blocking.unwrap_or(false),
    })
}
