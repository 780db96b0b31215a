//! What is particular to one product that speaks the protocol.

use std::ffi::OsString;

use agent_client_protocol_schema::v1::{Meta, ToolCall};
use anyhow::Result;

use super::calls;
use crate::{drivers::setup::Setup, permissions::Call};

/// Each default is right for an agent of which we know nothing.
pub trait Quirks {
    /// The argv of the agent's process.
    fn launch(&mut self, _setup: &Setup, user_argv: &[OsString]) -> Result<Vec<OsString>> {
        Ok(user_argv.into())
    }

    fn extra_environment(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// The `_meta` of our capabilities, by which an agent is asked for extensions of its own.
    fn client_meta(&self) -> Option<Meta> {
        None
    }

    /// This is false if `launch` has given the agent the room's tools, which then are left out of `session/new`.
    fn takes_mcp_servers(&self) -> bool {
        true
    }

    /// Whether the call is certainly to one of the room's own tools, which need no permission.
    ///
    /// Gemini CLI (0.72.0) says whose tool it is in a way that a model cannot imitate. The check is here and not in its
    /// own folder, because a team file can also run Gemini CLI as `cli = "acp"`.
    fn is_room_tool(&self, call: &ToolCall) -> bool {
        calls::meta_text(call, "gemini-cli", "/mcp/server_name") == Some("agent_room")
    }

    /// Takes a call as it is first announced. Its updates and its request may replace what it says.
    fn on_tool_call(&mut self, _call: &ToolCall) {}

    /// What the call would do.
    fn read_call(&self, call: &ToolCall) -> Call {
        calls::read_call(call)
    }
}

/// The agent of `cli = "acp"`.
pub struct AnyAgent;

impl Quirks for AnyAgent {}
