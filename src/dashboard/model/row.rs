//! The rows of the list: which there are for a room, and in which group each stands.

use std::rc::Rc;

use agent_room_protocol::{
    Handle, RoomKey, TaskNumber,
    api::Member,
    needs::Need,
    tasks::{TaskState, TaskSummary},
};

use crate::room_snapshot::RoomSnapshot;

/// In the order of the list. The groups that can grow long come after the agents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    NeedsYou,
    Agents,
    Working,
    Ready,
    Failed,
    Queued,
    Projects,
}

#[derive(Clone)]
pub enum Item {
    Task(Box<TaskSummary>),
    Agent(Handle),
    Project,
}

/// A task or an agent has a row for each of its needs.
#[derive(Clone)]
pub struct Row {
    pub room: Rc<RoomSnapshot>,
    pub group: Group,
    pub item: Item,
    pub need: Option<Need>,
}

/// What a row is about. It stays the same while the row moves between groups.
#[derive(Clone, Debug, PartialEq)]
pub struct Subject {
    room: RoomKey,
    task: Option<TaskNumber>,
    agent: Option<Handle>,
}

impl Row {
    pub fn task(&self) -> Option<&TaskSummary> {
        if let Item::Task(task) = &self.item { Some(task) } else { None }
    }

    pub fn handle(&self) -> Option<&Handle> {
        match (&self.need, &self.item) {
            (Some(need), _) => Some(&need.agent),
            (None, Item::Task(task)) => Some(&task.agent),
            (None, Item::Agent(handle)) => Some(handle),
            (None, Item::Project) => None,
        }
    }

    pub fn member(&self) -> Option<&Member> {
        self.room.agent(self.handle()?)
    }

    pub fn need_id(&self) -> Option<&str> {
        Some(&self.need.as_ref()?.id)
    }

    pub fn subject(&self) -> Subject {
        let task = self.task().map(|task| task.number);
        Subject { room: self.room.key.clone(), task, agent: self.handle().filter(|_| task.is_none()).cloned() }
    }

    /// Whether each of the words, which are in lower case, is somewhere in the row.
    pub fn matches(&self, words: &[&str]) -> bool {
        let mut text = self.room.name.clone();
        text.extend(self.handle().map(|handle| format!(" @{handle}")));
        text.extend(self.task().map(|task| format!(" #{} {} {}", task.number, task.state, task.title)));
        text.extend(self.need.as_ref().map(|need| format!(" {}", need.description)));
        let text = text.to_lowercase();
        words.iter().all(|word| text.contains(word))
    }
}

/// Needs come in the server's order. Of the tasks that have ended, the newest comes first.
pub fn rows_of(room: &Rc<RoomSnapshot>) -> Vec<Row> {
    let mut rows = Vec::new();
    if !room.problems.is_empty() {
        rows.push(row(room, Group::NeedsYou, Item::Project));
    }
    for need in &room.needs {
        let task = need.task.and_then(|number| room.tasks.iter().find(|task| task.number == number));
        let item = task.map_or_else(|| Item::Agent(need.agent.clone()), task_item);
        rows.push(Row { need: Some(need.clone()), ..row(room, Group::NeedsYou, item) });
    }
    for member in &room.agents {
        rows.push(row(room, Group::Agents, Item::Agent(member.participant.identifier.clone())));
    }
    let unfinished = room.listed_tasks().filter(|task| !task.state.is_final());
    let ended = room.listed_tasks().rev().filter(|task| task.state.is_final());
    for task in unfinished.chain(ended) {
        if !room.needs.iter().any(|need| need.task == Some(task.number)) {
            rows.push(row(room, group_of(task, room), task_item(task)));
        }
    }
    rows.push(row(room, Group::Projects, Item::Project));
    rows
}

fn row(room: &Rc<RoomSnapshot>, group: Group, item: Item) -> Row {
    Row { room: Rc::clone(room), group, item, need: None }
}

fn task_item(task: &TaskSummary) -> Item {
    Item::Task(Box::new(task.clone()))
}

/// Nothing works in a room that has no server, whatever its log says.
fn group_of(task: &TaskSummary, room: &RoomSnapshot) -> Group {
    match task.state {
        TaskState::Ready | TaskState::Closed => Group::Ready,
        TaskState::Failed => Group::Failed,
        TaskState::Working if !room.is_stopped() => Group::Working,
        TaskState::Working | TaskState::Queued | TaskState::NeedsYou => Group::Queued,
    }
}
