//! How far a task has come on its way from a request to a checked commit. The log's events build this up.

use std::collections::BTreeSet;

use agent_room_protocol::{Redacted, RunId, tasks::LandingOrder};

#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// How many jobs the task has had, the live one included.
    pub job_count: usize,
    /// Whether there may be a worktree.
    pub has_worktree: bool,
    /// Whether there may be a branch.
    pub has_branch: bool,
    /// The worktree is set up, and nobody is known to have been at its files since they were last committed.
    pub(crate) is_committed: bool,
    /// The task was closed, and its worktree and branch have not been seen to since.
    pub(crate) needs_clean_up: bool,
    /// The runs are done, and have passed their checks and gates.
    pub(crate) has_passed: bool,
    /// Files have changed outside any run, since a reviewer last began.
    pub(crate) has_unreviewed_edits: bool,
    /// What the next run that may write has to put right.
    pub(crate) trouble: Option<Trouble>,
    /// Landing has sent the task back, and no run has been queued since.
    pub(crate) is_writer_wanted: bool,
    /// Each time that landing has sent the task back, since its flow last started from its first step.
    pub(crate) setbacks: Vec<Setback>,
    /// How many checks came before the last rerun.
    pub(crate) checks_before_rerun: usize,
    /// How many checks came before the flow last started from its first step.
    pub(crate) checks_before_flow_start: usize,
    /// The task is to land, now or when it has passed.
    pub landing: Option<Landing>,
    /// The target turned out to have the task's change, so landing made no commit.
    pub(crate) was_found_landed: bool,
    /// The files that have had a conflict.
    pub conflicted_files: BTreeSet<String>,
    /// The commit that was last pushed for a pull request.
    pub pushed: Option<String>,
    /// The commit before the branch's present one.
    pub(crate) previous_commit: Option<String>,
    /// The task has landed, and so has its revert.
    pub is_reverted: bool,
    /// The undos that a redo can reverse, oldest first.
    pub undos: Vec<BranchUndo>,
}

#[derive(Clone, Debug)]
pub(crate) enum Trouble {
    /// The task's check with this index has failed.
    RedCheck(usize),
    Conflict {
        files: Vec<String>,
        report: Redacted,
    },
    /// A git hook or a push has refused the change.
    Refusal {
        output: Redacted,
    },
}

/// Where in its flow a task goes on after landing has sent it back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Setback {
    ToWriter,
    ToReviewer,
}

#[derive(Clone, Debug, Default)]
pub struct Landing {
    pub order: LandingOrder,
    /// The task's place in the queue, which is the number of the event that put it there. It has none while it is not
    /// ready to land.
    pub(crate) place: Option<u64>,
    pub(crate) stage: LandingStage,
    /// How many checks came before the order. Landing does not rely on those.
    pub(crate) checks_before: usize,
    /// The changed settings files that the human had been told of when they gave the order.
    pub(crate) known_settings_files: Vec<String>,
    /// How often this order has sent the task back.
    pub(crate) setback_count: usize,
    pub(crate) target_move_count: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum LandingStage {
    #[default]
    Waiting,
    Prepared,
    Rebased,
    NothingToLand,
    PullRequestOpened,
}

#[derive(Clone, Debug)]
pub struct BranchUndo {
    /// The branch's commits from before and after the undo.
    pub before: String,
    pub after: String,
    pub runs: Vec<RunId>,
}
