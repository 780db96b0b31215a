//! Headless Qwen Code. It speaks ACP, with additions of its own for corrections, tokens, `/compress` and jobs in the
//! background. This file reads those, and leaves the rest to the driver for any ACP agent.

use std::{ffi::OsString, mem};

use agent_client_protocol_schema::v1::ToolCall;
use agent_room_protocol::{Reason, Tokens};
use anyhow::Result;
use serde_json::{Value, json};

use super::{calls::read_call, jobs, launch};
use crate::{
    drivers::{
        acp::{AcpStream, Quirks},
        agent_command::{CommandLine, Impossible},
        answer::AnswerText,
        json::{count_at, text_at},
        setup::Setup,
        stream::{Stream, TurnState},
    },
    machine::{Outcome, Signal, Steering},
    permissions::Call,
    prompt::{Prompt, Reader},
};

/// A hook's refusal of a prompt comes as if the model had said it, after these words.
const BLOCKED_BY_HOOK: &str = "✗ **UserPromptSubmit blocked**: ";

struct Qwen;

impl Quirks for Qwen {
    fn launch(&mut self, setup: &Setup, user_argv: &[OsString]) -> Result<Vec<OsString>> {
        launch::headless_argv(setup, user_argv)
    }

    /// Qwen Code hides the tools of a server from `session/new` behind its tool search.
    fn takes_mcp_servers(&self) -> bool {
        false
    }

    fn is_room_tool(&self, call: &ToolCall) -> bool {
        tool_name(call).starts_with("mcp__agent_room__")
    }

    fn read_call(&self, call: &ToolCall) -> Call {
        read_call(tool_name(call), call.raw_input.as_ref().unwrap_or(&Value::Null))
    }
}

fn tool_name(call: &ToolCall) -> &str {
    call.meta.as_ref().and_then(|meta| meta.get("toolName")?.as_str()).unwrap_or(&call.title)
}

pub struct QwenStream {
    acp: AcpStream,
    /// The correction that Qwen Code is to get when it next asks for one.
    correction: Option<String>,
    /// What the running turn comes to, if it ends with no error.
    known_outcome: Option<Outcome>,
    /// The answer of a turn that Qwen Code has begun by itself, to tell its model of a job.
    answer_about_job: AnswerText,
}

impl QwenStream {
    pub fn new() -> Self {
        Self {
            acp: AcpStream::new(Qwen),
            correction: None,
            known_outcome: None,
            answer_about_job: AnswerText::default(),
        }
    }

    /// Returns whether the message is dealt with, so that the ACP driver must not see it.
    fn on_message(&mut self, message: &Value, turn: &mut TurnState) -> bool {
        match text_at(message, "/method") {
            "session/update" if turn.tag.is_empty() => return self.on_update(&message["params"]["update"], turn),
            // Qwen Code asks after each round of tool calls.
            "craft/drainMidTurnQueue" => {
                let messages = Vec::from_iter(self.correction.take());
                for text in &messages {
                    turn.confirm_correction(text);
                }
                turn.send(&json!({"jsonrpc": "2.0", "id": message["id"], "result": {"messages": messages}}));
                return true;
            }
            "_qwencode/start_turn" => turn.in_turn = true,
            "_qwencode/end_turn" => {
                let outcome = match text_at(message, "/params/reason") {
                    "end_turn" => self.answer_about_job.finish(),
                    "cancelled" => self.answer_about_job.fail(Reason::Interrupted, None),
                    other => self.answer_about_job.fail(Reason::ApiError, Some(format!("it stopped early: {other}"))),
                };
                turn.end(outcome);
            }
            _ => {}
        }
        false
    }

