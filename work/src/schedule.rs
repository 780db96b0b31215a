//! Which queued run may start. Runs compete for slots, folders and panes.

use std::path::{Path, PathBuf};

use agent_room_protocol::{
    Reason, TaskNumber,
    tasks::{Change, Job, TaskEvent, TaskState},
};

use crate::{
    known_limit::KnownLimit,
    room_view::{AgentAvailability, RoomView},
    run::{Phase, Run},
    state::Work,
    task::Task,
};

/// Why a queued run or a job cannot start.
pub(crate) enum Obstacle {
    AgentHeld(Reason),
    UsageLimit(KnownLimit),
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
        // Work that a usage limit has cut off goes first, before another task changes its files.
        let is_cut_off = |run: &Run| self.task(run.id.task).is_some_and(Task::is_cut_off_by_usage_limit);
        queued.sort_by_cached_key(|run| (!is_cut_off(run), run.seq));

        let live: Vec<&Run> = self.live_runs().collect();
        let run = queued.into_iter().find(|run| self.obstacle(run, &live, room).is_none())?;
        let agent = self.agent_for(run, room);
        if *agent != run.agent {
            let change = Change::HandedOver { run: run.id.run, from: run.agent.clone(), to: agent.clone() };
            return Some(TaskEvent { number: run.id.task, change });
        }
        let AgentAvailability { permissions: own, sandboxed, .. } = *room.agents.get(agent)?;
        let AgentAvailability { folder, headless, .. } = self.availability_for(run, room)?;
        let permissions = if headless { self.level_for(run, own) } else { own.level };
        let change = Change::Started { run: run.id.run, folder, headless, permissions, sandboxed };
        Some(TaskEvent { number: run.id.task, change })
    }

    /// What keeps the queued `run` from starting. The caller collects the `live` runs once for all that it asks about.
    pub(crate) fn obstacle(&self, run: &Run, live: &[&Run], room: &RoomView) -> Option<Obstacle> {
        let Some(agent) = self.availability_for(run, room) else { return Some(Obstacle::AgentHeld(Reason::Away)) };
        if let Some(hold) = agent.hold.filter(|hold| *hold != Reason::Busy) {
            return Some(Obstacle::AgentHeld(hold));
        }
        let name = self.agent_for(run, room);
        if let Some(limit) = self.limit_in_force(name, room.now) {
            return Some(Obstacle::UsageLimit(limit));
        }
        let pane_is_taken = !agent.headless && live.iter().any(|other| other.agent == *name && !other.headless);
        if agent.hold.is_some() || pane_is_taken || self.is_trying_after_reset(name, live, room) {
            return Some(Obstacle::AgentHeld(Reason::Busy));
        }
        if !self.has_free_slot(live, room) {
            return Some(Obstacle::NoFreeSlot);
        }
        if run.read_only {
            return None;
        }

        let folder = agent.folder.as_deref()?;
        let writer = live.iter().find(|other| writes_in(other, folder)).map(|writer| writer.id.task);
        if let Some(task) = writer.or_else(|| self.task_checking_in(folder)) {
            return Some(Obstacle::FolderTakenBy(task));
        }
        // A flow keeps its folder only from later tasks, so that no two flows can wait for each other.
        let mut earlier_tasks = self.unfinished().take_while(|task| task.number < run.id.task);
        let flow = earlier_tasks.find(|task| keeps_folder(task, folder))?;
        Some(Obstacle::FolderTakenBy(flow.number))
    }

    /// How the agent of `run` would do it. A task with a folder of its own has every run there, with no pane.
    fn availability_for(&self, run: &Run, room: &RoomView) -> Option<AgentAvailability> {
        let mut agent = room.agents.get(run.own_agent())?.clone();
        if self.agent_for(run, room) != run.own_agent() {
            // A fallback works in the folder of the agent that it stands in for.
            agent = AgentAvailability { headless: true, can_run_headless: true, hold: None, ..agent };
        }
        let request = &self.root(self.task(run.id.task)?).request;
        let folder = match (&request.worktree, &request.reviews) {
            (Some(worktree), _) => {
                // An agent that works in a part of the project has that same part of the worktree.
                let part =
                    agent.folder.as_ref().and_then(|folder| Path::new(folder).strip_prefix(&worktree.project).ok());
                let folder: PathBuf = Path::new(&worktree.folder)
                    .components()
                    .chain(part.into_iter().flat_map(Path::components))
                    .collect();
                folder.display().to_string()
            }
            (None, Some(change)) if agent.can_run_headless => change.folder.clone(),
            (None, _) if agent.can_run_headless && self.must_leave_pane(run, agent.permissions) => {
                return Some(AgentAvailability { headless: true, hold: None, ..agent });
            }
            (None, _) => return Some(agent),
        };
        let hold = (!agent.can_run_headless).then_some(Reason::Away);
        Some(AgentAvailability { folder: Some(folder), headless: true, hold, ..agent })
    }

    /// A run that the human has answered goes on at once, so more slots may be in use than there are.
    pub(crate) fn has_free_slot(&self, live: &[&Run], room: &RoomView) -> bool {
        let waiting = live.iter().filter(|run| self.waits_on_a_branch(run, room)).count();
        let runs_with_slots = live.len() - waiting.min(room.max_runs_without_slot);
        runs_with_slots + self.jobs_with_slots() < room.limits.max_parallel_runs
    }

    /// Such a run gives up its slot, so that a question does not stop a queue that nobody is watching.
    fn waits_on_a_branch(&self, run: &Run, room: &RoomView) -> bool {
        room.waiting_for_human.contains_key(&run.id) && self.task(run.id.task).is_some_and(|task| task.branch.is_some())
    }

    /// Landing takes no slot. It has a queue of its own, and a git hook may need a slot for a review.
    fn jobs_with_slots(&self) -> usize {
        self.with_jobs().filter(|task| !task.is_landing() && !task.is_ending()).count()
    }

    /// The task whose run may write in `folder`, above it or below it, or whose check is reading there.
    pub fn task_writing_in(&self, folder: &str) -> Option<TaskNumber> {
        let writer = self.live_runs().find(|run| writes_in(run, folder));
        writer.map(|run| run.id.task).or_else(|| self.task_checking_in(folder))
    }

    fn task_checking_in(&self, folder: &str) -> Option<TaskNumber> {
        let mut tasks = self.with_jobs();
        let task = tasks.find(|task| matches!(&task.job, Some(Job::Check(plan)) if overlap(&plan.folder, folder)))?;
        Some(task.number)
    }
}

/// A flow keeps its folder between its steps, so that its reviewer sees the writer's changes and no others. So does a
/// task whose check has failed, so that no other task's check fails because of it, and one that a usage limit
/// has cut off halfway.
fn keeps_folder(task: &Task, folder: &str) -> bool {
    let is_half_done = task.is_cut_off_by_usage_limit() && task.runs.iter().any(|run| !run.files.is_empty());
    let must_go_on = task.progress.trouble.is_some() || is_half_done;
    (task.request.flow.is_some() || (must_go_on && task.runs.iter().any(|run| run.phase == Phase::Queued)))
        && task.state != TaskState::NeedsYou
        && task.runs.iter().any(|run| writes_in(run, folder))
}

fn writes_in(run: &Run, folder: &str) -> bool {
    !run.read_only && run.folder.as_ref().is_some_and(|own_folder| overlap(own_folder, folder))
}

fn overlap(one: &str, other: &str) -> bool {
    Path::new(one).starts_with(other) || Path::new(other).starts_with(one)
}
