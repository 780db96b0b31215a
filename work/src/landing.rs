//! The landing queue. One task at a time is committed, rebased and checked, and then moves its target.

use agent_room_protocol::{
    Redacted, changes,
    tasks::{BranchState, Change, CheckPlan, CheckPurpose, Job, TaskState, short_id},
    text,
};

use crate::{
    flow,
    next_step::NextStep,
    progress::{Landing, LandingStage, Trouble},
    room_view::RoomView,
    state::Work,
    task::Task,
};

/// How often the target may move under one order before the human is asked.
const MAX_TARGET_MOVES: usize = 20;

impl Work {
    /// What landing has `task` do next, or `None` if the task's runs decide that.
    pub(crate) fn next_step_of_landing(&self, task: &Task, room: &RoomView) -> Option<NextStep> {
        if let Some(commit) = &task.landed {
            let mut landed = format!("landed on {} as {}", task.landed_on.as_deref()?, short_id(commit));
            if task.progress.was_found_landed {
                landed += " · that commit already had the change, so no new one was made";
            }
            return Some(end(TaskState::Closed, landed));
        }
        let landing = task.progress.landing.as_ref()?;
        if let Some(failure) = task.job_failure.as_ref().filter(|_| task.progress.has_passed) {
            return Some(NextStep::Pause { reason: format!("it has not landed: {}", failure.why) });
        }
        if landing.place.is_none() {
            return give_up(task, landing, room.limits.max_fixes);
        }
        if let Some(reason) = why_human_is_needed(task, landing) {
            return Some(NextStep::Pause { reason });
        }
        if self.landing_ahead_of(task).is_some() {
            return Some(NextStep::Wait);
        }
        Some(match (landing.stage, &task.changes) {
            (LandingStage::Waiting, _) | (_, None) => NextStep::StartJob(Job::Prepare),
            (LandingStage::Prepared, _) if task.progress.has_unreviewed_edits && flow::has_reviewer(task) => {
                NextStep::Log(Box::new(Change::ReviewAgain))
            }
            (LandingStage::Prepared, _) => NextStep::StartJob(Job::Rebase),
            (LandingStage::Rebased, Some(state)) => NextStep::StartJob(job_after_rebase(task, landing, state)),
            (LandingStage::NothingToLand, _) => {
                end(TaskState::Failed, "it changed nothing, so there is nothing to land".into())
            }
            (LandingStage::PullRequestOpened, _) => {
                end(TaskState::Ready, format!("its pull request is {}", task.pull_request.as_deref()?))
            }
        })
    }

    /// The task that must land or give way before `task` has its turn.
    pub(crate) fn landing_ahead_of(&self, task: &Task) -> Option<&Task> {
        let own_place = place_in_queue(task)?;
        let first = self.unfinished().filter_map(|other| Some((place_in_queue(other)?, other)));
        first.min_by_key(|(place, _)| *place).filter(|(place, _)| *place < own_place).map(|(_, other)| other)
    }
}

/// A task that waits for the human holds up no other.
fn place_in_queue(task: &Task) -> Option<u64> {
    let landing = task.progress.landing.as_ref()?;
    landing.place.filter(|_| task.job.is_some() || why_human_is_needed(task, landing).is_none())
}

fn why_human_is_needed(task: &Task, landing: &Landing) -> Option<String> {
    if landing.target_move_count >= MAX_TARGET_MOVES {
        return Some(format!("it has not landed: its target moved {MAX_TARGET_MOVES} times while it was checked"));
    }
    let settings_files = &task.changes.as_ref()?.settings_files;
    let is_news = settings_files.iter().any(|file| !landing.known_settings_files.contains(file));
    is_news.then(|| {
        let files = changes::some_of(settings_files);
        format!("it has not landed: it changes {files}, which says what agent-room runs, so read its diff first")
    })
}

/// The target moves only to a tree that every check has passed on.
fn job_after_rebase(task: &Task, landing: &Landing, state: &BranchState) -> Job {
    let has_passed = |command: &Redacted| {
        let mut checks = task.checks[landing.checks_before..].iter();
        checks.any(|check| {
            check.has_passed() && check.plan.command == *command && check.tree.as_ref() == Some(&state.tree)
        })
    };
    let mut commands = task.request.check.iter().chain(flow::final_commands(task));
    match (commands.find(|command| !has_passed(command)), &task.folder) {
        (Some(command), Some(folder)) => {
            Job::Check(CheckPlan { command: command.clone(), folder: folder.clone(), purpose: CheckPurpose::Landing })
        }
        _ if landing.order.pull_request => Job::OpenPullRequest,
        _ => Job::MoveTarget,
    }
}

/// Ends a task that landing has sent back once more than `max_fixes` allows.
fn give_up(task: &Task, landing: &Landing, max_fixes: usize) -> Option<NextStep> {
    if landing.setback_count <= max_fixes {
        return None;
    }
    let cause = match &task.progress.trouble {
        Some(Trouble::Conflict { files, .. }) => format!("it has a conflict in {}", changes::some_of(files)),
        Some(Trouble::RedCheck(index)) => task.checks.get(*index)?.headline(),
        Some(Trouble::Refusal { .. }) | None => "its files changed after its review".into(),
    };
    Some(end(
        TaskState::Failed,
        format!("it did not land in {}: {cause}", text::count(landing.setback_count, "attempt")),
    ))
}

fn end(state: TaskState, reason: String) -> NextStep {
    NextStep::End { state, reason: Some(reason) }
}
