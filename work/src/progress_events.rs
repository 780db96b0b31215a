//! How the log's events change a task's branch, checks and landing.

use agent_room_protocol::{
    Redacted,
    tasks::{BranchState, Change, CheckPurpose, CheckResult, Job, JobFailure, JobOutcome, LandingOrder, TaskState},
};

use crate::{
    check::Check,
    progress::{BranchUndo, Landing, LandingStage, Setback, Trouble},
    task::Task,
};

impl Task {
    /// This comes before `Task::fold`, so it sees the task's state and runs as they were.
    pub(crate) fn fold_progress(&mut self, change: &Change, seq: u64) {
        match change {
            Change::Queued { .. } => {
                self.progress.has_passed = false;
                self.progress.is_writer_wanted = false;
            }
            Change::Started { run, .. } => self.on_run_started(*run),
            Change::Rerun { afresh, .. } => self.start_over(*afresh),
            Change::Ending { state, .. } => self.on_ending(*state),
            Change::JobStarted(job) => self.on_job_started(job.clone()),
            Change::JobEnded { outcome, warnings } => {
                self.add_warnings(warnings);
                self.on_job_ended(outcome.clone());
            }
            Change::Committed { run: Some(run), state } => self.on_run_committed(*run, state),
            Change::LandingOrdered(order) => self.on_landing_ordered(order.clone(), seq),
            Change::LandingQueued => self.join_landing_queue(seq),
            Change::ReviewAgain => self.send_back(Setback::ToReviewer),
            Change::Undone { .. } if self.landed.is_some() => self.progress.is_reverted = true,
            Change::Undone { runs, .. } => {
                if let (Some(before), Some(state)) = (self.progress.previous_commit.clone(), &self.changes) {
                    self.progress.undos.push(BranchUndo { before, after: state.commit.clone(), runs: runs.clone() });
                }
            }
            Change::Redone { .. } => {
                self.progress.undos.pop();
            }
            _ => {}
        }
    }

    /// Takes in a new commit of the task's branch. Without `is_of_run`, what it changes is somebody's edit.
    pub(crate) fn on_committed(&mut self, state: BranchState, is_of_run: bool) {
        let previous = self.changes.replace(state.clone());
        if !is_of_run && previous.as_ref().is_some_and(|previous| previous.tree != state.tree) {
            self.progress.has_unreviewed_edits = true;
        }
        self.progress.previous_commit = previous.map(|previous| previous.commit);
        self.progress.is_committed = true;
    }

    fn on_run_started(&mut self, number: usize) {
        let is_fix = self.progress.trouble.is_some();
        let is_review = self.run(number).is_some_and(|run| self.is_at_gate(run));
        if is_review {
            self.progress.has_unreviewed_edits = false;
            self.progress.trouble = None;
        }
        if let Some(run) = self.run_mut(number) {
            run.is_fix = is_fix;
        }
    }

    fn on_run_committed(&mut self, number: usize, state: &BranchState) {
        if let Some(run) = self.run_mut(number) {
            run.commit = Some(state.commit.clone());
            run.snapshot_error = None;
        }
    }

    fn start_over(&mut self, restarts_flow: bool) {
        self.job_failure = None;
        let progress = &mut self.progress;
        progress.is_committed = false;
        progress.has_passed = false;
        progress.checks_before_rerun = self.checks.len();
        progress.landing = self.request.land.then(Landing::default);
        if restarts_flow {
            progress.setbacks.clear();
            progress.checks_before_flow_start = self.checks.len();
        }
    }

    fn on_ending(&mut self, state: TaskState) {
        if state == TaskState::Ready {
            self.pass();
        }
        self.progress.needs_clean_up = state == TaskState::Closed && self.progress.has_branch;
        if self.job.is_none() {
            self.progress.landing = None;
        }
    }

    fn pass(&mut self) {
        self.progress.has_passed = true;
        self.progress.trouble = None;
    }

    fn on_landing_ordered(&mut self, order: LandingOrder, seq: u64) {
        let has_passed = self.progress.has_passed;
        let changes = self.changes.as_ref().filter(|_| has_passed);
        self.progress.landing = Some(Landing {
            order,
            checks_before: self.checks.len(),
            known_settings_files: changes.map(|state| state.settings_files.clone()).unwrap_or_default(),
            ..Landing::default()
        });
        if has_passed {
            self.job_failure = None;
            self.join_landing_queue(seq);
        }
    }

    fn join_landing_queue(&mut self, seq: u64) {
        self.pass();
        if let Some(landing) = &mut self.progress.landing {
            landing.place = Some(seq);
            landing.stage = LandingStage::Waiting;
        }
    }

    fn leave_landing_queue(&mut self) {
        if let Some(landing) = &mut self.progress.landing {
            landing.place = None;
        }
    }

    fn set_landing_stage(&mut self, stage: LandingStage) {
        if let Some(landing) = &mut self.progress.landing {
            landing.stage = stage;
        }
    }

