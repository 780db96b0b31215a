//! What a reviewer has said at a flow's gate, and what it was not shown.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Redacted, flows::Verdict, text};

/// Internal: the arguments of the `verdict` tool, as the agent gave them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct VerdictCall {
    pub verdict: String,
    pub score: Option<f64>,
    pub findings: Option<Vec<NewFinding>>,
}

/// Internal: a finding, before it has been checked and redacted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct NewFinding {
    pub file: Option<String>,
    pub line: Option<usize>,
    pub text: String,
    pub blocking: Option<bool>,
}

/// One thing that a reviewer has found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Finding {
    pub file: Option<Redacted>,
    /// Lines count from 1.
    pub line: Option<usize>,
    pub text: Redacted,
    /// The work cannot pass until this is fixed.
    pub blocking: bool,
}

/// Shows as `src/upload.rs:12: (blocking) The retry has no cap`.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        if self.blocking {
            f.write_str("(blocking) ")?;
        }
        f.write_str(&self.text)
    }
}

/// The findings as a markdown list. No later line of a finding can pass for a finding of its own.
pub fn list_findings(findings: &[Finding]) -> String {
    let mut items = Vec::new();
    for finding in findings {
        items.push(format!("- {}", text::plain(&finding.to_string()).replace('\n', "\n  ")));
    }
    items.join("\n")
}

/// Internal: what the prose of one message says about a gate. It is logged, because the log has only the start of a
/// long message, and the verdict depends on all of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reading {
    /// The verdict in the first line.
    pub first: Option<Verdict>,
    /// The verdict in the last line.
    pub last: Option<Verdict>,
    /// The different verdicts that the message states anywhere, those two included.
    pub stated: Vec<Verdict>,
    /// The first words that plainly oppose a pass, such as a blocker or a condition.
    pub objection: Option<Redacted>,
    /// The first words that suggest a fault. They outweigh an approval in prose, but not one given with the tool.
    pub concern: Option<Redacted>,
}

/// A way in which the diff in a run's brief fell short of the real changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum DiffGap {
    /// Something in it looked like a secret.
    Redacted,
    /// It was over the size limit.
    Cut,
    /// Binary files were only named.
    Binary,
    /// It had characters that no prompt carries, such as terminal escapes or marks that reorder text.
    Controls,
    /// A run that could write has no snapshots, git could not compare them, or they leave out a file that changed.
    #[serde(other)]
    Missing,
}

impl DiffGap {
    /// The gap as a clause about the diff.
    fn words(self) -> &'static str {
        match self {
            Self::Redacted => "text that looks like a secret was redacted",
            Self::Cut => "it was cut at the size limit",
            Self::Binary => "binary files were only named",
            Self::Controls => "control characters were left out",
            Self::Missing => "changes were not recorded",
        }
    }
}

pub fn list_gaps<'a>(gaps: impl IntoIterator<Item = &'a DiffGap>) -> String {
    gaps.into_iter().map(|gap| gap.words()).collect::<Vec<_>>().join(", and ")
}
