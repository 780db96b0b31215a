//! The state of a room's tasks and its board, built up from the log.

use std::collections::{BTreeMap, BTreeSet};

use agent_room_protocol::{
    Body, Delivery, DeliveryState, Event, Handle, Message, MessageId, RunId, TaskNumber, Time,
    tasks::{Change, TaskEvent, TaskRequest, TaskState},
};

use crate::{
    board::Board,
    known_limit::KnownLimit,
    run::Run,
    task::{Note, Task},
};

#[derive(Debug, Default)]
pub struct Work {
    tasks: BTreeMap<TaskNumber, Task>,
    /// An index of the tasks that are not in a final state, so that deciding does not slow down as a room grows old.
    unfinished: BTreeSet<TaskNumber>,
    pub(crate) usage_limits: BTreeMap<Handle, KnownLimit>,
    pub board: Board,
}

impl Work {
    pub fn task(&self, number: TaskNumber) -> Option<&Task> {
        self.tasks.get(&number)
    }

    pub fn run(&self, id: RunId) -> Option<&Run> {
        self.task(id.task)?.run(id.run)
    }

    /// All tasks, oldest first.
    pub fn tasks(&self) -> impl DoubleEndedIterator<Item = &Task> {
        self.tasks.values()
    }

    /// The tasks that are not in a final state, oldest first.
    pub fn unfinished(&self) -> impl DoubleEndedIterator<Item = &Task> + Clone {
        self.unfinished.iter().filter_map(|number| self.task(*number))
    }

    /// The runs that have started and are not done.
    pub fn live_runs(&self) -> impl Iterator<Item = &Run> + Clone {
        self.unfinished().flat_map(|task| &task.runs).filter(|run| run.is_live())
    }

    /// The tasks for which the room is doing a job.
    pub fn with_jobs(&self) -> impl Iterator<Item = &Task> {
        self.unfinished().filter(|task| task.job.is_some())
    }

    /// The ports of the tasks that may still have a worktree.
    pub fn ports_in_use(&self) -> Vec<u16> {
        let unclosed = self.tasks().filter(|task| task.state != TaskState::Closed);
        unclosed.filter_map(|task| Some(task.request.worktree.as_ref()?.port)).collect()
    }

    /// Whether any work is going on, or will go on without the human.
    pub fn is_busy(&self) -> bool {
        self.unfinished().any(|task| task.state.is_moving()) || self.live_runs().next().is_some()
    }

    /// The run of an unfinished task that was prompted with that message.
    pub fn run_with_brief(&self, message_id: &MessageId) -> Option<&Run> {
        self.unfinished().flat_map(|task| &task.runs).find(|run| run.brief_id.as_ref() == Some(message_id))
    }

    /// The key of the request with which the human opened a task, or the task that it is a part of.
    pub fn client_key_of(&self, number: TaskNumber) -> Option<String> {
        self.root(self.task(number)?).request.client_key.clone()
    }

    /// The variables that a task's runs and commands have: the number of the task that the human opened, and its port.
    pub fn variables_of(&self, number: TaskNumber) -> Vec<(&'static str, String)> {
        let Some(root) = self.task(number).map(|task| self.root(task)) else { return Vec::new() };
        let port = root.request.worktree.as_ref().map(|worktree| ("AGENT_ROOM_TASK_PORT", worktree.port.to_string()));
        [("AGENT_ROOM_TASK", root.number.to_string())].into_iter().chain(port).collect()
    }

    pub fn keys_of_unclosed_tasks(&self) -> Vec<String> {
        let unclosed = self.tasks().filter(|task| task.state != TaskState::Closed);
        unclosed.filter_map(|task| task.request.client_key.clone()).collect()
    }

    /// The tasks that the human has closed before `time`, with all that those have delegated.
    pub fn closed_before(&self, time: Time) -> BTreeSet<TaskNumber> {
        let mut closed = BTreeSet::new();
        for task in self.tasks() {
            let root = self.root(task);
            if root.state == TaskState::Closed && task.state.is_final() && root.changed_at.max(task.changed_at) < time {
                closed.insert(task.number);
            }
        }
        closed
    }

    /// The task that the human opened, of which `task` is a part.
    pub fn root<'a>(&'a self, task: &'a Task) -> &'a Task {
        self.ancestors(task).last().unwrap_or(task)
    }

    /// The task that delegated `task`.
    pub(crate) fn parent(&self, task: &Task) -> Option<&Task> {
        // A parent is always older than its child. Insisting on that keeps an edited log from making a cycle.
        self.task(task.request.parent?.task).filter(|parent| parent.number < task.number)
    }

    /// The parent of `task`, the parent's parent, and so on up to the task that the human opened.
    pub(crate) fn ancestors(&self, task: &Task) -> impl Iterator<Item = &Task> {
        std::iter::successors(self.parent(task), |task| self.parent(task))
    }

