//! The subagents and commands that Qwen Code runs in the background. Only a tool's words say that one has started.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    drivers::stream::TurnState,
    machine::{JobKind, Signal},
};

static SUBAGENT_STARTED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^Background agent launched successfully\.\ntask_id: (\S+)").unwrap());
static COMMAND_STARTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^Background shell (bg_\w+) started").unwrap());
static NOTIFICATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^<task-notification>\n<task-id>([^<]+)</task-id>").unwrap());

pub fn on_tool_result(text: &str, turn: &mut TurnState) {
    if let Some(found) = SUBAGENT_STARTED.captures(text) {
        turn.subagents.push(found[1].into());
        turn.signals.push(Signal::JobStarted(found[1].into(), JobKind::Subagent));
    } else if let Some(found) = COMMAND_STARTED.captures(text) {
        turn.signals.push(Signal::JobStarted(found[1].into(), JobKind::Command));
    }
}

/// Takes a message to the model, which may tell it of jobs that have ended.
pub fn on_message(text: &str, turn: &mut TurnState) {
    for found in NOTIFICATION.captures_iter(text) {
        on_job_ended(&found[1], turn);
    }
}

/// The model has been told that the job has ended.
pub fn on_job_ended(id: &str, turn: &mut TurnState) {
    turn.subagents.retain(|working| working != id);
    turn.signals.push(Signal::JobNews { id: id.into(), is_last: true });
}
