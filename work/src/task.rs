//! A task: a request, with its runs, notes and questions.

use std::time::Duration;

use agent_room_protocol::{
    Handle, Message, MessageId, Redacted, RunId, TaskNumber, Time, Usage,
    flows::Step,
    tasks::{
        BranchState, Change, CheckPurpose, CheckState, Comment, Job, JobFailure, Outcome, TaskRequest, TaskState,
        TaskSummary,
    },
    text,
};
use serde::{Deserialize, Serialize};

use crate::{
    check::Check,
    progress::{Landing, Progress},
    room_view::RoomView,
    run::Run,
};

/// The serialised fields are public: `task show --json` prints them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub number: TaskNumber,
    pub state: TaskState,
    /// Why the task is in that state.
    pub reason: Option<Redacted>,
    /// The delegated task that needs the human, if this task needs them only because of it.
    pub waits_for: Option<TaskNumber>,
    /// A queued task cannot go on before this time, because of a usage limit.
    #[serde(default)]
    pub held_until: Option<Time>,
    #[serde(flatten)]
    pub request: TaskRequest,
    pub created_at: Time,
    /// When the state last changed.
    pub changed_at: Time,
    /// How long the task had been working at `changed_at`.
    pub seconds: f64,
    pub notes: Vec<Note>,
    pub questions: Vec<Question>,
    pub runs: Vec<Run>,
    /// The last run that answered. Its answer is the task's result.
    #[serde(default)]
    pub result_run: Option<usize>,
    /// Where that answer is a review, the run whose answer says what was done.
    #[serde(default)]
    pub work_run: Option<usize>,
    /// The tasks that this task's runs have delegated.
    pub children: Vec<TaskNumber>,
    pub undone_files: usize,
    /// The task's own branch, or that of the task which delegated it.
    #[serde(default)]
    pub branch: Option<String>,
    /// The task's worktree, or else the folder of its latest run.
    #[serde(default)]
    pub folder: Option<String>,
    /// What is on the task's own branch.
    #[serde(default)]
    pub changes: Option<BranchState>,
    #[serde(default)]
    pub checks: Vec<Check>,
    /// The commit with which the task has landed, and the branch that has it.
    #[serde(default)]
    pub landed: Option<String>,
    #[serde(default)]
    pub landed_on: Option<String>,
    #[serde(default)]
    pub pull_request: Option<String>,
    /// Whether `land` would land it now.
    #[serde(default)]
    pub can_land: bool,
    /// Why its set-up or its landing has stopped.
    #[serde(default)]
    pub job_failure: Option<JobFailure>,
    /// What its jobs have found that the human would not expect.
    #[serde(default)]
    pub warnings: Vec<Redacted>,
    /// The job that the room is doing for it.
    #[serde(skip)]
    pub job: Option<Job>,
    #[serde(skip)]
    pub progress: Progress,
    /// The state that the task takes once its runs have stopped.
    #[serde(skip)]
    pub(crate) pending_end: Option<PendingEnd>,
    #[serde(skip)]
    pub(crate) last_rerun: Rerun,
    /// How many runs came before the flow last started from its first step.
    #[serde(skip)]
    runs_before_flow_start: usize,
    #[serde(skip)]
    sealed: Vec<Message>,
}

#[derive(Clone, Debug)]
pub(crate) struct PendingEnd {
    pub state: TaskState,
    pub reason: Option<Redacted>,
}

/// A rerun that the human asked for. The default stands for a task that has had none.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rerun {
    /// How many runs the task had by then. A failure of one of those does not hold the task up.
    pub earlier_runs: usize,
    /// The agent that the human named to take over.
    pub agent: Option<Handle>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Note {
    pub text: Redacted,
    pub by: String,
    /// The first run that was prompted with the note. With none, the note is unread.
    #[serde(default)]
    pub first_run: Option<usize>,
    /// For a note that was also sent into a running turn: the message that it was sent as.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message_id: Option<MessageId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Question {
    /// The number of the run that the question comes from.
    pub run: usize,
    pub text: Redacted,
    /// It is the room that asks, because it could not read that run's verdict.
    pub is_verdict: bool,
    pub answer: Option<Comment>,
    /// The question is neither answered, nor overtaken by a rerun or by the task's end.
    pub is_open: bool,
}

impl Task {
    /// The run with that number. Runs are numbered from 1.
    pub fn run(&self, number: usize) -> Option<&Run> {
        self.runs.get(number.checked_sub(1)?)
    }

