//! Headless Codex. `codex exec` runs once for each turn. It has no way to ask for permission, so its sandbox alone
//! decides what the agent may do.

use std::{ffi::OsString, mem};

use agent_room_protocol::{Reason, api::Tokens};
use anyhow::Result;
use serde_json::Value;

use super::{launch, rollout::tokens_in, skills::names_no_skill};
use crate::{
    drivers::{
        json::text_at,
        setup::Setup,
        stream::{Stream, TurnState, failure_from_message},
    },
    machine::{Outcome, Signal},
    prompt::{Prompt, Reader},
};

#[derive(Default)]
pub struct CodexStream {
    last_message: String,
    /// The outcome is held back until the process has ended, so that the next turn finds the thread free.
    outcome: Option<Outcome>,
}

impl Stream for CodexStream {
    fn launch(
        &mut self,
        setup: &Setup,
        user_argv: &[OsString],
        _prompt: &Prompt<'_>,
        turn: &mut TurnState,
    ) -> Result<Vec<OsString>> {
        launch::headless_argv(setup, user_argv, turn.conversation.as_deref())
    }

    fn send_prompt(&mut self, prompt: &Prompt<'_>, turn: &mut TurnState) {
        turn.stdin_queue.push(prompt.render(Reader::WithTools(names_no_skill)));
        turn.close_stdin = true;
    }

    fn on_line(&mut self, line: &str, turn: &mut TurnState) {
        let event: Value = serde_json::from_str(line).unwrap_or_default();
        let item = &event["item"];
        match text_at(&event, "/type") {
            "thread.started" => {
                let thread = event["thread_id"].as_str().map(String::from);
                if thread != turn.conversation {
                    turn.conversation = thread;
                    turn.conversation_tokens = Tokens::default();
                }
            }
            "turn.started" => turn.begin(),
            "item.started" => {
                if let Some(tool) = tool_name(item) {
                    turn.signals.push(Signal::Tool(tool));
                }
            }
            "item.completed" if item["type"] == "agent_message" => self.last_message = text_at(item, "/text").into(),
            "turn.completed" => {
                // The usage is the running total of the whole thread.
                let total = tokens_in(&event["usage"]);
                turn.signals.push(Signal::Used(total.since(turn.conversation_tokens)));
                turn.conversation_tokens = total;
                self.outcome = Some(Outcome::Answer(mem::take(&mut self.last_message)));
            }
            "turn.failed" => {
                self.outcome = Some(failure_from_message(text_at(&event, "/error/message"), Reason::ApiError))
            }
            _ => {}
        }
    }

    fn outcome_at_exit(&mut self, _success: bool, _stderr: &str) -> Option<Outcome> {
        self.outcome.take()
    }
}

/// The name that the room shows for an item of a turn, if the item is the use of a tool.
fn tool_name(item: &Value) -> Option<String> {
    match text_at(item, "/type") {
        "mcp_tool_call" => Some(format!("{}__{}", text_at(item, "/server"), text_at(item, "/tool"))),
        "command_execution" => Some("command execution".into()),
        "file_change" => Some("file change".into()),
        "web_search" => Some("web search".into()),
        _ => None,
    }
}
