//! What the drivers of headless agents share. They have no pipe and no clock: they are given lines, and leave lines
//! and signals in a `TurnState`.

use std::{ffi::OsString, sync::LazyLock};

use agent_room_protocol::{Reason, api::Tokens};
use anyhow::Result;
use regex::Regex;
use serde_json::Value;

use super::{Program, Setup, permission};
use crate::{
    machine::{Outcome, Signal},
    prompt::Prompt,
};

static LIMIT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)\b429\b|quota|(?:rate|usage)[ _-]?limit|resource_exhausted").unwrap());
static LOGIN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)\b401\b|unauthori[sz]ed|unauthenticated|not logged in|invalid api[ _-]?key|api key not valid")
        .unwrap()
});

/// Speaks one process's protocol.
pub trait Stream {
    fn via(&self) -> &'static str;

    /// The argv of a process that goes on with `talk.conversation`. `prompt` follows as soon as it runs.
    fn launch(
        &mut self,
        setup: &Setup,
        program: &Program,
        prompt: &Prompt<'_>,
        talk: &mut TurnState,
    ) -> Result<Vec<OsString>>;

    fn prompt(&mut self, prompt: &Prompt<'_>, talk: &mut TurnState);

    /// Takes a line of its stdout.
    fn hear(&mut self, line: &str, talk: &mut TurnState);

    /// Asks it to end the turn, if its protocol has a way to. Otherwise it is killed.
    fn interrupt(&mut self, _talk: &mut TurnState) -> bool {
        false
    }

    fn answer(&mut self, _request: &Value, _allow: bool, _talk: &mut TurnState) {}

    /// What the turn came to, if the process has ended in it and has not simply crashed.
    fn exited(&mut self, _success: bool, _stderr: &str) -> Option<Outcome> {
        None
    }
}

/// How things stand with a headless agent. It outlasts the agent's processes.
#[derive(Default)]
pub struct TurnState {
    pub conversation: Option<String>,
    /// Of the prompt that is on its way in.
    pub tag: String,
    pub in_turn: bool,
    /// For stdin, which is closed after them if `ends_input`.
    pub input: Vec<String>,
    pub ends_input: bool,
    pub signals: Vec<Signal>,
    /// Oldest first. The room is shown one at a time.
    pub permissions: Vec<Permission>,
    pub permissions_asked: u64,
    /// Set when the process is of no more use. It is killed, and the turn ends with this.
    pub fault: Option<Outcome>,
    /// For a CLI that reports only a conversation's running total.
    pub total: Tokens,
}

pub struct Permission {
    pub number: u64,
    pub summary: String,
    /// The message that asked.
    pub request: Value,
}

impl TurnState {
    pub fn send(&mut self, message: &Value) {
        self.input.push(format!("{message}\n"));
    }

    /// A turn has begun: that of our prompt, if one is on its way in.
    pub fn begin(&mut self) {
        self.in_turn = true;
        self.signals.push(Signal::Prompt(std::mem::take(&mut self.tag)));
    }

    pub fn end(&mut self, outcome: Outcome) {
        self.in_turn = false;
        self.permissions.clear();
        self.signals.push(Signal::Ended(outcome));
    }

    pub fn give_up(&mut self, why: &str) {
        self.fault.get_or_insert(failure_in(why, Reason::Crashed));
    }

    /// `what` follows "wants to".
    pub fn ask(&mut self, what: &str, request: Value) {
        self.permissions_asked += 1;
        let summary = permission::with_no_pane(what);
        self.permissions.push(Permission { number: self.permissions_asked, summary, request });
    }
}

/// A failure of which the agent gives only words.
pub fn failure_in(words: &str, otherwise: Reason) -> Outcome {
    let reason = match () {
        () if LIMIT.is_match(words) => Reason::UsageLimit,
        () if LOGIN.is_match(words) => Reason::NotLoggedIn,
        () => otherwise,
    };
    Outcome::Failed(reason, Some(words.trim_end_matches([':', ' ']).into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_known_by_its_words() {
        let reason = |words| match failure_in(words, Reason::Crashed) {
            Outcome::Failed(reason, _) => reason,
            other => panic!("{other:?}"),
        };
        assert_eq!(
            ["Rate-limit hit", "HTTP 401", "line 4290"].map(reason),
            [Reason::UsageLimit, Reason::NotLoggedIn, Reason::Crashed]
        );
    }
}