    pub(crate) fn run_mut(&mut self, number: usize) -> Option<&mut Run> {
        self.runs.get_mut(number.checked_sub(1)?)
    }

    /// The oldest open question, which is the one that an answer goes to.
    pub fn open_question(&self) -> Option<&Question> {
        self.questions.iter().find(|question| question.is_open)
    }

    pub(crate) fn questions_from(&self, run: usize) -> impl Iterator<Item = &Question> {
        self.questions.iter().filter(move |question| question.run == run)
    }

    /// The last run that answered.
    pub fn last_answer(&self) -> Option<&Run> {
        self.run(self.result_run?)
    }

    /// Whether a later run has taken the place of `run`, so that its answer is not the last word.
    pub fn has_run_since(&self, run: &Run) -> bool {
        self.runs.len() > run.id.run
    }

    /// Whether the task's work was cut off by a usage limit, and no run has carried on yet.
    pub(crate) fn is_cut_off_by_usage_limit(&self) -> bool {
        self.runs.iter().rfind(|run| run.was_prompted()).is_some_and(Run::has_hit_usage_limit)
    }

    pub(crate) fn count_unread_notes(&self) -> usize {
        self.notes.iter().filter(|note| note.first_run.is_none()).count()
    }

    /// The step of the flow that `run` is for.
    pub(crate) fn step_of(&self, run: &Run) -> Option<&Step> {
        let name = &run.turn.as_ref()?.step;
        self.request.flow.as_ref()?.flow.steps.iter().find(|step| step.name == *name)
    }

    /// The roles of the task's flow that `agent` was given at the start, or has taken over since.
    pub fn roles_of(&self, agent: &Handle) -> Vec<&str> {
        let Some(plan) = &self.request.flow else { return Vec::new() };
        let own_runs = self.runs.iter().filter(|run| run.agent == *agent);
        let played: Vec<&String> = own_runs.filter_map(|run| self.step_of(run)).map(|step| &step.role).collect();
        let mut roles: Vec<&String> = plan.flow.roles.iter().collect();
        roles.retain(|role| played.contains(role) || plan.cast.get(*role).is_some_and(|cast| cast.contains(agent)));
        roles.into_iter().map(String::as_str).collect()
    }

    pub(crate) fn is_at_gate(&self, run: &Run) -> bool {
        self.step_of(run).is_some_and(|step| step.gate.is_some())
    }

    /// What the task's own runs have used, not counting those that are still going.
    pub fn spent(&self) -> Usage {
        self.runs.iter().filter_map(|run| run.ending.as_ref()).map(|ending| ending.spent).sum()
    }

    /// How long the task has been in the state `working`, in all.
    pub(crate) fn time_worked(&self, room: &RoomView) -> Duration {
        let recorded = Duration::try_from_secs_f64(self.seconds).unwrap_or_default();
        if self.state != TaskState::Working {
            return recorded;
        }
        let since = self.changed_at.max(room.opened_at);
        let asleep = room.sleeps.iter().map(|sleep| sleep.end.since(sleep.start.max(since))).sum();
        recorded + room.now.since(since).saturating_sub(asleep)
    }

    /// Whether the task's runs are to be stopped.
    pub fn is_ending(&self) -> bool {
        self.pending_end.is_some()
    }

    /// The messages of blind runs, which the room keeps back until they are revealed.
    pub fn sealed_messages(&self) -> &[Message] {
        &self.sealed
    }

    /// The runs since the flow last started from its first step.
    pub(crate) fn flow_runs(&self) -> &[Run] {
        &self.runs[self.runs_before_flow_start..]
    }

    pub(crate) fn runs_since_rerun(&self) -> &[Run] {
        &self.runs[self.last_rerun.earlier_runs..]
    }

    /// Whether the human has asked for a rerun since `run` was queued.
    pub(crate) fn was_rerun_after(&self, run: &Run) -> bool {
        run.id.run <= self.last_rerun.earlier_runs
    }

    /// Whether no run has been queued since the task was opened or last rerun.
    pub(crate) fn awaits_first_run(&self) -> bool {
        self.runs.len() == self.last_rerun.earlier_runs
    }

    /// The branch that the task is to land on.
    pub fn target(&self) -> Option<&str> {
        let ordered = self.progress.landing.as_ref().and_then(|landing| landing.order.onto.as_deref());
        ordered.or(self.request.worktree.as_ref()?.target.as_deref())
    }

