//! What a walk through the flow means for its task.

use std::collections::BTreeSet;

use agent_room_protocol::{flows::FlowPlan, tasks::TaskState, text};

use super::walk::{Stop, Walk};
use crate::{next_step::NextStep, room_view::RoomView, run::Run, task::Task};

pub(crate) fn next_step(task: &Task, plan: &FlowPlan, room: &RoomView) -> NextStep {
    let mut walk = Walk::new(task, plan);
    let (state, outcome) = match walk.advance() {
        Stop::Unfinished(next_step) => return next_step,
        Stop::Passed => (TaskState::Ready, "passed".into()),
        Stop::FailedAt(step) => (TaskState::Failed, format!("did not pass its step {}", step.name)),
    };

    let mut facts = vec![format!("flow {} {outcome} in {}", plan.flow.name, text::count(walk.rounds, "round"))];
    if let Some(files) = count_changed_files(task.flow_runs()) {
        facts.push(format!("{} changed", text::count(files, "file")));
    }
    facts.push(text::duration(task.time_worked(room)));
    facts.extend(task.spent().words());
    NextStep::End { state, reason: Some(facts.join(" · ")) }
}

/// Whether `task` has a flow that has passed, or has stopped at a gate.
pub(crate) fn has_ended(task: &Task) -> bool {
    let Some(plan) = &task.request.flow else { return false };
    match Walk::new(task, plan).advance() {
        Stop::Unfinished(_) => false,
        Stop::Passed | Stop::FailedAt(_) => true,
    }
}

/// The count is unknown if some run could write and none has a snapshot, as outside a git repository.
fn count_changed_files(runs: &[Run]) -> Option<usize> {
    let is_known = runs.iter().any(|run| run.snapshot_after.is_some()) || runs.iter().all(|run| run.read_only);
    if !is_known {
        return None;
    }
    let mut files = BTreeSet::new();
    for run in runs.iter().filter(|run| !run.is_undone) {
        files.extend(run.files.iter().map(|file| (&run.folder, file)));
    }
    Some(files.len())
}
