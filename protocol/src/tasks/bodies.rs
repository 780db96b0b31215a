//! The bodies of the routes for tasks.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::events::TaskState;
use crate::{Handle, Name, Redacted, TaskNumber, Time};

/// A task in a list.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct TaskSummary {
    pub number: TaskNumber,
    pub state: TaskState,
    pub reason: Option<Redacted>,
    pub title: String,
    /// The agent of the task's latest run.
    pub agent: Handle,
    pub flow: Option<String>,
    pub parent: Option<TaskNumber>,
    /// The delegated task that needs the human, if this task needs them only because of it.
    pub waits_for: Option<TaskNumber>,
    /// The question that `task answer` would answer.
    pub question: Option<Redacted>,
    /// Whether that question asks for a verdict.
    pub is_verdict: bool,
    pub changed_at: Time,
}

/// `POST tasks`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct NewTask {
    pub text: String,
    pub name: Option<Name>,
    pub agent: Option<String>,
    #[serde(default)]
    pub read_only: bool,
    pub flow: Option<String>,
    /// The agent for each role of the flow.
    #[serde(default)]
    pub cast: std::collections::BTreeMap<String, String>,
    /// A request that repeats a key gets the task that the first one opened.
    pub client_key: Option<Name>,
    /// Lets the server bring the project's agents into the room, headless, as far as the task needs them.
    #[serde(default)]
    pub add_agents: bool,
    /// Internal: the first word that the human typed. If it is an agent's `@name`, the task is for that agent.
    pub first_word: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct OpenedTask {
    #[serde(flatten)]
    pub task: TaskSummary,
    /// What the sender should know: an `@name` in the request did not choose the agent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// The human's action on a task. It is sent as the body alone, to the route that `route` names.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum TaskUpdate {
    Note(TaskNote),
    Answer(TaskAnswer),
    Rerun(TaskRerun),
    /// Internal: brings back the agents of a task that is to go on after the room has been closed.
    Resume {},
    Cancel {},
    Close {},
}

impl TaskUpdate {
    pub fn route(&self) -> &'static str {
        match self {
            Self::Note(_) => "note",
            Self::Answer(_) => "answer",
            Self::Rerun(_) => "rerun",
            Self::Resume {} => "resume",
            Self::Cancel {} => "cancel",
            Self::Close {} => "close",
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct TaskNote {
    pub text: String,
    pub name: Option<Name>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, rename_all = "camelCase")]
pub struct TaskAnswer {
    pub text: String,
    /// For a question that wants a verdict. Then `text` is the reason, and may be empty.
    pub verdict: Option<HumanVerdict>,
    pub name: Option<Name>,
    pub add_agents: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum HumanVerdict {
    Approve,
    Reject,
}

impl fmt::Display for HumanVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Approve => "approve",
            Self::Reject => "reject",
        })
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, rename_all = "camelCase")]
pub struct TaskRerun {
    pub agent: Option<String>,
    pub add_agents: bool,
}
