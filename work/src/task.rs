//! A task and its runs, as `task show --json` gives them.

use agent_room_protocol::{
    Handle, Message, MessageId, Redacted, TaskNumber, Time,
    flows::FlowTurn,
    tasks::{Comment, Outcome, RunEnding, RunId, TaskRequest, TaskState, TaskSummary, Usage},
    text,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub number: TaskNumber,
    pub state: TaskState,
    pub reason: Option<Redacted>,
    pub waits_for: Option<TaskNumber>,
    #[serde(flatten)]
    pub opening: TaskRequest,
    pub created_at: Time,
    pub changed_at: Time,
    /// How long it had been working at `changed_at`.
    pub seconds: f64,
    pub notes: Vec<Comment>,
    pub questions: Vec<Question>,
    pub runs: Vec<Run>,
    /// The tasks that its runs have delegated.
    pub children: Vec<TaskNumber>,
    pub undone_files: usize,
    #[serde(skip)]
    pub(crate) course: Course,
}

/// What only the machines need to know of a task.
#[derive(Clone, Debug, Default)]
pub(crate) struct Course {
    /// The state that it takes once its runs have stopped.
    pub ending: Option<(TaskState, Option<Redacted>)>,
    /// How many runs came before the human's last rerun, and so no longer hold it up.
    pub runs_before_rerun: usize,
    /// Whom that rerun named.
    pub stand_in: Option<Handle>,
    /// How many runs came before its flow last started.
    pub flow_start_run: usize,
    pub sealed: Vec<Message>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    pub run: usize,
    pub text: Redacted,
    pub is_verdict: bool,
    pub answer: Option<Comment>,
    /// It is neither answered, nor overtaken by a rerun or the task's end.
    pub is_open: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Queued,
    /// Its folder's snapshot is being taken.
    Starting,
    Running,
    /// Its processes are being ended, and the second snapshot taken.
    Ending,
    Done,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    #[serde(flatten)]
    pub id: RunId,
    pub agent: Handle,
    pub phase: Phase,
    pub read_only: bool,
    pub turn: Option<FlowTurn>,
    pub headless: bool,
    pub folder: Option<String>,
    pub started_at: Option<Time>,
    pub ended_at: Option<Time>,
    pub ending: Option<RunEnding>,
    /// The ids of the message that it was prompted with, and of its last reply.
    pub brief_id: Option<MessageId>,
    pub result_id: Option<MessageId>,
    /// That reply, or with `is_result_cut` the opening of its attachment.
    pub result: Option<Redacted>,
    pub is_result_cut: bool,
    pub files: Vec<String>,
    pub is_undone: bool,
    #[serde(skip)]
    pub before: Option<String>,
    #[serde(skip)]
    pub after: Option<String>,
    #[serde(skip)]
    pub is_late: bool,
    /// The event that queued it, and then the one that started it.
    #[serde(skip)]
    pub seq: u64,
}

impl Run {
    /// Whether it has a slot.
    pub fn is_live(&self) -> bool {
        !matches!(self.phase, Phase::Queued | Phase::Done)
    }

    pub fn outcome(&self) -> Option<Outcome> {
        self.ending.as_ref().map(|ending| ending.outcome)
    }

    pub fn is_blind(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.is_blind)
    }

    /// `run 2 (@codex, review, round 1) rejected`.
    pub fn headline(&self) -> String {
        let turn = self.turn.as_ref().map(|turn| format!(", {}, round {}", turn.step, turn.round));
        let waiting = if self.phase == Phase::Queued { "is queued" } else { "is working" };
        let fate = self.ending.as_ref().map_or(waiting.into(), ToString::to_string);
        let undone = if self.is_undone { "; its changes were undone" } else { "" };
        format!("run {} (@{}{}) {fate}{undone}", self.id.run, self.agent, turn.unwrap_or_default())
    }
}

impl Task {
    pub fn run(&self, run: usize) -> Option<&Run> {
        self.runs.get(run.checked_sub(1)?)
    }

    pub fn question(&self) -> Option<&Question> {
        self.questions.iter().find(|question| question.is_open)
    }

    /// The last run that answered.
    pub fn last_answer(&self) -> Option<&Run> {
        self.runs.iter().rfind(|run| run.outcome() == Some(Outcome::Answered))
    }

    pub fn spent(&self) -> Usage {
        self.runs.iter().filter_map(|run| Some(run.ending.as_ref()?.spent)).sum()
    }

    /// Whether its runs are to be stopped.
    pub fn is_ending(&self) -> bool {
        self.course.ending.is_some()
    }

    pub fn sealed(&self) -> &[Message] {
        &self.course.sealed
    }

    pub fn line(&self) -> TaskSummary {
        TaskSummary {
            number: self.number,
            state: self.state,
            reason: self.reason.clone(),
            title: text::one_line(text::head(&self.opening.text, 1000), 100),
            agent: self.runs.last().map_or(&self.opening.agent, |run| &run.agent).clone(),
            flow: self.opening.flow.as_ref().map(|plan| plan.flow.name.clone()),
            parent: self.opening.parent.map(|parent| parent.task),
            waits_for: self.waits_for,
            question: self.question().map(|question| question.text.clone()),
            is_verdict: self.question().is_some_and(|question| question.is_verdict),
            changed_at: self.changed_at,
        }
    }
}

/// The snapshots of one folder at the two ends of some runs, between which nobody else changed it.
#[derive(Clone, Debug, PartialEq)]
pub struct SnapshotRange {
    pub folder: String,
    pub before: String,
    pub after: String,
    pub is_late: bool,
}

impl SnapshotRange {
    /// `runs` are in the order in which they started.
    pub fn of<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Vec<Self> {
        let mut stretches: Vec<Self> = Vec::new();
        for run in runs {
            let (Some(folder), Some(before), Some(after)) = (run.folder.clone(), run.before.clone(), run.after.clone())
            else {
                continue;
            };
            match stretches.iter_mut().rfind(|last| last.folder == folder) {
                Some(last) if last.after == before && last.is_late == run.is_late => last.after = after,
                _ => stretches.push(Self { folder, before, after, is_late: run.is_late }),
            }
        }
        stretches
    }
}
