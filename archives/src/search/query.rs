//! What a search looks for.

use agent_room_protocol::{Handle, RoomName, Time};

use super::pattern::Pattern;

pub struct Query {
    pub pattern: Pattern,
    pub room: Option<RoomName>,
    /// Only what this participant said.
    pub from: Option<Handle>,
    pub since: Option<Time>,
}

impl Query {
    pub(super) fn allows_time(&self, time: Time) -> bool {
        self.since.is_none_or(|since| time >= since)
    }
}
