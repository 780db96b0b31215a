//! The agents' tools for tasks, as a relay passes them on.

use serde::{Deserialize, Serialize};

use crate::reviews::VerdictCall;

/// Internal: an agent's use of a tool for tasks, which its relay passes on.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "tool", rename_all = "snake_case")]
pub enum ToolCall {
    /// Asks which of the tools for tasks the agent can use.
    Offer,
    AskHuman {
        question: String,
    },
    Delegate {
        agent: String,
        request: String,
        #[serde(default)]
        read_only: bool,
    },
    Board {
        #[serde(default)]
        key: String,
        #[serde(default)]
        value: String,
        #[serde(default)]
        delete: bool,
    },
    Verdict(VerdictCall),
}

/// Internal: the room's answer to a [`ToolCall`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolAnswer {
    /// The answer to [`ToolCall::Offer`].
    Offered(Vec<TaskTool>),
    /// The words for the agent.
    Text(String),
}

/// Internal: a tool that the room offers only to the agents that can use it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskTool {
    AskHuman,
    Delegate,
    Board,
    Verdict,
}