    /// Whether the task is in the landing queue.
    pub fn is_landing(&self) -> bool {
        self.progress.landing.as_ref().is_some_and(|landing| landing.place.is_some())
    }

    /// The latest run of the task's check, unless the files may have changed since.
    pub fn current_check(&self) -> Option<&Check> {
        let check = self.checks.iter().rfind(|check| Some(&check.plan.command) == self.request.check.as_ref())?;
        let last_writer = self.runs.iter().rfind(|run| !run.read_only && run.started_at.is_some());
        let is_current = match &self.changes {
            Some(state) => check.tree.as_ref() == Some(&state.tree) && !last_writer.is_some_and(Run::is_live),
            None => last_writer
                .is_some_and(|run| !run.is_undone && check.plan.purpose == CheckPurpose::Run { run: run.id.run }),
        };
        is_current.then_some(check)
    }

    fn check_state(&self) -> Option<CheckState> {
        self.request.check.as_ref()?;
        Some(match self.current_check() {
            Some(check) if check.has_passed() => CheckState::Passed,
            Some(check) if check.has_failed() => CheckState::Failed,
            Some(_) => CheckState::Running,
            None => CheckState::Pending,
        })
    }

    /// The task as a list shows it.
    pub fn summary(&self) -> TaskSummary {
        let question = self.open_question();
        TaskSummary {
            number: self.number,
            state: self.state,
            reason: self.reason.clone(),
            title: text::one_line(text::head(&self.request.text, 1000), 100),
            agent: self.runs.last().map_or(&self.request.agent, |run| &run.agent).clone(),
            flow: self.request.flow.as_ref().map(|plan| plan.flow.name.clone()),
            parent: self.request.parent.map(|parent| parent.task),
            waits_for: self.waits_for,
            held_until: self.held_until,
            question: question.map(|question| question.text.clone()),
            is_verdict: question.is_some_and(|question| question.is_verdict),
            changed_at: self.changed_at,
            branch: self.branch.clone(),
            check: self.check_state(),
            size: self.changes.as_ref().map(|state| state.size),
            landed: self.landed.clone(),
            pull_request: self.pull_request.clone(),
            can_land: self.can_land,
            attempts: self.request.attempts.clone(),
            seconds: self.seconds,
            spent: self.spent(),
            step: None,
        }
    }
}

/// How the log's events change a task.
impl Task {
    pub(crate) fn opened(number: TaskNumber, request: TaskRequest, at: Time) -> Self {
        Self {
            number,
            state: TaskState::Queued,
            reason: None,
            waits_for: None,
            held_until: None,
            branch: request.worktree.as_ref().map(|worktree| worktree.branch.clone()),
            folder: request.worktree.as_ref().map(|worktree| worktree.folder.clone()),
            progress: Progress { landing: request.land.then(Landing::default), ..Progress::default() },
            request,
            created_at: at,
            changed_at: at,
            seconds: 0.0,
            notes: Vec::new(),
            questions: Vec::new(),
            runs: Vec::new(),
            result_run: None,
            work_run: None,
            children: Vec::new(),
            undone_files: 0,
            changes: None,
            checks: Vec::new(),
            landed: None,
            landed_on: None,
            pull_request: None,
            can_land: false,
            job_failure: None,
            warnings: Vec::new(),
            job: None,
            pending_end: None,
            last_rerun: Rerun::default(),
            runs_before_flow_start: 0,
            sealed: Vec::new(),
        }
    }

