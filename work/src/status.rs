//! Which state a task shows, and for what reason.

use agent_room_protocol::{
    Handle, Reason, Redacted, TaskNumber, Time,
    tasks::{Change, TaskEvent, TaskState},
};

use crate::{
    known_limit::MAX_TRIES,
    next_step::NextStep,
    room_view::RoomView,
    run::{Phase, Run},
    schedule::Obstacle,
    state::Work,
    task::{PendingEnd, Question, Task},
};

struct Status {
    state: TaskState,
    reason: Option<Redacted>,
    waits_for: Option<TaskNumber>,
    held_until: Option<Time>,
}

impl Status {
    fn of(state: TaskState) -> Self {
        Self { state, reason: None, waits_for: None, held_until: None }
    }

    fn because(state: TaskState, reason: &str) -> Self {
        Self { state, reason: Some(Redacted::new(reason)), waits_for: None, held_until: None }
    }

    /// A task that waits for `other` is held for as long as that one is.
    fn behind(other: &Task, reason: &str) -> Self {
        match (other.held_until, &other.reason) {
            (held_until @ Some(_), Some(why)) => {
                Self { held_until, ..Self::because(TaskState::Queued, &format!("{reason}; {why}")) }
            }
            _ => Self::because(TaskState::Queued, reason),
        }
    }

    fn is_worth_logging_for(&self, task: &Task) -> bool {
        if self.state != task.state || self.waits_for != task.waits_for || self.held_until != task.held_until {
            return true;
        }
        // The reason for being queued changes with every run that ends, so only the first one is logged.
        let has_reason_for_queue = task.state == TaskState::Queued && task.reason.is_some();
        self.reason != task.reason && !has_reason_for_queue
    }
}

impl Work {
    /// The event for a task whose logged state is out of date.
    pub(crate) fn update_a_state(&self, room: &RoomView) -> Option<TaskEvent> {
        let live: Vec<&Run> = self.live_runs().collect();
        // The newest task goes first, because a parent's state follows from those of its children.
        for task in self.unfinished().rev() {
            let status = self.own_status(task, &live, room).unwrap_or_else(|| self.status_from_children(task));
            if status.is_worth_logging_for(task) {
                let Status { state, reason, waits_for, held_until } = status;
                let seconds = task.time_worked(room).as_secs_f64();
                let change = Change::State { state, reason, waits_for, held_until, seconds };
                return Some(TaskEvent { number: task.number, change });
            }
        }
        None
    }

    /// The status of `task`, unless it only waits for the tasks that it has delegated. The first case that fits wins.
    fn own_status(&self, task: &Task, live: &[&Run], room: &RoomView) -> Option<Status> {
        let has_live_run = task.runs.iter().any(Run::is_live) || task.job.is_some();
        if let Some(end) = &task.pending_end {
            let has_closing_rival =
                task.landed.is_some() && self.rivals(task).any(|rival| rival.is_ending() && rival.landed.is_none());
            if has_live_run || self.has_unfinished_child(task) || task.progress.needs_clean_up || has_closing_rival {
                return Some(Status::of(TaskState::Working));
            }
            return Some(Status { reason: final_reason(task, end), ..Status::of(end.state) });
        }
        if let Some(need) = task.runs.iter().find_map(|run| room.waiting_for_human.get(&run.id)) {
            return Some(Status::because(TaskState::NeedsYou, need));
        }
        if has_live_run {
            return Some(Status::of(TaskState::Working));
        }
        if let Some(question) = task.open_question() {
            return Some(Status::because(TaskState::NeedsYou, &describe_question(task, question)));
        }
        if let Some(status) = self.status_from_queued_runs(task, live, room) {
            return Some(status);
        }
        match self.next_step(task, room) {
            NextStep::Pause { reason } => Some(Status::because(TaskState::NeedsYou, &reason)),
            NextStep::StartJob(job) => {
                Some(self.status_behind(self.obstacle_to_job(task, &job, room)?, &task.request.agent, room))
            }
            _ => {
                let ahead = self.landing_ahead_of(task)?.number;
                Some(Status::because(TaskState::Queued, &format!("it lands after task {ahead}")))
            }
        }
    }

    /// Of several queued runs, one that needs the human speaks for the task, or else the one that is held longest.
    fn status_from_queued_runs(&self, task: &Task, live: &[&Run], room: &RoomView) -> Option<Status> {
        let mut statuses = Vec::new();
        for run in task.runs.iter().filter(|run| run.phase == Phase::Queued) {
            if let Some(obstacle) = self.obstacle(run, live, room) {
                statuses.push(self.status_behind(obstacle, self.agent_for(run, room), room));
            }
        }
        statuses.into_iter().max_by_key(|status| (status.state == TaskState::NeedsYou, status.held_until))
    }

    fn status_behind(&self, obstacle: Obstacle, agent: &Handle, room: &RoomView) -> Status {
        match obstacle {
            Obstacle::NoFreeSlot => {
                let limit = room.limits.max_parallel_runs;
                Status::because(TaskState::Queued, &format!("the room is at its limit max_parallel_runs = {limit}"))
            }
            Obstacle::FolderTakenBy(task) => {
                let reason = format!("it is behind task {task}, which writes in its folder");
                self.task(task).map_or(Status::of(TaskState::Queued), |other| Status::behind(other, &reason))
            }
            Obstacle::UsageLimit(known) if known.needs_human() => Status::because(
                TaskState::NeedsYou,
                &format!("@{agent} is still at a usage or rate limit after {MAX_TRIES} tries"),
            ),
            Obstacle::UsageLimit(known) => {
                let reason = format!("@{agent} is {}", known.limit);
                Status { held_until: Some(known.limit.until), ..Status::because(TaskState::Queued, &reason) }
            }
            Obstacle::AgentHeld(hold @ (Reason::Away | Reason::Exited | Reason::NoRelay | Reason::UnknownScreen)) => {
                Status::because(TaskState::NeedsYou, &format!("@{agent} cannot start, because {}", hold.why()))
            }
            Obstacle::AgentHeld(hold) => {
                Status::because(TaskState::Queued, &format!("it waits for @{agent}: {}", hold.why()))
            }
        }
    }

    fn status_from_children(&self, task: &Task) -> Status {
        if let Some(child) = self.children(task).find(|child| child.state == TaskState::NeedsYou) {
            let reason = format!("see task {}, which it delegated", child.number);
            Status { waits_for: Some(child.number), ..Status::because(TaskState::NeedsYou, &reason) }
        } else if self.children(task).any(|child| child.state == TaskState::Working) {
            Status::of(TaskState::Working)
        } else if let Some(child) = self.children(task).find(|child| child.held_until.is_some()) {
            Status::behind(child, &format!("it waits for task {}, which it delegated", child.number))
        } else {
            Status::of(TaskState::Queued)
        }
    }
}

fn describe_question(task: &Task, question: &Question) -> String {
    match task.run(question.run) {
        Some(run) if !question.is_verdict => format!("@{} asks: {}", run.agent, question.text),
        _ => question.text.to_string(),
    }
}

/// A closed task also says where its work is.
fn final_reason(task: &Task, end: &PendingEnd) -> Option<Redacted> {
    let Some(branch) = task.branch.as_ref().filter(|_| end.state == TaskState::Closed && task.progress.has_branch)
    else {
        return end.reason.clone();
    };
    let earlier = end.reason.as_ref().map(|reason| format!("{reason} · ")).unwrap_or_default();
    Some(Redacted::new(&format!("{earlier}the branch {branch} keeps what has not landed")))
}
