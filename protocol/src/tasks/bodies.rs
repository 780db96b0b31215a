//! The bodies of the routes for tasks.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{branches::DiffSize, events::TaskState, jobs::CheckState};
use crate::{Handle, Name, PermissionLevel, Redacted, TaskNumber, Time, Usage, activity::Step};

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
    /// A queued task cannot go on before this time, because of a usage limit.
    #[serde(default)]
    pub held_until: Option<Time>,
    /// The question that `task answer` would answer.
    pub question: Option<Redacted>,
    /// Whether that question asks for a verdict.
    pub is_verdict: bool,
    pub changed_at: Time,
    #[serde(default)]
    pub branch: Option<String>,
    /// A task with no check has none.
    #[serde(default)]
    pub check: Option<CheckState>,
    /// The size of the change on the task's branch.
    #[serde(default)]
    pub size: Option<DiffSize>,
    /// The commit with which the task has landed.
    #[serde(default)]
    pub landed: Option<String>,
    #[serde(default)]
    pub pull_request: Option<String>,
    /// Whether `land` would land it now.
    #[serde(default)]
    pub can_land: bool,
    /// All the tasks that are attempts at the same request, if there are several.
    #[serde(default)]
    pub attempts: Vec<TaskNumber>,
    /// How long the task had been working at `changed_at`.
    #[serde(default)]
    pub seconds: f64,
    /// What its own finished runs have used.
    #[serde(default)]
    pub spent: Usage,
    /// The latest step of the run or the command that is going on. Only the status and the list of tasks have it.
    #[serde(default)]
    pub step: Option<Step>,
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
    /// Further agents, each of which makes an attempt of its own.
    #[serde(default)]
    pub other_agents: Vec<String>,
    /// Whether the task has a branch of its own. Without this, the team file says.
    pub branch: Option<bool>,
    /// The commit or branch that its branch starts from.
    pub base: Option<String>,
    /// A command in the place of the team file's check, or an empty one for no check. Only the owner can give it.
    pub check: Option<String>,
    /// The task lands as soon as it has passed.
    #[serde(default)]
    pub land: bool,
    /// The task reviews a change of the user's own. Then `text` may be empty.
    pub review: Option<ReviewRequest>,
    /// The level of its agents, in the place of their own.
    pub permissions: Option<PermissionLevel>,
    /// The server sets this. Such a request cannot raise an agent's level.
    #[serde(skip)]
    pub is_from_browser: bool,
}

/// With neither `staged` nor `base`, the change is all that is not committed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, rename_all = "camelCase")]
pub struct ReviewRequest {
    pub staged: bool,
    /// The change is all that has happened since the checkout's history left this commit or branch.
    pub base: Option<String>,
    /// Internal: the checkout that has the change, if that is not the project's own.
    pub folder: Option<String>,
    /// Internal: the index that a git hook was given.
    pub index_file: Option<String>,
}

impl NewTask {
    /// Whether it names a command or a path, which only the owner may do.
    pub fn needs_owner(&self) -> bool {
        let names_path =
            self.review.as_ref().is_some_and(|review| review.folder.is_some() || review.index_file.is_some());
        self.check.is_some() || names_path
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct OpenedTask {
    #[serde(flatten)]
    pub task: TaskSummary,
    /// What the sender should know, such as that an `@name` in the request did not choose the agent.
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
    Land(TaskLanding),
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
            Self::Land(_) => "land",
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
    /// Internal: the id of the need that the human saw. If the task asks something else by now, the answer is refused.
    pub need: Option<String>,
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
    /// The server sets this. Such a request cannot raise an agent's level.
    #[serde(skip)]
    pub is_from_browser: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, rename_all = "camelCase")]
pub struct TaskLanding {
    /// Push the branch and open a pull request, and leave the target as it is.
    pub pr: bool,
    pub onto: Option<String>,
    pub message: Option<String>,
    /// Lets the server bring back the task's agents, in case landing sends it back to them.
    pub add_agents: bool,
}
