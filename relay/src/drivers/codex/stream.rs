//! Headless Codex. `codex exec` runs once for each turn. It has no way to ask for permission, so its sandbox alone
//! decides what the agent may do.

use std::{ffi::OsString, mem};

use agent_room_protocol::{Reason, Time, Tokens};
use anyhow::Result;
use serde_json::Value;

use super::{launch, rollout::tokens_in, skills::names_no_skill, turn_log::TurnLog};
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
    launched: Time,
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
        self.launched = Time::now();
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
                self.outcome = Some(match mem::take(&mut self.last_message) {
                    text if text.is_empty() => Outcome::Empty(text),
                    text => Outcome::Answer(text),
                });
            }
            "turn.failed" => {
                self.outcome = Some(failure_from_message(text_at(&event, "/error/message"), Reason::ApiError))
            }
            _ => {}
        }
    }

    /// The stream leaves out hooks, refused commands and the ends of subagents, so the rollout file has the last word.
    /// Under `--ephemeral` there is none.
    fn outcome_at_exit(&mut self, _success: bool, _stderr: &str, turn: &mut TurnState) -> Option<Outcome> {
        let streamed = self.outcome.take()?;
        let recorded = turn.conversation.as_ref().and_then(|thread| TurnLog::read_last(thread, self.launched));
        let Some((log, outcome)) = recorded else { return Some(streamed) };
        if outcome.failure() == Some(Reason::Blocked) {
            return Some(Outcome::Failed(Reason::Blocked, Some("codex exec does not pass on its reason".into())));
        }
        if outcome.failure().is_some() {
            return Some(outcome);
        }
        if streamed.failure().is_some() {
            return Some(streamed);
        }
        if !log.subagents.is_empty() {
            let detail = "codex exec ends its subagents with the turn";
            return Some(Outcome::failed_after(outcome.into_text(), Reason::LeftRunning, Some(detail.into())));
        }
        if log.refusal.is_some() {
            turn.signals.push(Signal::Caveat(Reason::NotPermitted, log.refusal));
        }
        Some(outcome)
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