    fn send_back(&mut self, setback: Setback) {
        self.leave_landing_queue();
        self.progress.has_passed = false;
        self.progress.is_writer_wanted = setback == Setback::ToWriter;
        self.progress.setbacks.push(setback);
        if let Some(landing) = &mut self.progress.landing {
            landing.setback_count += 1;
        }
    }

    fn on_job_started(&mut self, job: Job) {
        match &job {
            Job::Prepare => {
                self.progress.has_worktree = true;
                self.progress.has_branch = true;
            }
            Job::Check(plan) => {
                let tree = self.changes.as_ref().map(|state| state.tree.clone());
                self.checks.push(Check { plan: plan.clone(), tree, result: None });
            }
            Job::Rebase | Job::MoveTarget | Job::OpenPullRequest | Job::CleanUp => {}
        }
        self.progress.job_count += 1;
        self.job = Some(job);
    }

    fn add_warnings(&mut self, warnings: &[Redacted]) {
        for warning in warnings {
            if !self.warnings.contains(warning) {
                self.warnings.push(warning.clone());
            }
        }
    }

    fn on_job_ended(&mut self, outcome: JobOutcome) {
        let Some(job) = self.job.take() else { return };
        match outcome {
            JobOutcome::Prepared { state } => {
                self.on_committed(state, false);
                self.set_landing_stage(LandingStage::Prepared);
            }
            JobOutcome::Checked { result } => self.on_checked(result),
            JobOutcome::Rebased { state } => {
                self.changes = Some(state);
                self.set_landing_stage(LandingStage::Rebased);
            }
            JobOutcome::Conflict { state, files, report } => {
                self.changes = Some(state);
                self.progress.conflicted_files.extend(files.iter().cloned());
                self.progress.trouble = Some(Trouble::Conflict { files, report });
                self.send_back(Setback::ToWriter);
            }
            JobOutcome::NothingToLand => self.set_landing_stage(LandingStage::NothingToLand),
            JobOutcome::TargetMoved => {
                self.set_landing_stage(LandingStage::Waiting);
                if let Some(landing) = &mut self.progress.landing {
                    landing.target_move_count += 1;
                }
            }
            JobOutcome::Landed { commit } => self.on_landed(commit),
            JobOutcome::FoundLanded { commit } => {
                self.progress.was_found_landed = true;
                self.on_landed(commit);
            }
            JobOutcome::PullRequestOpened { url } => {
                self.pull_request = Some(url);
                self.progress.pushed = self.changes.as_ref().map(|state| state.commit.clone());
                self.set_landing_stage(LandingStage::PullRequestOpened);
            }
            JobOutcome::CleanedUp { state, is_branch_kept, landed } => {
                self.on_cleaned_up(state, is_branch_kept, landed);
            }
            JobOutcome::Failed(failure) => self.on_job_failed(&job, failure),
            JobOutcome::Stopped => {
                self.progress.is_committed = false;
                self.set_landing_stage(LandingStage::Waiting);
            }
        }
        self.checks.retain(|check| check.result.is_some());
        if self.is_ending() {
            self.progress.landing = None;
        }
    }

    fn on_checked(&mut self, result: CheckResult) {
        let index = self.checks.len().saturating_sub(1);
        let Some(check) = self.checks.last_mut() else { return };
        let trouble = (!result.passed).then_some(Trouble::RedCheck(index));
        check.result = Some(result);
        match check.plan.purpose {
            // The flow itself says what follows a step.
            CheckPurpose::Step { .. } => {}
            CheckPurpose::Run { .. } => self.progress.trouble = trouble,
            CheckPurpose::Landing if trouble.is_some() => {
                self.progress.trouble = trouble;
                self.send_back(Setback::ToWriter);
            }
            CheckPurpose::Landing => {}
        }
    }

    /// The target has moved, even if the human has cancelled the task meanwhile.
    fn on_landed(&mut self, commit: String) {
        self.landed = Some(commit);
        self.landed_on = self.target().map(Into::into);
        self.pending_end = None;
        self.leave_landing_queue();
    }

    fn on_cleaned_up(&mut self, state: Option<BranchState>, is_branch_kept: bool, landed: Option<String>) {
        self.progress.needs_clean_up = false;
        self.progress.has_worktree = false;
        self.progress.has_branch = is_branch_kept;
        if let Some(state) = state.filter(|_| self.landed.is_none()) {
            self.on_committed(state, false);
        }
        self.progress.is_committed = false;
        if let Some(commit) = landed.filter(|_| self.landed.is_none()) {
            self.on_landed(commit);
        }
    }

    fn on_job_failed(&mut self, job: &Job, failure: JobFailure) {
        self.progress.is_committed = false;
        self.leave_landing_queue();
        match job {
            Job::CleanUp => {
                self.progress.needs_clean_up = false;
                self.add_warnings(&[failure.why]);
                return;
            }
            Job::Rebase | Job::OpenPullRequest if !failure.output.is_empty() => {
                self.progress.trouble = Some(Trouble::Refusal { output: failure.output.clone() });
            }
            _ => {}
        }
        self.job_failure = Some(failure);
    }
}
