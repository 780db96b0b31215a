//! The subagents and commands that Claude Code runs in the background. It calls them tasks.

use serde_json::Value;

use crate::{
    drivers::json::text_at,
    machine::{JobKind, Signal},
};

/// What the structured result of a tool says of a job: that it has started, or that the agent has stopped it.
pub fn signal_of_tool_result(result: &Value) -> Option<Signal> {
    let id = |field: &str| result[field].as_str().map(String::from);
    if result["status"] == "async_launched" {
        Some(Signal::JobStarted(id("agentId").or(id("taskId"))?, JobKind::Subagent))
    } else if let Some(agent) = id("resumedAgentId") {
        Some(Signal::JobStarted(agent, JobKind::Subagent))
    } else if let Some(command) = id("backgroundTaskId") {
        Some(Signal::JobStarted(command, JobKind::Command))
    } else if result["timeoutMs"].is_number() {
        // Only the Monitor tool has both of these fields.
        Some(Signal::JobStarted(id("taskId")?, JobKind::Command))
    } else if !text_at(result, "/task_type").is_empty() {
        Some(Signal::JobStopped(id("task_id")?))
    } else {
        None
    }
}

/// The news in a message by which Claude Code tells its model of jobs. Only the last news of a job has a status.
pub fn signals_of_notification(text: &str) -> Vec<Signal> {
    let mut signals = Vec::new();
    for notification in text.split("<task-id>").skip(1) {
        if let Some((id, rest)) = notification.split_once("</task-id>") {
            signals.push(Signal::JobNews { id: id.into(), is_last: rest.contains("<status>") });
        }
    }
    signals
}

/// Whether a message or a transcript's record is such a notification.
pub fn is_notification(record: &Value) -> bool {
    record["origin"]["kind"] == "task-notification"
}
