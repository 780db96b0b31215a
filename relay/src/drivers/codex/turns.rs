//! Following Codex's turns. Hooks say when one starts and what it does. No hook fires on an error, and a user's own
//! Stop hook can keep a turn going, so the ending is read from the rollout file. Without hooks, all of it is.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use agent_room_protocol::{Reason, Time, api::Tokens};
use serde_json::Value;

use crate::{
    drivers::{
        journal::{self, Journal},
        json::{text_at, total},
        setup::config_folder,
    },
    machine::{Outcome, Signal},
};

/// How long after Codex looks idle the Stop hook's answer is taken, if the rollout file shows no ending.
const ROLLOUT_LAG: Duration = Duration::from_secs(1);
/// The length of a thread's id.
const UUID: usize = 36;

#[derive(Default)]
pub struct Turns {
    pub hooked: bool,
    /// The thread that this process was launched on, for a restart that comes before its title does.
    resumed: Option<String>,
    /// The thread that the title names, and since when.
    thread: Option<(String, Time)>,
    rollout: Option<(PathBuf, Journal)>,
    turn: Option<String>,
    stop_answer: Option<String>,
    declined: bool,
    idle_since: Option<Instant>,
}

pub fn can_resume(thread: &str) -> bool {
    find_rollout(thread).is_some()
}

fn find_rollout(thread: &str) -> Option<PathBuf> {
    journal::find(&config_folder("CODEX_HOME", ".codex").join("sessions"), 3, thread)
}

impl Turns {
    pub fn resuming(resumed: Option<String>) -> Self {
        Self { resumed, ..Self::default() }
    }

    /// Forgets the last process, and gives the thread for the next to resume.
    pub fn start_over(&mut self) -> Option<String> {
        let resume = if self.thread.is_some() { self.resumable() } else { self.resumed.take() };
        *self = Self::resuming(resume.clone());
        resume
    }

    /// The id of the thread on screen, if it has had a turn and so can be resumed.
    pub fn resumable(&self) -> Option<String> {
        let path = self.rollout.as_ref().map(|(path, _)| path.clone()).or_else(|| self.find_rollout())?;
        let name = path.file_stem()?.to_str()?;
        name.get(name.len().checked_sub(UUID)?..).map(Into::into)
    }

    pub fn hear(&mut self, event: &Value, signals: &mut Vec<Signal>) {
        match text_at(event, "/hook_event_name") {
            _ if event["agent_id"].is_string() => {}
            "UserPromptSubmit" => {
                // The end of the turn before may not have been read yet.
                self.read_rollout(signals);
                let path = PathBuf::from(text_at(event, "/transcript_path"));
                if self.rollout.as_ref().is_none_or(|(known, _)| *known != path) {
                    self.rollout = Journal::open(&path, Time::now().before(ROLLOUT_LAG)).map(|journal| (path, journal));
                }
                self.begin(text_at(event, "/turn_id"), text_at(event, "/prompt"), signals);
            }
            "PreToolUse" => signals.push(Signal::Tool(text_at(event, "/tool_name").into())),
            "Stop" => self.stop_answer = Some(text_at(event, "/last_assistant_message").into()),
            _ => {}
        }
    }

    /// `thread` is the start of the thread's id, from the title.
    pub fn follow(&mut self, thread: Option<&str>, idle: bool, now: Instant, signals: &mut Vec<Signal>) {
        if let Some(thread) = thread.filter(|thread| self.thread.as_ref().is_none_or(|(known, _)| known != thread)) {
            self.read_rollout(signals);
            self.rollout.take_if(|(path, _)| !path.to_string_lossy().contains(thread));
            self.thread = Some((thread.into(), Time::now().before(ROLLOUT_LAG)));
        }
        if self.rollout.is_none() && (!self.hooked || self.turn.is_some()) {
            let since = self.thread.as_ref().map_or_else(Time::now, |(_, since)| *since);
            self.rollout = self.find_rollout().and_then(|path| Some((path.clone(), Journal::open(&path, since)?)));
        }
        self.read_rollout(signals);
        self.idle_since = (idle && self.turn.is_some()).then(|| self.idle_since.unwrap_or(now));
        if let Some(answer) =
            self.stop_answer.take_if(|_| self.idle_since.is_some_and(|since| now - since >= ROLLOUT_LAG))
        {
            self.end(Outcome::Answer(answer), signals);
        }
    }

    fn find_rollout(&self) -> Option<PathBuf> {
        find_rollout(&self.thread.as_ref()?.0)
    }

    fn begin(&mut self, turn: &str, prompt: &str, signals: &mut Vec<Signal>) {
        (self.turn, self.stop_answer, self.declined, self.idle_since) = (Some(turn.into()), None, false, None);
        signals.push(Signal::Prompt(prompt.into()));
    }

    fn end(&mut self, outcome: Outcome, signals: &mut Vec<Signal>) {
        self.turn = None;
        signals.push(Signal::Ended(outcome));
    }

    fn read_rollout(&mut self, signals: &mut Vec<Signal>) {
        while let Some(record) = self.rollout.as_mut().and_then(|(_, journal)| journal.next_record()) {
            let payload = &record["payload"];
            let (turn, item) = (text_at(payload, "/turn_id"), &payload["item"]);
            let is_current = self.turn.as_deref() == Some(turn);
            match (text_at(&record, "/type"), text_at(payload, "/type")) {
                ("token_usage_record", _) => {
                    let [input, output] = ["input_tokens", "output_tokens"].map(|key| total(&payload["usage"], &[key]));
                    signals.push(Signal::Used(Tokens { input, output }));
                }
                (_, "item_completed") if item["type"] == "UserMessage" && !self.hooked => {
                    self.begin(turn, text_at(item, "/content/0/text"), signals);
                }
                (_, "function_call" | "custom_tool_call") if !self.hooked => {
                    signals.push(Signal::Tool(format!(
                        "{}__{}",
                        text_at(payload, "/namespace"),
                        text_at(payload, "/name")
                    )));
                }
                (_, "item_completed") if item["status"].is_string() => self.declined = item["status"] == "declined",
                (_, "turn_aborted") if is_current => {
                    self.end(
                        Outcome::Failed(if self.declined { Reason::Denied } else { Reason::Interrupted }, None),
                        signals,
                    );
                }
                (_, "task_complete") if is_current => self.end(completion(payload), signals),
                _ => {}
            }
        }
    }
}

fn completion(payload: &Value) -> Outcome {
    let error = &payload["error"];
    if error.is_null() {
        return Outcome::Answer(text_at(payload, "/last_agent_message").into());
    }
    let (kind, message) = (error["codex_error_info"].to_string(), text_at(error, "/message"));
    let reason = match () {
        () if ["usage_limit", "rate_limit", ":429"].iter().any(|mark| kind.contains(mark)) => Reason::UsageLimit,
        () if kind.contains("unauthorized") || kind.contains(":401") || message.contains("401 Unauthorized") => {
            Reason::NotLoggedIn
        }
        () => Reason::ApiError,
    };
    Outcome::Failed(reason, Some(message.into()))
}
