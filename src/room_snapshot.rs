//! How one room stands, as its server or its log has it.

use agent_room_protocol::{
    Handle, Request, RoomKey,
    api::Member,
    needs::Need,
    tasks::{TaskState, TaskSummary},
};
use serde::Serialize;

#[derive(Clone, Default)]
pub struct RoomSnapshot {
    pub key: RoomKey,
    pub name: String,
    /// The project's folder, as a person writes it.
    pub folder: Option<String>,
    /// Whether the dashboard was started in that folder.
    pub is_current: bool,
    pub server: ServerState,
    /// The newest event that this takes in.
    pub seq: u64,
    /// How often the server has told of a change. A step is one, although it is no event.
    pub changes: u64,
    /// Only a room that is open has any.
    pub agents: Vec<Member>,
    pub tasks: Vec<TaskSummary>,
    pub needs: Vec<Need>,
    pub requests: Vec<Request>,
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum ServerState {
    Open,
    #[default]
    Closed,
    /// The server has ended without closing the room.
    Died,
    /// The server runs, but gives no status.
    Silent,
}

impl RoomSnapshot {
    /// Whether no server runs the room's tasks.
    pub fn is_stopped(&self) -> bool {
        matches!(self.server, ServerState::Closed | ServerState::Died)
    }

    /// A delegated task that has ended is its parent's concern.
    pub fn listed_tasks(&self) -> impl DoubleEndedIterator<Item = &TaskSummary> {
        let tasks = self.tasks.iter().filter(|task| task.state != TaskState::Closed);
        tasks.filter(|task| task.parent.is_none() || !task.state.is_final())
    }

    pub fn is_listed(&self) -> bool {
        let has_news = !self.needs.is_empty() || !self.problems.is_empty() || self.listed_tasks().next().is_some();
        has_news || self.is_current || !self.is_stopped()
    }

    pub fn agent(&self, handle: &Handle) -> Option<&Member> {
        self.agents.iter().find(|member| member.participant.identifier == *handle)
    }

    pub fn request_of(&self, need: &Need) -> Option<&Request> {
        let id = need.kind.request()?;
        self.requests.iter().find(|request| request.id == *id)
    }
}