    /// `seq` and `at` are the number and the time of the event. A change to a run that does not exist is ignored.
    pub(crate) fn fold(&mut self, change: Change, seq: u64, at: Time) {
        match change {
            Change::Noted(Comment { text, by }) => {
                self.notes.push(Note { text, by, first_run: None, message_id: None })
            }
            Change::Asked { run, text, is_verdict, .. } => {
                self.questions.push(Question { run, text, is_verdict, answer: None, is_open: true });
            }
            Change::Answered(answer) => self.on_answered(answer),
            Change::Denied { run, text, answer } => {
                self.questions.push(Question { run, text, is_verdict: false, answer: Some(answer), is_open: false });
            }
            Change::Rerun { agent, afresh } => self.on_rerun(agent, afresh, at),
            Change::Ending { state, reason } => {
                self.close_questions();
                self.pending_end = Some(PendingEnd { state, reason });
                self.reopen(at);
            }
            Change::Queued { agent, read_only, turn } => {
                let id = RunId { task: self.number, run: self.runs.len() + 1 };
                self.runs.push(Run::queued(id, agent, read_only, turn, seq));
            }
            Change::HandedOver { run, to, .. } => {
                let Some(run) = self.run_mut(run) else { return };
                run.on_handed_over(to);
            }
            Change::Started { run, folder, headless, permissions, sandboxed } => {
                if self.branch.is_none() {
                    self.folder.clone_from(&folder);
                }
                let Some(run) = self.run_mut(run) else { return };
                run.on_started(folder, headless, seq, at);
                run.permissions = permissions;
                run.sandboxed = sandboxed;
            }
            Change::Briefed { run: number, message_id, before, diff_gaps } => {
                let Some(run) = self.run_mut(number) else { return };
                run.on_briefed(message_id, before, diff_gaps);
                for note in &mut self.notes {
                    note.first_run.get_or_insert(number);
                }
            }
            Change::Judged { run, verdict, findings, .. } => {
                let Some(run) = self.run_mut(run) else { return };
                run.on_judged(verdict, findings);
            }
            Change::Read { run, reading } => {
                let Some(run) = self.run_mut(run) else { return };
                run.readings.push(reading);
            }
            Change::Ended { run, ending } => {
                let Some(run) = self.run_mut(run) else { return };
                run.on_ended(ending, at);
                self.update_result();
            }
            Change::Captured { run, after, files, is_late, unseen } => {
                let Some(run) = self.run_mut(run) else { return };
                run.on_captured(after, files, is_late);
                run.unseen = unseen;
            }
            Change::Warned { run, warning } => {
                let Some(run) = self.run_mut(run) else { return };
                if !run.warnings.contains(&warning) {
                    run.warnings.push(warning);
                }
            }
            Change::ChangedWhileReadOnly { run, files } => {
                let Some(run) = self.run_mut(run) else { return };
                run.changed_while_read_only = files;
            }
            Change::Uncaptured { run, why } => {
                let Some(run) = self.run_mut(run) else { return };
                run.snapshot_error = Some(why);
            }
            Change::Sealed { message } => self.sealed.push(*message),
            Change::Revealed => self.sealed.clear(),
            Change::Undone { files, .. } => self.undone_files += files,
            Change::Redone { files, .. } => self.undone_files = self.undone_files.saturating_sub(files),
            Change::State { state, reason, waits_for, held_until, seconds } => {
                self.state = state;
                self.reason = reason;
                self.waits_for = waits_for;
                self.held_until = held_until;
                self.seconds = seconds;
                self.changed_at = at;
                if state.is_final() {
                    self.pending_end = None;
                }
            }
            Change::LandingOrdered(_) => self.reopen(at),
            Change::Opened(_)
            | Change::JobStarted(_)
            | Change::JobEnded { .. }
            | Change::Committed { .. }
            | Change::LandingQueued
            | Change::ReviewAgain
            | Change::Unknown => {}
        }
        let has_changes = self.changes.as_ref().is_some_and(|state| state.size.files > 0);
        self.can_land = has_changes && self.progress.has_passed && self.landed.is_none() && !self.state.is_moving();
    }

    fn update_result(&mut self) {
        let mut answers = self.runs.iter().rev().filter(|run| run.outcome() == Some(Outcome::Answered));
        let result = answers.next();
        let is_review = result.is_some_and(|run| self.is_at_gate(run));
        let work = answers.find(|run| is_review && !self.is_at_gate(run));
        self.work_run = work.map(|run| run.id.run);
        self.result_run = result.map(|run| run.id.run);
    }

    fn on_answered(&mut self, answer: Comment) {
        if let Some(question) = self.questions.iter_mut().find(|question| question.is_open) {
            question.answer = Some(answer);
            question.is_open = false;
        }
    }

    fn on_rerun(&mut self, agent: Option<Handle>, restarts_flow: bool, at: Time) {
        self.close_questions();
        for run in &mut self.runs {
            run.on_rerun();
        }
        self.last_rerun = Rerun { earlier_runs: self.runs.len(), agent };
        if restarts_flow {
            self.runs_before_flow_start = self.runs.len();
        }
        self.reopen(at);
    }

    /// A task that had ended has more to do.
    fn reopen(&mut self, at: Time) {
        if self.state.is_final() {
            self.state = TaskState::Queued;
            self.reason = None;
            self.changed_at = at;
        }
    }

    fn close_questions(&mut self) {
        for question in &mut self.questions {
            question.is_open = false;
        }
    }
}
