//! The interface of a driver for a headless agent.
//!
//! Such a driver has no pipe and no clock. It is given the lines that the agent prints, and leaves signals and the
//! lines for the agent's stdin in a `TurnState`.

use std::{ffi::OsString, mem, sync::LazyLock, time::Duration};

use agent_room_protocol::{PermissionLevel, Reason, Tokens};
use anyhow::Result;
use regex::Regex;
use serde_json::Value;

use super::{
    agent_command::{Impossible, NO_WAY},
    setup::Setup,
};
use crate::{
    events::EventSender,
    machine::{Activity, Dialog, Outcome, Signal, Steering},
    permissions::{Call, LevelAnswer, PendingPermission, answer_by_level},
    prompt::Prompt,
};

static USAGE_LIMIT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)\b429\b|\b402\b|quota|(?:rate|usage)[ _-]?limit|resource_exhausted").unwrap());
static NOT_LOGGED_IN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)\b401\b|unauthori[sz]ed|unauthenticated|not logged in|invalid api[ _-]?key|api key not valid")
        .unwrap()
});

/// Speaks the protocol of one process of a headless agent.
pub trait Stream {
    /// Returns the argv of a process that continues `turn.conversation`. `user_argv` is the user's command, if there
    /// is one, and the user's arguments. `send_prompt` is called with the same prompt as soon as the process runs.
    fn launch(
        &mut self,
        setup: &Setup,
        user_argv: &[OsString],
        prompt: &Prompt<'_>,
        turn: &mut TurnState,
    ) -> Result<Vec<OsString>>;

