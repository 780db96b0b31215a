//! What the relay and a turn's process tell each other.

use std::path::PathBuf;

use agent_room_protocol::{Reason, Time, Usage, activity::RawStep};
use serde::{Deserialize, Serialize};

use crate::{endpoint::Endpoint, key::ApiKey};

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub endpoint: Endpoint,
    /// The key comes through the pipe, because a sandbox withholds its variable.
    pub key: Option<ApiKey>,
    /// The prompt for a model that has tools, each time with less of the chat.
    pub prompts_with_tools: Vec<PromptVersion>,
    /// The same for a model that has none. There is none if only a tool can read the whole request.
    pub prompts_without_tools: Option<Vec<PromptVersion>>,
    /// The copies of the files that are attached to the request.
    pub request_files: Vec<PathBuf>,
    /// The copies of the files that are attached to earlier messages.
    pub context_files: Vec<PathBuf>,
}

/// Every version of a prompt has the whole request.
#[derive(Serialize, Deserialize)]
pub struct PromptVersion {
    pub text: String,
    /// How many of the earlier messages it lacks that the first version has.
    pub dropped_messages: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    /// The reply is still arriving.
    Progress,
    Step(RawStep),
    /// The model has called the tool of this name.
    Tool(String),
    /// One request has used this much.
    Used(Usage),
    /// The room should show these words after the model's name.
    Notice(String),
    /// What the model has answered without seeing.
    Unseen(String),
    Ended(Ending),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Ending {
    Answer(String),
    /// The last reply had no text. This is what the model said before its last tool call.
    Empty(String),
    Failed(Failure),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub reason: Reason,
    pub detail: String,
    /// As much of an answer as had arrived.
    pub partial_answer: String,
    /// When the usage limit that has failed the turn resets.
    pub resets_at: Option<Time>,
}

impl Failure {
    pub(crate) fn new(reason: Reason, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into(), partial_answer: String::new(), resets_at: None }
    }
}
