//! What waits for the human, and how they can answer it. The room works this out, and every surface only draws it.

use serde::{Deserialize, Serialize};

use crate::{Handle, Reason, Redacted, RequestId, TaskNumber};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Need {
    /// It stays the same for as long as this is the same need.
    pub id: String,
    pub agent: Handle,
    /// The task that is held up, unless the need is one of the chat.
    pub task: Option<TaskNumber>,
    /// The need as a sentence for a person.
    pub description: String,
    #[serde(flatten)]
    pub kind: NeedKind,
    /// The answers that the human can give, the usual one first.
    pub actions: Vec<NeedAction>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum NeedKind {
    /// The agent asks whether it may do what `summary` says. The request has the same as typed data.
    Permission { request: RequestId, summary: Redacted },
    /// The agent's terminal shows a question that can be answered only there.
    Dialog { request: RequestId, summary: Redacted },
    /// The agent has paused its task with a question.
    Question { question: Redacted },
    /// A reviewer's verdict could not be read, so the human is asked for it.
    Verdict,
    /// The task cannot go on by itself.
    Stalled { reason: Redacted },
    /// Something that the human must see to keeps the task from landing.
    Landing { reason: Redacted },
    /// Mentions of the agent wait for the human to release them.
    Held { count: usize, reason: Reason },
    /// Mentions wait for an agent that has exited or left, and that only the human can bring back.
    Absent { count: usize, reason: Reason },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum NeedAction {
    Allow,
    Deny,
    OpenTerminal,
    Answer,
    Approve,
    Reject,
    Land,
    Rerun,
    Cancel,
    Continue,
    Interrupt,
    Restart,
}

impl NeedKind {
    pub fn actions(&self) -> Vec<NeedAction> {
        match self {
            Self::Permission { .. } => vec![NeedAction::Allow, NeedAction::Deny],
            Self::Dialog { .. } => vec![NeedAction::OpenTerminal],
            Self::Question { .. } => vec![NeedAction::Answer],
            Self::Verdict => vec![NeedAction::Approve, NeedAction::Reject],
            Self::Stalled { .. } => vec![NeedAction::Rerun, NeedAction::Cancel],
            Self::Landing { .. } => vec![NeedAction::Land, NeedAction::Rerun, NeedAction::Cancel],
            Self::Held { .. } => vec![NeedAction::Continue, NeedAction::Interrupt],
            Self::Absent { reason: Reason::Exited, .. } => vec![NeedAction::Restart, NeedAction::Interrupt],
            Self::Absent { .. } => vec![NeedAction::Interrupt],
        }
    }

    /// The open request behind the need, if there is one.
    pub fn request(&self) -> Option<&RequestId> {
        match self {
            Self::Permission { request, .. } | Self::Dialog { request, .. } => Some(request),
            Self::Question { .. }
            | Self::Verdict
            | Self::Stalled { .. }
            | Self::Landing { .. }
            | Self::Held { .. }
            | Self::Absent { .. } => None,
        }
    }
}
