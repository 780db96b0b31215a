//! What the list of all rooms shows of one room.

use agent_room_protocol::{Handle, RoomKey, TaskNumber, api::AgentState, tasks::TaskState, text};
use serde::Serialize;

use crate::room_snapshot::{RoomSnapshot, ServerState};

const MAX_DESCRIPTION_CHARS: usize = 300;

#[derive(Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct RoomSummary {
    key: RoomKey,
    name: String,
    folder: Option<String>,
    server: ServerState,
    /// Whether the room is closed, and has nothing for the human.
    is_at_rest: bool,
    seq: u64,
    needs: Vec<NeedSummary>,
    agents: Vec<AgentSummary>,
    /// How many tasks are in each state that has any. Closed tasks are left out.
    tasks: Vec<(TaskState, usize)>,
    problems: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct NeedSummary {
    task: Option<TaskNumber>,
    description: String,
}

#[derive(Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct AgentSummary {
    name: Handle,
    /// An agent that the room does not run has none.
    state: Option<AgentState>,
    is_at_usage_limit: bool,
}

impl RoomSummary {
    pub fn of(room: RoomSnapshot) -> Self {
        let needs = room.needs.iter().map(|need| NeedSummary {
            task: need.task,
            description: text::one_line(&need.description, MAX_DESCRIPTION_CHARS),
        });
        let agents = room.agents.iter().map(|member| AgentSummary {
            name: member.participant.identifier.clone(),
            state: member.agent.as_ref().map(|agent| agent.state),
            is_at_usage_limit: member.usage_limit.is_some(),
        });
        Self {
            needs: needs.collect(),
            agents: agents.collect(),
            tasks: count_tasks(&room),
            is_at_rest: !room.is_listed(),
            key: room.key,
            name: room.name,
            folder: room.folder,
            server: room.server,
            seq: room.seq,
            problems: room.problems,
        }
    }
}

/// A task that needs the human is among the needs.
fn count_tasks(room: &RoomSnapshot) -> Vec<(TaskState, usize)> {
    let states = [TaskState::Failed, TaskState::Ready, TaskState::Working, TaskState::Queued];
    let counts = states.map(|state| (state, room.listed_tasks().filter(|task| task.state == state).count()));
    counts.into_iter().filter(|(_, count)| *count > 0).collect()
}
