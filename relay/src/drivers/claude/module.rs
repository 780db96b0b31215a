//! The relay's end of the plugin module in `register.js`.
//!
//! The module posts a report for each thing that happens. It also keeps one `listen` request open, and the relay gives
//! it a command by answering that request.

use std::collections::VecDeque;

use agent_room_protocol::Reason;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::events::{Status, api_failure, tokens_in};
use crate::{
    drivers::json::text_at,
    machine::{InputMethod, Outcome, Signal},
};

/// The `module` field of a report. `register.js` has the same names.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum ReportKind {
    /// The module waits for a command.
    Listen,
    /// Claude Code's status has changed.
    State,
    /// A turn has started.
    Start,
    /// Something that the human typed in the pane has joined the running turn.
    Joined,
    /// A tool is about to be called.
    Tool,
    /// The API has failed. `Complete` follows.
    Failure,
    /// The turn has ended.
    Complete,
    /// Claude Code has dropped our prompt.
    Dropped,
    /// Submitting our prompt has thrown an error.
    Broken,
}

#[derive(Default)]
pub struct Module {
    pub status: Status,
    /// A submit has thrown an error, so this version's plugin interface is not the one that we know.
    pub is_broken: bool,
    /// The turn's latest tool call needed permission, and the room has not allowed it.
    pub last_tool_may_be_denied: bool,
    /// After the human's Esc, Claude Code drops a module's prompts until a prompt is entered in the pane.
    drops_prompts: bool,
    /// Whether we have asked for the running turn to be aborted.
    abort_requested: bool,
    api_failure: Option<Outcome>,
    commands: VecDeque<Value>,
    /// The answer to the module's open `listen` request.
    listener: Option<oneshot::Sender<Value>>,
}

impl Module {
    pub fn input_method(&self) -> InputMethod {
        if self.is_broken {
            InputMethod::Paste
        } else if self.drops_prompts {
            InputMethod::PasteForHumans
        } else {
            InputMethod::Direct
        }
    }

    /// Without `as_user`, Claude Code tells its model that the prompt is from a plugin.
    pub fn submit(&mut self, text: String, as_user: bool) {
        let mut prompt = json!({ "text": text });
        if as_user {
            prompt["asUser"] = true.into();
        }
        self.commands.push_back(json!({ "submit": prompt }));
        self.send_next_command();
    }

    pub fn abort_turn(&mut self) {
        self.abort_requested = true;
        self.commands.push_back(json!({"abort": true}));
        self.send_next_command();
    }

    /// Each `listen` request takes one command. If the request has timed out, the command waits for the next request.
    fn send_next_command(&mut self) {
        let Some(command) = self.commands.pop_front() else {
            return;
        };
        let sent = match self.listener.take() {
            Some(listener) => listener.send(command),
            None => Err(command),
        };
        if let Err(command) = sent {
            self.commands.push_front(command);
        }
    }

    pub fn on_report(&mut self, report: &Value, reply: oneshot::Sender<Value>, signals: &mut Vec<Signal>) {
        let Ok(kind) = ReportKind::deserialize(&report["module"]) else {
            return;
        };
        match kind {
            ReportKind::Listen => {
                self.listener = Some(reply);
                self.send_next_command();
            }
            ReportKind::State => self.status = Status::of(report),
            ReportKind::Start => {
                self.drops_prompts = false;
                self.last_tool_may_be_denied = false;
                self.abort_requested = false;
                self.api_failure = None;
                signals.push(Signal::Prompt(text_at(report, "/text").into()));
            }
            ReportKind::Joined => signals.push(Signal::Prompt(String::new())),
            ReportKind::Tool => {
                self.last_tool_may_be_denied = false;
                signals.push(Signal::Tool(text_at(report, "/tool").into()));
            }
            ReportKind::Failure => {
                let message = text_at(report, "/last_assistant_message");
                self.api_failure = Some(api_failure(text_at(report, "/error"), message));
            }
            ReportKind::Complete => {
                if let Some(tokens) = tokens_in(&report["usage"]) {
                    signals.push(Signal::Used(tokens));
                }
                signals.push(Signal::Ended(self.end_turn(report)));
            }
            ReportKind::Dropped => {
                // Whatever the cause, submitting again could loop. A human's message is pasted instead.
                self.drops_prompts = true;
                signals.push(Signal::Refused);
            }
            ReportKind::Broken => {
                self.is_broken = true;
                let why = text_at(report, "/why");
                signals.push(Signal::Refused);
                signals.push(Signal::Notice(format!("refused a prompt ({why}); mentions are pasted from now on")));
            }
        }
    }

    fn end_turn(&mut self, report: &Value) -> Outcome {
        let answer = text_at(report, "/answer");
        match text_at(report, "/reason") {
            // A denial in the pane ends the turn as if it had been answered with no words.
            "answer" if answer.is_empty() && self.last_tool_may_be_denied => Outcome::Failed(Reason::Denied, None),
            "answer" => Outcome::Answer(answer.into()),
            "aborted" => {
                // If we did not ask for the abort, the human pressed Esc.
                self.drops_prompts = !self.abort_requested;
                Outcome::Failed(Reason::Interrupted, None)
            }
            reason => self.api_failure.take().unwrap_or(Outcome::Failed(Reason::ApiError, Some(reason.into()))),
        }
    }
}