    /// The tasks that `task` has delegated, oldest first.
    pub(crate) fn children<'a>(&'a self, task: &'a Task) -> impl DoubleEndedIterator<Item = &'a Task> {
        task.children.iter().filter(|child| **child > task.number).filter_map(|child| self.task(*child))
    }

    pub(crate) fn has_unfinished_child(&self, task: &Task) -> bool {
        self.children(task).any(|child| !child.state.is_final())
    }

    /// The runs of `task` and of all that it has delegated, in the order in which they started.
    pub fn family_runs<'a>(&'a self, task: &'a Task) -> Vec<&'a Run> {
        let mut runs: Vec<&Run> = task.runs.iter().collect();
        for child in self.children(task) {
            runs.extend(self.family_runs(child));
        }
        runs.sort_by_key(|run| run.seq);
        runs
    }
}

impl Work {
    /// Applies the next event of the log.
    pub fn fold(&mut self, event: &Event) {
        match &event.body {
            Body::Task(task_event) => self.fold_task_event(task_event, event.seq, event.created_at),
            Body::Message(message) if message.steered_task.is_some() => self.on_correction(message),
            Body::Message(message) => self.on_message(message),
            Body::Delivery(receipt) => self.on_receipt(receipt),
            Body::Board(entry) => self.board.fold(entry),
            _ => {}
        }
    }

    fn fold_task_event(&mut self, event: &TaskEvent, seq: u64, at: Time) {
        self.fold_usage_limits(event, seq, at);
        // These changes can reach beyond the one task.
        match &event.change {
            Change::Opened(request) => self.on_opened(event.number, request, at),
            Change::Undone { runs, .. } => self.set_undone(runs, true),
            Change::Redone { runs, .. } => self.set_undone(runs, false),
            Change::Sealed { message } => self.on_message(message),
            Change::Started { run, .. } => self.on_run_started(RunId { task: event.number, run: *run }),
            Change::Committed { run, state } => {
                if let Some(root) = self.root_mut(event.number) {
                    root.on_committed(state.clone(), run.is_some());
                }
            }
            _ => {}
        }
        let Some(task) = self.tasks.get_mut(&event.number) else { return };
        task.fold_progress(&event.change, seq);
        task.fold(event.change.clone(), seq, at);
        if task.state.is_final() {
            self.unfinished.remove(&event.number);
        } else {
            self.unfinished.insert(event.number);
        }
    }

    /// A correction is a note too, so that later runs and reviewers know of it.
    fn on_correction(&mut self, message: &Message) {
        let Some(task) = message.steered_task.and_then(|number| self.tasks.get_mut(&number)) else { return };
        task.notes.push(Note {
            text: message.content.clone(),
            by: message.sender_name.clone(),
            first_run: None,
            message_id: Some(message.id.clone()),
        });
    }

    /// A correction that its run never takes stays an unread note, and so is not forgotten.
    fn on_receipt(&mut self, receipt: &Delivery) {
        let Some(run) = receipt.steered_run.filter(|_| receipt.state == DeliveryState::Delivered) else { return };
        let Some(task) = self.tasks.get_mut(&run.task) else { return };
        for note in task.notes.iter_mut().filter(|note| note.message_id.as_ref() == Some(&receipt.message_id)) {
            note.first_run.get_or_insert(run.run);
        }
    }

    fn on_opened(&mut self, number: TaskNumber, request: &TaskRequest, at: Time) {
        let mut task = Task::opened(number, request.clone(), at);
        if let Some(parent_run) = request.parent
            && let Some(parent) = self.tasks.get_mut(&parent_run.task)
        {
            parent.children.push(number);
            if parent.branch.is_some() {
                task.branch.clone_from(&parent.branch);
                task.folder.clone_from(&parent.folder);
            }
        }
        self.tasks.insert(number, task);
    }

    /// All the runs of a request share the branch of the task that the human opened.
    fn on_run_started(&mut self, id: RunId) {
        let Some(root) = self.root_mut(id.task) else { return };
        root.progress.is_committed = false;
        let commit = root.changes.as_ref().map(|state| state.commit.clone());
        if let Some(run) = self.run_mut(id) {
            run.commit_before = commit;
        }
    }

    fn root_mut(&mut self, number: TaskNumber) -> Option<&mut Task> {
        let root = self.root(self.task(number)?).number;
        self.tasks.get_mut(&root)
    }

    fn set_undone(&mut self, runs: &[RunId], is_undone: bool) {
        for id in runs {
            if let Some(run) = self.run_mut(*id) {
                run.is_undone = is_undone;
            }
        }
    }

    /// A run's brief also names the run, but it is a notice from the room and no reply.
    fn on_message(&mut self, message: &Message) {
        if let Some(id) = message.run
            && !message.is_notice()
            && let Some(run) = self.run_mut(id)
        {
            run.on_reply(message);
        }
    }

    fn run_mut(&mut self, id: RunId) -> Option<&mut Run> {
        self.tasks.get_mut(&id.task)?.run_mut(id.run)
    }
}
