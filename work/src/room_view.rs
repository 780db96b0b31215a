//! What deciding needs to know about the room, beyond what the log says.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
};

use agent_room_protocol::{Handle, PermissionLevel, Reason, RunId, Time, Usage, team::RoomLimits};

#[derive(Default)]
pub struct RoomView {
    pub limits: RoomLimits,
    pub now: Time,
    /// When this server opened the room. No task is charged for the time before that.
    pub opened_at: Time,
    /// The times for which the machine slept, or the server was stopped. No task is charged for those either.
    pub sleeps: Vec<Range<Time>>,
    /// No run starts in a room that is closing.
    pub is_closing: bool,
    /// The agents that are in the room.
    pub agents: HashMap<Handle, AgentAvailability>,
    /// The live runs that only the human can get further, such as by a permission, each with the words to show.
    pub waiting_for_human: BTreeMap<RunId, String>,
    /// How many of those runs may give up their slots. Each of them still has its processes.
    pub max_runs_without_slot: usize,
    /// What each run that is still going has used so far.
    pub live_usage: BTreeMap<RunId, Usage>,
}

/// Where an agent would do a run, and whether it could start one.
#[derive(Clone, Default)]
pub struct AgentAvailability {
    pub folder: Option<String>,
    pub headless: bool,
    pub sandboxed: bool,
    /// The agent is there, and can do a run with no pane, whether or not it has one.
    pub can_run_headless: bool,
    pub permissions: AgentPermissions,
    /// Why the agent cannot be prompted at the moment.
    pub hold: Option<Reason>,
    /// Who does its runs while it is at a usage limit.
    pub fallback: Option<Handle>,
}

/// What an agent may do outside any task.
#[derive(Clone, Copy, Default)]
pub struct AgentPermissions {
    /// The level that it was launched with.
    pub level: Option<PermissionLevel>,
    /// Its kind can be given a level.
    pub has_levels: bool,
    /// Its arguments choose its CLI's permissions.
    pub has_permission_args: bool,
}
