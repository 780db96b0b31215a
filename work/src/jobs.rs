//! When a task's job may start, and what else follows from its end.

use agent_room_protocol::{
    Redacted, TaskNumber,
    tasks::{Change, Job, TaskEvent, TaskState},
};

use crate::{
    next_step::NextStep,
    room_view::RoomView,
    run::{Phase, Run},
    schedule::Obstacle,
    state::Work,
    task::Task,
};

impl Work {
    /// Puts a `Prepare` job before a run or a check whose worktree may be missing, or may hold edits.
    pub(crate) fn after_preparing(&self, task: &Task, step: NextStep) -> NextStep {
        if task.request.worktree.is_none() || task.progress.is_committed {
            return step;
        }
        let is_in_use = self.family_runs(task).iter().any(|run| run.phase != Phase::Done);
        match step {
            NextStep::QueueRun { .. } if is_in_use => step,
            NextStep::StartJob(Job::Check(_)) if is_in_use => NextStep::Wait,
            NextStep::QueueRun { .. } | NextStep::StartJob(Job::Check(_)) => NextStep::StartJob(Job::Prepare),
            // A run's commit has failed. The task is not ready until its work is on the branch.
            NextStep::End { state: TaskState::Ready, .. } if task.runs.iter().any(Run::has_unrecorded_changes) => {
                NextStep::StartJob(Job::Prepare)
            }
            _ => step,
        }
    }

    pub(crate) fn obstacle_to_job(&self, task: &Task, job: &Job, room: &RoomView) -> Option<Obstacle> {
        match job {
            Job::Prepare if makes_worktree(task, job) && !task.is_landing() => {
                let live: Vec<&Run> = self.live_runs().collect();
                (!self.has_free_slot(&live, room)).then_some(Obstacle::NoFreeSlot)
            }
            Job::Check(plan) => self.task_writing_in(&plan.folder).map(Obstacle::FolderTakenBy),
            Job::Prepare | Job::Rebase | Job::MoveTarget | Job::OpenPullRequest | Job::CleanUp => None,
        }
    }

    /// A new worktree takes a slot only when no run wants it, so that a long queue does not make them all at once.
    pub(crate) fn start_a_worktree(&self, room: &RoomView) -> Option<TaskEvent> {
        if room.is_closing {
            return None;
        }
        let mut waiting = self.unfinished().filter(|task| !task.is_ending() && makes_worktree(task, &Job::Prepare));
        let task = waiting.find(|task| {
            matches!(self.next_step(task, room), NextStep::StartJob(Job::Prepare))
                && self.obstacle_to_job(task, &Job::Prepare, room).is_none()
        })?;
        Some(TaskEvent { number: task.number, change: Change::JobStarted(Job::Prepare) })
    }

    /// What happens to other tasks once that task has landed: rival attempts close, and a reverted task is undone.
    pub fn after_landing(&self, number: TaskNumber) -> Vec<TaskEvent> {
        let Some(task) = self.task(number) else { return Vec::new() };
        let mut events = Vec::new();
        for rival in self.rivals(task).filter(|rival| rival.state != TaskState::Closed && rival.landed.is_none()) {
            let reason = Some(Redacted::new(&format!("task {number} landed in its place")));
            events
                .push(TaskEvent { number: rival.number, change: Change::Ending { state: TaskState::Closed, reason } });
        }
        if let Some(reverted) = task.request.reverts.and_then(|reverted| self.task(reverted)) {
            let runs = self.family_runs(reverted).iter().map(|run| run.id).collect();
            let files = task.changes.as_ref().map_or(0, |state| state.size.files);
            events.push(TaskEvent { number: reverted.number, change: Change::Undone { runs, files } });
        }
        events
    }

    /// The other attempts at the same request.
    pub(crate) fn rivals<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a Task> {
        let numbers = task.request.attempts.iter().filter(|number| **number != task.number);
        numbers.filter_map(|number| self.task(*number))
    }
}

pub(crate) fn makes_worktree(task: &Task, job: &Job) -> bool {
    *job == Job::Prepare && task.request.worktree.is_some() && !task.progress.has_worktree
}