    fn on_update(&mut self, update: &Value, turn: &mut TurnState) -> bool {
        let meta = &update["_meta"];
        if meta["usage"].is_object() {
            let tokens =
                Tokens { input: count_at(meta, "/usage/inputTokens"), output: count_at(meta, "/usage/outputTokens") };
            turn.signals.push(Signal::Used(tokens));
        }
        if update["sessionUpdate"] == "tool_call" {
            self.answer_about_job.on_tool_call();
        }
        if update["status"] == "completed" {
            jobs::on_tool_result(text_at(update, "/content/0/content/text"), turn);
        }
        if update["sessionUpdate"] != "agent_message_chunk" {
            return false;
        }
        let text = text_at(update, "/content/text");
        match text_at(meta, "/source") {
            "background_notification" => jobs::on_job_ended(text_at(meta, "/backgroundTask/taskId"), turn),
            "background_notification_response" => self.answer_about_job.push(text),
            "background_task_completed" => {}
            "slash_command" => self.on_compression(&meta["contextCompression"], text),
            _ => match text.strip_prefix(BLOCKED_BY_HOOK) {
                Some(why) => self.known_outcome = Some(Outcome::Failed(Reason::Blocked, Some(why.into()))),
                None => return false,
            },
        }
        true
    }

    /// Qwen Code also says "Context compressed" if it has kept the conversation as it was.
    fn on_compression(&mut self, figures: &Value, text: &str) {
        self.known_outcome = Some(if count_at(figures, "/newTokenCount") < count_at(figures, "/originalTokenCount") {
            Outcome::Passed
        } else {
            Outcome::Failed(Reason::CommandFailed, Some(format!("the conversation is no shorter: {text}")))
        });
    }

    /// `outcome` is what the ACP driver has made of the turn.
    fn end_turn(&mut self, outcome: Outcome, turn: &mut TurnState) {
        // A correction that has missed the turn gets a turn of its own.
        if self.correction.take().is_some() {
            turn.refuse_correction();
        }
        self.answer_about_job = AnswerText::default();
        let known_outcome = self.known_outcome.take().filter(|_| outcome.failure().is_none());
        turn.signals.push(Signal::Ended(known_outcome.unwrap_or(outcome)));
    }
}

impl Stream for QwenStream {
    fn launch(
        &mut self,
        setup: &Setup,
        user_argv: &[OsString],
        prompt: &Prompt<'_>,
        turn: &mut TurnState,
    ) -> Result<Vec<OsString>> {
        self.acp.launch(setup, user_argv, prompt, turn)
    }

    /// Without this, the first prompt can reach the model before the room's tools have loaded.
    fn extra_environment(&self) -> Vec<(&'static str, String)> {
        vec![("QWEN_CODE_LEGACY_MCP_BLOCKING", "1".into())]
    }

    fn send_prompt(&mut self, prompt: &Prompt<'_>, turn: &mut TurnState) {
        match CommandLine::of(prompt) {
            Some(line) => self.acp.send_command(format!("/compress {}", line.instructions), turn),
            None => self.acp.send_prompt(prompt, turn),
        }
    }

    fn on_line(&mut self, line: &str, turn: &mut TurnState) {
        let earlier_signals = mem::take(&mut turn.signals);
        if !self.on_message(&serde_json::from_str(line).unwrap_or_default(), turn) {
            self.acp.on_line(line, turn);
        }
        for signal in mem::replace(&mut turn.signals, earlier_signals) {
            match signal {
                Signal::Ended(outcome) => self.end_turn(outcome, turn),
                signal => turn.signals.push(signal),
            }
        }
    }

    fn steering(&self) -> Steering {
        Steering::Native
    }

    fn steer(&mut self, correction: &Prompt<'_>, _turn: &mut TurnState) {
        self.correction = Some(correction.render(Reader::EXACT));
    }

    /// Subagents outlive a cancelled turn, and end only with the process.
    fn interrupt(&mut self, turn: &mut TurnState) -> bool {
        turn.subagents.is_empty() && self.acp.interrupt(turn)
    }

    fn can_compact(&self, _instructions: &str) -> Result<(), Impossible> {
        Ok(())
    }

    fn answer_permission(&mut self, request: &Value, allow: bool, turn: &mut TurnState) {
        self.acp.answer_permission(request, allow, turn);
    }

    fn refuse_permission(&mut self, request: &Value, why: &str, turn: &mut TurnState) {
        self.acp.refuse_permission(request, why, turn);
    }
}
