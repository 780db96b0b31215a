//! The server knows no `/commands`. Whoever starts it supplies those that a person can type in the web UI.

use std::{pin::Pin, sync::Arc};

use agent_room_protocol::{Name, RequestId};
use serde::{Deserialize, Serialize};

use super::{error::ApiError, open_room::OpenRoom};

pub trait TypedCommands: Send + Sync {
    fn help(&self) -> Vec<CommandHelp>;

    /// Carries out a line for the person called `user`.
    fn run(&self, room: Arc<OpenRoom>, user: Name, line: TypedLine) -> CommandFuture;
}

/// Gives what the command has to say, or `None` if the line is a message and no command.
pub type CommandFuture = Pin<Box<dyn Future<Output = Result<Option<String>, ApiError>> + Send>>;

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CommandHelp {
    pub name: &'static str,
    /// What may follow the name.
    pub usage: &'static str,
    pub purpose: &'static str,
}

#[derive(Deserialize)]
pub struct TypedLine {
    pub line: String,
    /// The requests that were on the screen before the human began to type the line.
    #[serde(default)]
    pub shown: Vec<RequestId>,
}
