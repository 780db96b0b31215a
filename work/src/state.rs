//! A room's tasks: a fold over its log.

use std::collections::{BTreeMap, BTreeSet};

use agent_room_protocol::{
    Body, Event, Message, MessageId, TaskNumber, Time,
    tasks::{Change, Outcome, RunEnding, RunId, TaskEvent, TaskState},
};

use crate::{Board, Phase, Question, Run, Task, task::Course};

#[derive(Debug, Default)]
pub struct Work {
    tasks: BTreeMap<TaskNumber, Task>,
    unfinished: BTreeSet<TaskNumber>,
    pub board: Board,
}

impl Work {
    pub fn fold(&mut self, event: &Event) {
        match &event.body {
            Body::Task(change) => self.change(change, event.seq, event.created_at),
            Body::Message(message) => self.hear(message),
            Body::Board(pin) => self.board.fold(pin),
            _ => {}
        }
    }

    pub fn task(&self, number: TaskNumber) -> Option<&Task> {
        self.tasks.get(&number)
    }

    pub fn run(&self, id: RunId) -> Option<&Run> {
        self.task(id.task)?.run(id.run)
    }

    /// Oldest first, as is `unfinished`.
    pub fn tasks(&self) -> impl DoubleEndedIterator<Item = &Task> {
        self.tasks.values()
    }

    pub fn unfinished(&self) -> impl DoubleEndedIterator<Item = &Task> + Clone {
        self.unfinished.iter().filter_map(|number| self.task(*number))
    }

    pub fn live_runs(&self) -> impl Iterator<Item = &Run> + Clone {
        self.unfinished().flat_map(|task| &task.runs).filter(|run| run.is_live())
    }

    /// Whether anything goes on, or will without the human.
    pub fn is_busy(&self) -> bool {
        self.unfinished().any(|task| task.state.is_moving()) || self.live_runs().next().is_some()
    }

    /// The run that `message_id` is the brief of.
    pub fn briefed_by(&self, message_id: &MessageId) -> Option<&Run> {
        self.unfinished().flat_map(|task| &task.runs).find(|run| run.brief_id.as_deref() == Some(message_id))
    }

    /// `task`, its parent, and so on up to the human's own.
    pub(crate) fn ancestry<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a Task> {
        // A parent is always older, which also keeps an edited log from making a ring.
        std::iter::successors(Some(task), |task| {
            self.task(task.opening.parent?.task).filter(|parent| parent.number < task.number)
        })
    }

    pub(crate) fn children<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a Task> + Clone {
        task.children.iter().filter(|child| **child > task.number).filter_map(|child| self.task(*child))
    }

    /// The runs of `task` and of all that it has delegated, in the order in which they started.
    pub fn family_runs<'a>(&'a self, task: &'a Task) -> Vec<&'a Run> {
        let mut runs: Vec<&Run> =
            task.runs.iter().chain(self.children(task).flat_map(|child| self.family_runs(child))).collect();
        runs.sort_by_key(|run| run.seq);
        runs
    }

    fn run_mut(&mut self, id: RunId) -> Option<&mut Run> {
        self.tasks.get_mut(&id.task)?.runs.get_mut(id.run.checked_sub(1)?)
    }

    /// Only a run that still holds its task has a say in the result.
    fn hear(&mut self, message: &Message) {
        let run = message.run.filter(|_| !message.is_notice()).and_then(|id| self.run_mut(id));
        if let Some(run) = run.filter(|run| run.phase == Phase::Running) {
            (run.result, run.result_id) = (Some(message.content.clone()), Some(message.id.clone()));
            run.is_result_cut = message.attachment.is_some();
        }
    }

