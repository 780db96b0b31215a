//! Which queued run may start: slots, folders and panes.

use std::path::Path;

use agent_room_protocol::{Reason, TaskNumber, tasks::TaskState};

use crate::{Phase, RoomView, Run, Task, Work};

/// Why a run does not start.
pub(crate) enum Wait {
    Slot,
    /// Which task has it.
    Folder(TaskNumber),
    Agent(Reason),
}

impl Wait {
    /// The state that this gives the task, and why.
    pub fn standing(&self, run: &Run, scene: &RoomView) -> (TaskState, String) {
        let (agent, most) = (&run.agent, scene.rules.max_parallel_runs);
        match self {
            Self::Slot => (TaskState::Queued, format!("the room is at its limit max_parallel_runs = {most}")),
            Self::Folder(task) => (TaskState::Queued, format!("it is behind task {task}, which writes in its folder")),
            Self::Agent(reason @ (Reason::Away | Reason::Exited | Reason::NoRelay | Reason::UnknownScreen)) => {
                (TaskState::NeedsYou, format!("@{agent} cannot be prompted, because {}", reason.why()))
            }
            Self::Agent(reason) => (TaskState::Queued, format!("it waits for @{agent}: {}", reason.why())),
        }
    }
}

impl Work {
    /// The run that has waited longest, of those that can start.
    pub(crate) fn startable(&self, scene: &RoomView) -> Option<&Run> {
        let tasks = self.unfinished().filter(|task| !task.is_ending() && !scene.is_closing);
        let mut queued: Vec<&Run> =
            tasks.flat_map(|task| &task.runs).filter(|run| run.phase == Phase::Queued).collect();
        queued.sort_by_key(|run| run.seq);
        let live: Vec<&Run> = self.live_runs().collect();
        queued.into_iter().find(|run| self.wait(run, &live, scene).is_none())
    }

    pub(crate) fn wait(&self, run: &Run, live: &[&Run], scene: &RoomView) -> Option<Wait> {
        let desk = scene.desks.get(&run.agent).cloned().unwrap_or_default();
        let is_in_pane = |other: &&Run| !desk.headless && !other.headless && other.agent == run.agent;
        let writes_there = |other: &Run| !other.read_only && overlap(other.folder.as_deref(), desk.folder.as_deref());
        // Between its steps a flow keeps its folder, so that its reviewer sees the writer's changes and no others.
        // It keeps it only from later tasks, so that no two flows can wait for each other.
        let keeps_it = |task: &Task| {
            task.opening.flow.is_some() && task.state != TaskState::NeedsYou && task.runs.iter().any(writes_there)
        };
        let holder = || {
            let keeper = || self.unfinished().take_while(|task| task.number < run.id.task).find(|task| keeps_it(task));
            live.iter().find(|other| writes_there(other)).map(|other| other.id.task).or_else(|| Some(keeper()?.number))
        };
        match scene.hold(&run.agent).or(live.iter().any(is_in_pane).then_some(Reason::Busy)) {
            Some(reason) => Some(Wait::Agent(reason)),
            None if live.len() >= scene.rules.max_parallel_runs => Some(Wait::Slot),
            None if run.read_only => None,
            None => holder().map(Wait::Folder),
        }
    }

    /// A run that is writing in `folder`, above it or below it.
    pub fn writer_in(&self, folder: &str) -> Option<&Run> {
        self.live_runs().find(|run| !run.read_only && overlap(run.folder.as_deref(), Some(folder)))
    }
}

fn overlap(one: Option<&str>, other: Option<&str>) -> bool {
    one.zip(other).is_some_and(|(one, other)| Path::new(one).starts_with(other) || Path::new(other).starts_with(one))
}
