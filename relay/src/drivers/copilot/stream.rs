//! Copilot CLI with no pane. It speaks ACP, and its own events fill in what that leaves out.

use std::{ffi::OsString, mem, time::Duration};

use agent_room_protocol::Reason;
use anyhow::Result;
use serde_json::Value;
use tokio::{task::JoinSet, time::sleep};

use super::{
    quirks::CopilotQuirks,
    turns::{Failure, failure_of_error, failure_of_usage, tokens_in},
};
use crate::{
    drivers::{
        acp::AcpStream,
        agent_command::{CommandLine, Impossible},
        json::text_at,
        setup::Setup,
        stream::{Stream, TurnState},
    },
    events::{EventSender, RunnerEvent},
    machine::{Outcome, Signal},
    prompt::Prompt,
};

const EVENT_METHOD: &str = "github.com/copilot/sessionEvent";
/// Copilot CLI ends a turn only once its commands have ended, and a command may be a server.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(20);
/// A command that an earlier turn has left running holds up the later turns too, which have no reason to wait.
const OLD_COMMAND_TIMEOUT: Duration = Duration::from_secs(1);

pub struct CopilotStream {
    acp: AcpStream,
    events: Option<EventSender>,
    /// It runs while the model has ended its turn and Copilot CLI has not.
    command_timer: JoinSet<()>,
    has_old_command: bool,
    has_run_command: bool,
    subagents: Vec<String>,
    /// A subagent's text comes like the agent's own. Only the event just before it tells them apart.
    is_next_chunk_a_subagents: bool,
    is_compacting: bool,
    has_compacted: bool,
    /// Why the turn fails, unless the model goes on.
    failure: Option<Failure>,
}

impl CopilotStream {
    pub fn new() -> Self {
        Self {
            acp: AcpStream::new(CopilotQuirks::default()),
            events: None,
            command_timer: JoinSet::new(),
            has_old_command: false,
            has_run_command: false,
            subagents: Vec::new(),
            is_next_chunk_a_subagents: false,
            is_compacting: false,
            has_compacted: false,
            failure: None,
        }
    }

    /// The data of an event of over 32 KB is left out.
    fn on_event(&mut self, event: &Value, turn: &mut TurnState) {
        let data = &event["data"];
        if event["type"] == "assistant.usage" {
            turn.signals.push(Signal::Used(tokens_in(data)));
        }
        match (text_at(event, "/type"), event["agentId"].as_str()) {
            ("assistant.message_delta", subagent) => self.is_next_chunk_a_subagents = subagent.is_some(),
            ("subagent.started", Some(subagent)) => self.subagents.push(subagent.into()),
            ("subagent.completed" | "subagent.failed", Some(subagent)) => self.subagents.retain(|id| id != subagent),
            (_, Some(_)) => {}
            ("session.compaction_complete", _) if self.is_compacting => self.has_compacted = data["success"] != false,
            ("assistant.idle", _) if self.subagents.is_empty() => self.start_command_timer(),
            ("assistant.turn_start", _) => {
                self.command_timer = JoinSet::new();
                self.failure = None;
            }
            ("assistant.usage", _) => self.failure = failure_of_usage(data),
            ("session.error", _) if data["message"].is_string() => self.failure = Some(failure_of_error(data)),
            _ => {}
        }
    }

    fn is_waiting_for_own_command(&self) -> bool {
        self.has_run_command || !self.has_old_command
    }

    fn start_command_timer(&mut self) {
        let timeout = if self.is_waiting_for_own_command() { COMMAND_TIMEOUT } else { OLD_COMMAND_TIMEOUT };
        let Some(events) = self.events.clone() else { return };
        self.command_timer = JoinSet::new();
        self.command_timer.spawn(async move {
            sleep(timeout).await;
            events.send_to_runner(RunnerEvent::Message(Value::Null));
        });
    }

    /// For a turn that has just ended. ACP calls every end a usual one, unless the turn was cancelled.
    fn correct_outcome(&mut self, turn: &mut TurnState) {
        self.command_timer = JoinSet::new();
        let Some(Signal::Ended(outcome)) = turn.signals.last_mut() else { return };
        let text = outcome.clone().into_text();
        if self.has_compacted {
            *outcome = Outcome::Passed;
        } else if self.is_compacting && !text.is_empty() {
            *outcome = Outcome::Failed(Reason::CommandFailed, Some(text));
        } else if let Some((reason, detail)) = self.failure.take()
            && outcome.failure() != Some(Reason::Interrupted)
        {
            // An error is also sent as the last words of the answer.
            let remark = format!("Error: {}", detail.as_deref().unwrap_or_default());
            *outcome = Outcome::failed_after(text.trim_end_matches(&remark).into(), reason, detail);
        }
    }
}

impl Stream for CopilotStream {
    fn set_events(&mut self, events: EventSender) {
        self.events = Some(events);
    }

    fn launch(
        &mut self,
        setup: &Setup,
        args: &[OsString],
        prompt: &Prompt<'_>,
        turn: &mut TurnState,
    ) -> Result<Vec<OsString>> {
        self.acp.launch(setup, args, prompt, turn)
    }

    fn extra_environment(&self) -> Vec<(&'static str, String)> {
        self.acp.extra_environment()
    }

    fn send_prompt(&mut self, prompt: &Prompt<'_>, turn: &mut TurnState) {
        let command = CommandLine::of(prompt);
        self.is_compacting = command.is_some();
        self.has_compacted = false;
        self.has_run_command = false;
        self.failure = None;
        self.subagents.clear();
        self.command_timer = JoinSet::new();
        match command {
            Some(command) => self.acp.send_command(command.text(), turn),
            None => self.acp.send_prompt(prompt, turn),
        }
    }

    fn on_line(&mut self, line: &str, turn: &mut TurnState) {
        let message: Value = serde_json::from_str(line).unwrap_or_default();
        if message["method"] == EVENT_METHOD {
            return self.on_event(&message["params"], turn);
        }
        let is_chunk = message["params"]["update"]["sessionUpdate"] == "agent_message_chunk";
        if is_chunk && mem::take(&mut self.is_next_chunk_a_subagents) {
            return;
        }
        self.has_run_command |= message["params"]["update"]["kind"] == "execute";
        let was_in_turn = turn.in_turn;
        let earlier_signals = turn.signals.len();
        self.acp.on_line(line, turn);
        if was_in_turn && !turn.in_turn {
            // The events have given these tokens already.
            turn.signals.extract_if(earlier_signals.., |signal| matches!(signal, Signal::Used(_))).for_each(drop);
            self.correct_outcome(turn);
        }
    }

    /// The only message is the timer's.
    fn on_message(&mut self, _message: &Value, turn: &mut TurnState) {
        if turn.in_turn && !self.command_timer.is_empty() {
            if self.is_waiting_for_own_command() {
                turn.signals.push(Signal::Caveat(Reason::LeftRunning, Some("a command in the background".into())));
            }
            self.has_old_command = true;
            self.acp.stop_waiting(turn);
            self.correct_outcome(turn);
        }
    }

    fn interrupt(&mut self, turn: &mut TurnState) -> bool {
        self.acp.interrupt(turn)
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
