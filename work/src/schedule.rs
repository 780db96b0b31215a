//! Which queued run may start. Runs compete for slots, folders and panes.

use std::path::Path;

use agent_room_protocol::{
    Reason, TaskNumber,
    tasks::{Change, TaskEvent, TaskState},
};

use crate::{
    room_view::RoomView,
    run::{Phase, Run},
    state::Work,
    task::Task,
};

/// Why a queued run cannot start.
pub(crate) enum Obstacle {
    AgentHeld(Reason),
    NoFreeSlot,
    FolderTakenBy(TaskNumber),
}

impl Work {
    /// The event that starts the run that has waited longest, of those that can start.
    pub(crate) fn start_a_run(&self, room: &RoomView) -> Option<TaskEvent> {
        if room.is_closing {
            return None;
        }
        let runs = self.unfinished().filter(|task| !task.is_ending()).flat_map(|task| &task.runs);
        let mut queued: Vec<&Run> = runs.filter(|run| run.phase == Phase::Queued).collect();
        queued.sort_by_key(|run| run.seq);

        let live: Vec<&Run> = self.live_runs().collect();
        let run = queued.into_iter().find(|run| self.obstacle(run, &live, room).is_none())?;
        let agent = room.agents.get(&run.agent)?;
        let change = Change::Started { run: run.id.run, folder: agent.folder.clone(), headless: agent.headless };
        Some(TaskEvent { number: run.id.task, change })
    }

    /// What keeps the queued `run` from starting. The caller collects the `live` runs once for all that it asks about.
    pub(crate) fn obstacle(&self, run: &Run, live: &[&Run], room: &RoomView) -> Option<Obstacle> {
        let Some(agent) = room.agents.get(&run.agent) else { return Some(Obstacle::AgentHeld(Reason::Away)) };
        if let Some(hold) = agent.hold {
            return Some(Obstacle::AgentHeld(hold));
        }
        let pane_is_taken = !agent.headless && live.iter().any(|other| other.agent == run.agent && !other.headless);
        if pane_is_taken {
            return Some(Obstacle::AgentHeld(Reason::Busy));
        }
        if live.len() >= room.limits.max_parallel_runs {
            return Some(Obstacle::NoFreeSlot);
        }
        if run.read_only {
            return None;
        }

        let folder = agent.folder.as_deref()?;
        if let Some(writer) = live.iter().find(|other| writes_in(other, folder)) {
            return Some(Obstacle::FolderTakenBy(writer.id.task));
        }
        // A flow keeps its folder only from later tasks, so that no two flows can wait for each other.
        let mut earlier_tasks = self.unfinished().take_while(|task| task.number < run.id.task);
        let flow = earlier_tasks.find(|task| keeps_folder(task, folder))?;
        Some(Obstacle::FolderTakenBy(flow.number))
    }

    /// A live run that may write in `folder`, above it or below it.
    pub fn writer_in(&self, folder: &str) -> Option<&Run> {
        self.live_runs().find(|run| writes_in(run, folder))
    }
}

/// A flow keeps its folder between its steps, so that its reviewer sees the writer's changes and no others.
fn keeps_folder(task: &Task, folder: &str) -> bool {
    task.request.flow.is_some()
        && task.state != TaskState::NeedsYou
        && task.runs.iter().any(|run| writes_in(run, folder))
}

fn writes_in(run: &Run, folder: &str) -> bool {
    let Some(own_folder) = &run.folder else { return false };
    !run.read_only && (Path::new(own_folder).starts_with(folder) || Path::new(folder).starts_with(own_folder))
}
