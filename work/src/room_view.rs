//! What the machines must know of the room, and the log does not say.

use std::collections::{BTreeMap, HashMap};

use agent_room_protocol::{
    Handle, Reason, Time,
    tasks::{RunId, Usage},
    team::RoomLimits,
};

#[derive(Default)]
pub struct RoomView {
    pub rules: RoomLimits,
    pub now: Time,
    /// When this server opened the room. The time before that is charged to nobody.
    pub awake_since: Time,
    /// No run starts in a room that is closing.
    pub is_closing: bool,
    pub desks: HashMap<Handle, AgentAvailability>,
    /// What each run that has an open request wants, in words.
    pub asking: BTreeMap<RunId, String>,
    /// What runs that go on have used so far.
    pub spending: BTreeMap<RunId, Usage>,
}

/// Where an agent would do a run.
#[derive(Clone, Default)]
pub struct AgentAvailability {
    pub folder: Option<String>,
    pub headless: bool,
    /// Why it could not be prompted now.
    pub hold: Option<Reason>,
}

impl RoomView {
    pub(crate) fn hold(&self, agent: &Handle) -> Option<Reason> {
        self.desks.get(agent).map_or(Some(Reason::Away), |desk| desk.hold)
    }
}
