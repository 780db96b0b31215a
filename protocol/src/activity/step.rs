//! One step: as a driver reports it, and as it is kept and shown.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Redacted, Time, text};

const MAX_STEP_CHARS: usize = 500;
const MAX_PLAN_ITEMS: usize = 50;
const MAX_PLAN_ITEM_CHARS: usize = 200;
/// This much of a text is redacted before it is cut, so that the cut does not leave half of a secret.
pub(super) const MAX_RAW_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum StepKind {
    Read,
    Search,
    Edit,
    Run,
    Fetch,
    /// The agent has started a subagent of its own CLI.
    Subagent,
    /// The agent has made or changed its plan.
    Plan,
    /// A line that a check, a set-up command or an agent with no other reports has printed.
    Output,
    /// The room has started a check.
    Check,
    /// The room has started a worktree's set-up command.
    Setup,
    /// How a check or a set-up command has ended.
    Result,
    /// Stands for steps that were left out because there were too many.
    Skipped,
    /// Any other tool. A kind of a later release reads as this one.
    #[serde(other)]
    Tool,
}

impl StepKind {
    /// The word that people see before a step's text. It is empty where the text speaks for itself.
    pub fn label(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Search => "search",
            Self::Edit => "edit",
            Self::Run => "run",
            Self::Fetch => "fetch",
            Self::Subagent => "subagent",
            Self::Plan => "plan",
            Self::Check => "check",
            Self::Setup => "set-up",
            Self::Tool => "use",
            Self::Output | Self::Result | Self::Skipped => "",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum PlanState {
    Pending,
    Active,
    Done,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PlanItem {
    pub text: Redacted,
    pub state: PlanState,
}

/// A step that is safe to keep and to show: each text is one redacted line of bounded length.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "ActivityStep"))]
pub struct Step {
    pub at: Time,
    pub kind: StepKind,
    /// The path, the command, the query or the line. For a plan it says how far the agent has come.
    pub text: Redacted,
    /// The whole plan, in a step of that kind.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plan: Vec<PlanItem>,
    /// How many steps were left out, in a step of the kind `Skipped`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skipped: Option<u64>,
}

impl Step {
    pub fn skipped(count: u64, at: Time) -> Self {
        let text = Redacted::new(&format!("{} left out", text::count(count as usize, "line")));
        Self { at, kind: StepKind::Skipped, text, plan: Vec::new(), skipped: Some(count) }
    }
}

/// `edit src/main.rs`, or a line of output as it is.
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind.label() {
            "" => f.write_str(self.text.trim_start()),
            label => write!(f, "{label} {}", self.text),
        }
    }
}

/// A step as it is reported. Redaction comes later, so that a step which is left out costs next to nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RawStep {
    pub kind: StepKind,
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plan: Vec<(String, PlanState)>,
}

impl RawStep {
    pub fn new(kind: StepKind, text: &str) -> Self {
        Self { kind, text: text::head(text, MAX_RAW_BYTES).into(), plan: Vec::new() }
    }

    pub fn plan<'a>(items: impl IntoIterator<Item = (&'a str, PlanState)>) -> Self {
        let items: Vec<(&str, PlanState)> = items.into_iter().collect();
        let done = items.iter().filter(|(_, state)| *state == PlanState::Done).count();
        let mut progress = format!("{done} of {} done", items.len());
        if let Some((active, _)) = items.iter().find(|(_, state)| *state == PlanState::Active) {
            progress += &format!(", now: {active}");
        }
        let kept = items.into_iter().take(MAX_PLAN_ITEMS);
        let plan = kept.map(|(item, state)| (text::head(item, MAX_RAW_BYTES).into(), state)).collect();
        Self { plan, ..Self::new(StepKind::Plan, &progress) }
    }

    pub fn redact(&self, at: Time) -> Step {
        let text = match self.kind {
            StepKind::Output => indented_line(&self.text),
            _ => redacted_line(&self.text, MAX_STEP_CHARS),
        };
        let items = self.plan.iter().take(MAX_PLAN_ITEMS);
        let plan =
            items.map(|(item, state)| PlanItem { text: redacted_line(item, MAX_PLAN_ITEM_CHARS), state: *state });
        Step { at, kind: self.kind, text, plan: plan.collect(), skipped: None }
    }
}

fn redacted_line(raw: &str, max_chars: usize) -> Redacted {
    Redacted::new(&text::one_line(&Redacted::new(text::head(raw, MAX_RAW_BYTES)), max_chars))
}

/// Output keeps its spaces, because compilers and test runners line things up with them.
fn indented_line(raw: &str) -> Redacted {
    let redacted = Redacted::new(text::head(raw, MAX_RAW_BYTES));
    let line = text::plain(&redacted).trim_end().replace('\n', " ").replace('\t', "    ");
    if line.chars().count() <= MAX_STEP_CHARS {
        return Redacted::new(&line);
    }
    let start: String = line.chars().take(MAX_STEP_CHARS - 1).collect();
    Redacted::new(&(start + "…"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(kind: StepKind, text: &str) -> String {
        RawStep::new(kind, text).redact(Time::default()).text.to_string()
    }

    #[test]
    fn a_step_is_one_plain_line_and_output_keeps_its_spaces() {
        assert_eq!(shown(StepKind::Run, "cd a &&\n  \x1b[2Jmake"), "cd a && make");
        assert_eq!(shown(StepKind::Output, "\t\x1b[31m^^^\x1b[0m  here\r"), "    ^^^  here");
    }

    #[test]
    fn a_cut_leaves_no_part_of_a_secret() {
        let secret = format!("ghp_{}", "Zq7".repeat(12));
        for kind in [StepKind::Run, StepKind::Output] {
            for padding in MAX_STEP_CHARS - secret.len()..MAX_STEP_CHARS {
                let text = shown(kind, &format!("{} {secret} {}", "x".repeat(padding), "y".repeat(9000)));
                assert!(!text.contains("Zq7") && text.chars().count() == MAX_STEP_CHARS, "{text}");
            }
        }
    }

    #[test]
    fn a_plan_is_redacted_and_bounded_and_says_how_far_it_has_come() {
        let active = format!("use ghp_{}", "Zq7".repeat(12));
        let mut items = vec![("look", PlanState::Done), (active.as_str(), PlanState::Active)];
        items.extend([("more", PlanState::Pending); 98]);
        let step = RawStep::plan(items).redact(Time::default());
        assert_eq!(step.to_string(), "plan 1 of 100 done, now: use [REDACTED:github-token]");
        assert_eq!((step.plan.len(), &*step.plan[1].text), (MAX_PLAN_ITEMS, "use [REDACTED:github-token]"));
    }

    #[test]
    fn a_kind_of_a_later_release_is_read() {
        assert_eq!(serde_json::from_str::<StepKind>(r#""dream""#).unwrap(), StepKind::Tool);
    }
}
