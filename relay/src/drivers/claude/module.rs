//! The relay's end of the plugin module in `register.js`.
//!
//! The module posts a report for each thing that happens. It also keeps one `listen` request open, and the relay gives
//! it a command by answering that request.

use agent_room_protocol::Reason;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::{
    background,
    events::{Status, add_to_answer, failure_reason, hook_reason, text_of, tokens_in},
    steps::StepReader,
};
use crate::{
    drivers::{agent_command::CommandLine, answer::AnswerText, command_queue::CommandQueue, json::text_at},
    machine::{InputMethod, JobKind, Outcome, Signal},
};

/// Claude Code drops a prompt with these words around the human's Esc. Any other drop is a hook's.
const DROPPED_BY_ESCAPE: [&str; 2] = ["the prompt was removed from the queue", "the session was stopped"];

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
    /// The conversation has a new row: a prompt, a block of the model's response, or a note for the model.
    Row,
    /// A tool is about to be called.
    Tool,
    /// A tool has returned.
    Result,
    /// The API has failed. `Complete` follows.
    Failure,
    /// The turn has ended.
    Complete,
    /// Claude Code has dropped our prompt.
    Dropped,
    /// A hook has blocked a prompt that was typed or pasted.
    Blocked,
    /// Submitting our prompt has thrown an error.
    Broken,
    /// Claude Code has refused our `/compact` or `/clear`, as it does after the human's Esc.
    Refused,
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
    answer: AnswerText,
    /// Why the turn is about to fail, and Claude Code's words for that.
    failure: Option<(Reason, String)>,
    /// The ids of the subagents that are working in the background.
    subagents: Vec<String>,
    pub steps: StepReader,
    commands: CommandQueue,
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
        self.commands.push(json!({ "submit": prompt }));
    }

    /// The prompt joins the turn after the tool calls under way. If the turn ends first, it starts the next.
    pub fn steer(&mut self, text: String) {
        self.commands.push(json!({"submit": {"text": text, "asUser": true, "wait": false}}));
    }

    pub fn abort_turn(&mut self) {
        self.abort_requested = true;
        self.commands.push(json!({"abort": true, "subagents": std::mem::take(&mut self.subagents)}));
    }

    pub fn run_command(&mut self, line: CommandLine<'_>) {
        let name = line.command.name().trim_start_matches('/');
        self.commands.push(json!({"run": {"command": name, "args": line.instructions}}));
    }

    /// Claude Code takes our Esc for the human's.
    pub fn on_escape(&mut self) {
        self.drops_prompts = true;
    }

    pub fn drop_resume(&mut self) {
        self.commands.push(json!({"dropResume": true}));
    }

    pub fn on_report(&mut self, report: &Value, reply: oneshot::Sender<Value>, signals: &mut Vec<Signal>) {
        let Ok(kind) = ReportKind::deserialize(&report["module"]) else {
            return;
        };
        match kind {
            ReportKind::Listen => self.commands.on_listen(reply),
            ReportKind::State => self.status = Status::of(report),
            ReportKind::Start => {
                self.drops_prompts = false;
                self.last_tool_may_be_denied = false;
                self.abort_requested = false;
                self.answer = AnswerText::default();
                self.failure = None;
                signals.push(Signal::Prompt(text_at(report, "/text").into()));
            }
            ReportKind::Row => self.on_row(report, signals),
            ReportKind::Result => {
                signals.extend(self.steps.on_result(report));
                if let Some(signal) = background::signal_of_tool_result(&report["result"]) {
                    self.on_job_signal(signal, signals);
                }
            }
            ReportKind::Tool => {
                self.last_tool_may_be_denied = false;
                signals.push(Signal::Tool(text_at(report, "/tool").into()));
            }
            ReportKind::Failure => {
                let message = text_at(report, "/last_assistant_message");
                self.failure = Some((failure_reason(text_at(report, "/error"), ""), message.into()));
            }
            ReportKind::Complete => {
                if let Some(tokens) = tokens_in(&report["usage"]) {
                    signals.push(Signal::Used(tokens));
                }
                signals.push(Signal::Ended(self.end_turn(report)));
            }
            ReportKind::Dropped if DROPPED_BY_ESCAPE.iter().any(|why| text_at(report, "/why").starts_with(why)) => {
                // Submitting again would loop. A human's message is pasted instead.
                self.drops_prompts = true;
                signals.push(Signal::Refused);
            }
            ReportKind::Dropped | ReportKind::Blocked => {
                let why = hook_reason(text_at(report, "/why"));
                signals.push(Signal::Blocked { prompt: text_at(report, "/text").into(), why });
            }
            ReportKind::Refused => {
                // The command is pasted instead.
                self.drops_prompts = true;
                signals.push(Signal::Refused);
            }
            ReportKind::Broken => {
                self.is_broken = true;
                let why = text_at(report, "/why");
                signals.push(Signal::Refused);
                signals.push(Signal::Notice(format!("refused its input ({why}); mentions are pasted from now on")));
            }
        }
    }

    fn on_row(&mut self, row: &Value, signals: &mut Vec<Signal>) {
        let message = &row["message"];
        signals.extend(self.steps.on_message(message));
        // The text of an API error is a row with no role.
        match text_at(message, "/role") {
            "assistant" => add_to_answer(message, &mut self.answer),
            "user" => self.answer.on_stop(),
            _ => {}
        }
        if message["name"] == "hook_stopped_continuation" && row["origin"]["event"] != "Stop" {
            self.failure = Some((Reason::Blocked, hook_reason(&text_of(message))));
        }
        if background::is_notification(row) {
            for signal in background::signals_of_notification(&text_of(message)) {
                self.on_job_signal(signal, signals);
            }
        } else if message["name"] == "queued_command" {
            signals.push(Signal::Prompt(text_of(message)));
        }
    }

    fn on_job_signal(&mut self, signal: Signal, signals: &mut Vec<Signal>) {
        match &signal {
            Signal::JobStarted(id, JobKind::Subagent) => self.subagents.push(id.clone()),
            Signal::JobNews { id, .. } | Signal::JobStopped(id) => self.subagents.retain(|working| working != id),
            _ => {}
        }
        signals.push(signal);
    }

    fn end_turn(&mut self, report: &Value) -> Outcome {
        let last_words = text_at(report, "/answer");
        self.answer.correct_latest(last_words);
        match (text_at(report, "/reason"), self.failure.take()) {
            ("aborted", _) => {
                // If we did not ask for the abort, the human pressed Esc.
                self.drops_prompts = !self.abort_requested;
                Outcome::Failed(Reason::Interrupted, None)
            }
            ("refusal", failure) => self.answer.fail(Reason::Refused, failure.map(|(_, message)| message)),
            // A hook that stops the turn, or a denial in the pane, ends it as if it had been answered with no words.
            ("answer", Some((Reason::Blocked, why))) => self.answer.fail(Reason::Blocked, Some(why)),
            ("answer", _) if last_words.is_empty() && self.last_tool_may_be_denied => {
                self.answer.fail(Reason::Denied, None)
            }
            ("answer", _) => self.answer.finish(),
            (_, Some((reason, message))) => self.answer.fail(reason, Some(message)),
            (unknown, None) => self.answer.fail(Reason::ApiError, Some(unknown.into())),
        }
    }
}