    fn change(&mut self, TaskEvent { number, change }: &TaskEvent, seq: u64, at: Time) {
        match change {
            Change::Opened(opening) => {
                let parent = opening.parent.and_then(|parent| self.tasks.get_mut(&parent.task));
                parent.into_iter().for_each(|parent| parent.children.push(*number));
                let task = Task {
                    number: *number,
                    state: TaskState::Queued,
                    reason: None,
                    waits_for: None,
                    opening: opening.clone(),
                    created_at: at,
                    changed_at: at,
                    seconds: 0.0,
                    notes: Vec::new(),
                    questions: Vec::new(),
                    runs: Vec::new(),
                    children: Vec::new(),
                    undone_files: 0,
                    course: Course::default(),
                };
                self.tasks.insert(*number, task);
            }
            Change::Started { run, .. }
            | Change::Briefed { run, .. }
            | Change::Ended { run, .. }
            | Change::Captured { run, .. } => {
                self.run_mut(RunId { task: *number, run: *run }).into_iter().for_each(|run| run.fold(change, seq, at));
            }
            Change::Undone { runs, .. } => {
                runs.iter().for_each(|id| self.run_mut(*id).into_iter().for_each(|run| run.is_undone = true));
            }
            Change::Sealed { message } => self.hear(message),
            _ => {}
        }
        let Some(task) = self.tasks.get_mut(number) else { return };
        task.fold(change, seq, at);
        match task.state.is_final() {
            true => self.unfinished.remove(number),
            false => self.unfinished.insert(*number),
        };
    }
}

impl Task {
    fn fold(&mut self, change: &Change, seq: u64, at: Time) {
        match change.clone() {
            Change::Undone { files, .. } => self.undone_files += files,
            Change::Noted(note) => self.notes.push(note),
            Change::Asked { run, text, is_verdict, .. } => {
                self.questions.push(Question { run, text, is_verdict, answer: None, is_open: true });
            }
            Change::Answered(answer) => {
                if let Some(question) = self.questions.iter_mut().find(|question| question.is_open) {
                    (question.answer, question.is_open) = (Some(answer), false);
                }
            }
            Change::Denied { run, text, answer } => {
                self.questions.push(Question { run, text, is_verdict: false, answer: Some(answer), is_open: false });
            }
            Change::Rerun { agent, afresh } => {
                self.questions.iter_mut().for_each(|question| question.is_open = false);
                for stranded in self.runs.iter_mut().filter(|run| run.phase == Phase::Queued) {
                    (stranded.phase, stranded.ending) = (Phase::Done, Some(RunEnding::of(Outcome::Cancelled)));
                }
                (self.course.runs_before_rerun, self.course.stand_in) = (self.runs.len(), agent);
                self.course.flow_start_run = if afresh { self.runs.len() } else { self.course.flow_start_run };
                if self.state.is_final() {
                    (self.state, self.reason, self.changed_at) = (TaskState::Queued, None, at);
                }
            }
            Change::Ending { state, reason } => {
                self.questions.iter_mut().for_each(|question| question.is_open = false);
                self.course.ending = Some((state, reason));
            }
            Change::Queued { agent, read_only, turn } => self.runs.push(Run {
                id: RunId { task: self.number, run: self.runs.len() + 1 },
                agent,
                phase: Phase::Queued,
                read_only,
                turn,
                headless: false,
                folder: None,
                started_at: None,
                ended_at: None,
                ending: None,
                brief_id: None,
                result_id: None,
                result: None,
                is_result_cut: false,
                files: Vec::new(),
                is_undone: false,
                before: None,
                after: None,
                is_late: false,
                seq,
            }),
            Change::Sealed { message } => self.course.sealed.push(*message),
            Change::Revealed => self.course.sealed.clear(),
            Change::State { state, reason, waits_for, seconds } => {
                (self.state, self.reason, self.waits_for) = (state, reason, waits_for);
                (self.seconds, self.changed_at) = (seconds, at);
                self.course.ending.take_if(|_| state.is_final());
            }
            _ => {}
        }
    }
}

impl Run {
    fn fold(&mut self, change: &Change, seq: u64, at: Time) {
        match change.clone() {
            Change::Started { folder, headless, .. } => {
                (self.phase, self.started_at, self.seq) = (Phase::Starting, Some(at), seq);
                (self.folder, self.headless) = (folder, headless);
            }
            Change::Briefed { message_id, before, .. } => {
                (self.phase, self.brief_id, self.before) = (Phase::Running, Some(message_id), before);
            }
            Change::Ended { ending, .. } => {
                self.phase = if self.phase == Phase::Running { Phase::Ending } else { Phase::Done };
                (self.ending, self.ended_at) = (Some(ending), Some(at));
            }
            Change::Captured { after, files, is_late, .. } => {
                (self.phase, self.after, self.files, self.is_late) = (Phase::Done, after, files, is_late);
            }
            _ => {}
        }
    }
}