    /// The variables that are added to the environment of the process that `launch` has just described.
    fn extra_environment(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    fn send_prompt(&mut self, prompt: &Prompt<'_>, turn: &mut TurnState);

    /// Takes a line of the agent's stdout.
    fn on_line(&mut self, line: &str, turn: &mut TurnState);

    /// Comes before `launch`, for a driver that has a connection of its own to the agent.
    fn set_events(&mut self, _events: EventSender) {}

    /// Takes what a task of the driver's own has sent as `RunnerEvent::Message`.
    fn on_message(&mut self, _message: &Value, _turn: &mut TurnState) {}

    fn steering(&self) -> Steering {
        Steering::Interrupt
    }

    /// Sends a correction into the running turn. The driver calls `confirm_correction` once the model has it.
    fn steer(&mut self, _correction: &Prompt<'_>, _turn: &mut TurnState) {}

    /// Takes whatever the agent has written to stderr, which need not be whole lines.
    fn on_stderr(&mut self, _bytes: &[u8], _turn: &mut TurnState) {}

    /// Asks the agent to end the turn. Returns false if the protocol has no way to ask, and then the agent is killed.
    fn interrupt(&mut self, _turn: &mut TurnState) -> bool {
        false
    }

    /// Whether `launch` and `send_prompt` can be given a `/compact` with these instructions. Such a turn ends with
    /// `Outcome::Passed` if it has worked.
    fn can_compact(&self, _instructions: &str) -> Result<(), Impossible> {
        Err(NO_WAY)
    }

    /// `request` is the message in which the agent asked.
    fn answer_permission(&mut self, _request: &Value, _allow: bool, _turn: &mut TurnState) {}

    /// Refuses a request without ending the turn. The model is told `why`, if the protocol has a way to.
    fn refuse_permission(&mut self, request: &Value, _why: &str, turn: &mut TurnState) {
        self.answer_permission(request, false, turn);
    }

    /// For a process that has ended before it was given the prompt: the argv of another that is to take the turn.
    fn fallback(&mut self, _turn: &mut TurnState) -> Option<Vec<OsString>> {
        None
    }

    /// The outcome of a turn in which the process has ended, or `None` if the process has simply crashed.
    fn outcome_at_exit(&mut self, _success: bool, _stderr: &str, _turn: &mut TurnState) -> Option<Outcome> {
        None
    }
}

/// What a headless agent's runner and its driver share. It outlasts the agent's processes. The driver of a pane that
/// reports its turns as events keeps one too.
#[derive(Default)]
pub struct TurnState {
    /// The CLI's id for the conversation.
    pub conversation: Option<String>,
    /// The tag of the prompt that is on its way in.
    pub tag: String,
    /// The tag of the correction that is on its way into the running turn.
    pub correction_tag: Option<String>,
    pub in_turn: bool,
    /// The ids of the subagents that are working in the background, in a turn or between turns.
    pub subagents: Vec<String>,
    /// The text that the runner is to write to the agent's stdin.
    pub stdin_queue: Vec<String>,
    /// Whether the runner is to close stdin after it has written `stdin_queue`.
    pub close_stdin: bool,
    pub signals: Vec<Signal>,
    /// The open permission requests, oldest first.
    pub permissions: Vec<Permission>,
    /// How many permission requests there have been, which gives the next one its number.
    pub permissions_asked: u64,
    /// This is set when the process is of no more use. The runner kills it, and the turn ends with this outcome.
    pub fatal_failure: Option<Outcome>,
    /// The tokens of the conversation so far, for a CLI that reports only a running total.
    pub conversation_tokens: Tokens,
    /// What `notice_once` has told the room.
    pub notices: Vec<String>,
    /// Whether the present process has listed the room's tools.
    pub has_listed_tools: bool,
    /// The runner gives up on a process that does not answer this in time.
    pub awaited_answer: Option<AwaitedAnswer>,
}

/// A request to an agent that is starting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AwaitedAnswer {
    pub request: &'static str,
    pub timeout: Duration,
}

pub struct Permission {
    pub pending: PendingPermission,
    /// The message in which the agent asked.
    pub request: Value,
}

impl TurnState {
    pub fn is_working(&self) -> bool {
        self.in_turn || !self.subagents.is_empty()
    }

    /// Queues one line of JSON for the agent's stdin.
    pub fn send(&mut self, message: &Value) {
        self.stdin_queue.push(format!("{message}\n"));
    }

    /// Reports that a turn has begun. If one of our prompts is on its way in, the turn is that prompt's.
    pub fn begin(&mut self) {
        self.in_turn = true;
        self.signals.push(Signal::Prompt(mem::take(&mut self.tag)));
    }

    /// Takes a user's message that has joined the running turn, which may be the correction.
    pub fn confirm_correction(&mut self, message: &str) {
        let confirmed = self.correction_tag.take_if(|tag| message.contains(&*tag));
        self.signals.extend(confirmed.map(Signal::Prompt));
    }

    /// Reports that the model will never get the correction, if one is on its way.
    pub fn refuse_correction(&mut self) {
        if self.correction_tag.take().is_some() {
            self.signals.push(Signal::Refused);
        }
    }

    pub fn end(&mut self, outcome: Outcome) {
        self.in_turn = false;
        // A subagent's request outlives the turn.
        if self.subagents.is_empty() {
            self.permissions.clear();
        }
        self.signals.push(Signal::Ended(outcome));
    }

    /// For a notice that would be the same at each turn.
    pub fn notice_once(&mut self, notice: String) {
        if !self.notices.contains(&notice) {
            self.notices.push(notice.clone());
            self.signals.push(Signal::Notice(notice));
        }
    }

    /// Has the runner kill the process. The first reason that is given is the one that the room is told.
    pub fn give_up(&mut self, why: &str) {
        if self.fatal_failure.is_none() {
            self.fatal_failure = Some(failure_from_message(why, Reason::Crashed));
        }
    }

    /// Opens a permission request. `request` is the message in which the agent asked.
    pub fn ask_permission(&mut self, call: Call, request: Value) {
        self.permissions_asked += 1;
        self.permissions.push(Permission { pending: PendingPermission::new(self.permissions_asked, call), request });
    }

    /// Gives the request at `index` a new number if `call` is not what has been shown, which makes it a new request.
    pub fn update_permission(&mut self, index: usize, call: Call) {
        let updated = PendingPermission::new(self.permissions_asked + 1, call);
        if updated.shown != self.permissions[index].pending.shown {
            self.permissions_asked += 1;
            let outdated = self.permissions.remove(index);
            self.permissions.push(Permission { pending: updated, ..outdated });
        }
    }

    /// Removes the requests that `level` settles with no human, and returns each with its answer.
    pub fn take_settled(&mut self, level: Option<PermissionLevel>) -> Vec<(Permission, LevelAnswer)> {
        let mut settled = Vec::new();
        for open in mem::take(&mut self.permissions) {
            let Some(answer) = level.and_then(|level| answer_by_level(level, &open.pending)) else {
                self.permissions.push(open);
                continue;
            };
            if answer == LevelAnswer::Refuse {
                self.signals.push(Signal::Caveat(Reason::NotPermitted, Some(open.pending.shown.action.headline())));
            }
            settled.push((open, answer));
        }
        settled
    }

    pub fn activity(&self) -> Activity {
        if !self.permissions.is_empty() {
            Activity::Dialog(Dialog::Permissions(self.permissions.iter().map(|open| open.pending.clone()).collect()))
        } else if self.is_working() {
            Activity::Working
        } else {
            Activity::Idle
        }
    }
}

/// The failure that an error message describes, for an agent that gives no error code.
pub fn failure_from_message(message: &str, default: Reason) -> Outcome {
    Outcome::Failed(reason_in(message, default), Some(message.trim_end_matches([':', ' ']).into()))
}

/// The reason is `default` unless the message speaks of a usage limit or a login.
pub fn reason_in(message: &str, default: Reason) -> Reason {
    if USAGE_LIMIT.is_match(message) && !message.to_lowercase().contains("disk quota") {
        Reason::UsageLimit
    } else if NOT_LOGGED_IN.is_match(message) {
        Reason::NotLoggedIn
    } else {
        default
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_known_by_its_message() {
        for (message, reason) in [
            ("Rate-limit hit", Reason::UsageLimit),
            ("HTTP 401", Reason::NotLoggedIn),
            ("line 4290", Reason::Crashed),
            ("Disk quota exceeded", Reason::Crashed),
        ] {
            assert_eq!(failure_from_message(message, Reason::Crashed), Outcome::Failed(reason, Some(message.into())));
        }
    }
}
