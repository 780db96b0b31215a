//! What the machines must know of the room, and the log does not say.

use std::collections::{BTreeMap, HashMap};

use agent_room_protocol::{
    Handle, Reason, Time,
    tasks::{RunId, Spent},
    team::Rules,
};

#[derive(Default)]
pub struct Scene {
    pub rules: Rules,
    pub now: Time,
    /// When this server opened the room. The time before that is charged to nobody.
    pub awake_since: Time,
    /// No run starts in a room that is closing.
    pub is_closing: bool,
    pub desks: HashMap<Handle, Desk>,
    /// What each run that has an open request wants, in words.
    pub asking: BTreeMap<RunId, String>,
    /// What runs that go on have used so far.
    pub spending: BTreeMap<RunId, Spent>,
}

/// Where an agent would do a run.
#[derive(Clone, Default)]
pub struct Desk {
    pub folder: Option<String>,
    pub headless: bool,
    /// Why it could not be prompted now.
    pub hold: Option<Reason>,
}

impl Scene {
    pub(crate) fn hold(&self, agent: &Handle) -> Option<Reason> {
        self.desks.get(agent).map_or(Some(Reason::Away), |desk| desk.hold)
    }
}
