//! Everything that a room decides. It has no file, socket or clock: an action changes the state at once, and leaves
//! events to be written and orders to be sent.

mod control;
mod handoffs;
mod mail;
mod members;
mod posting;
mod relays;
mod state;
#[cfg(test)]
mod tests;
mod workers;

use std::collections::BTreeMap;

use agent_room_protocol::{Body, Event, Notice, Redacted, RoomName, Time, ids, link::Order, team::Rules};
pub use control::Steer;
pub use posting::{Draft, Posting};
pub use relays::Link;
use relays::Relay;
pub use state::State;
pub use workers::Summons;

use super::Refusal;

pub struct Room {
    name: RoomName,
    state: State,
    /// The newest event of the runs before this one.
    opened: u64,
    /// By participant id.
    relays: BTreeMap<String, Relay>,
    closed: bool,
    /// When the present action happens.
    pub now: Time,
    /// Nobody may be told of these, and no order or summons may go out, until they are on disk.
    pub unwritten: Vec<Event>,
    pub orders: Vec<(Link, Order)>,
    pub summonses: Vec<Summons>,
}

impl Room {
    pub fn new(name: RoomName, state: State) -> Self {
        let mut room = Self {
            name,
            opened: state.seq,
            state,
            relays: BTreeMap::new(),
            closed: false,
            now: Time::default(),
            unwritten: Vec::new(),
            orders: Vec::new(),
            summonses: Vec::new(),
        };
        room.expect_relays();
        room
    }

    pub fn seq(&self) -> u64 {
        self.state.seq
    }

    /// Goes back to what the log holds, after a write has failed.
    pub fn rewind(&mut self, state: State) {
        self.state = state;
        self.orders.clear();
        for summons in self.summonses.drain(..) {
            self.relays.retain(|_, relay| relay.instance != summons.instance);
        }
        self.relays.values_mut().for_each(|relay| relay.told = None);
        self.tell_mail();
    }

    /// When the room has something to do even if nothing happens.
    pub fn deadline(&self) -> Option<Time> {
        self.next_expiry().filter(|_| !self.closed)
    }

    pub fn set_rules(&mut self, rules: Rules) {
        if rules != self.state.rules {
            self.emit(Body::Rules(rules));
        }
    }

    pub fn ensure_open(&self) -> Result<(), Refusal> {
        if self.closed { Err(Refusal::Closed(self.name.clone())) } else { Ok(()) }
    }

    fn emit(&mut self, body: Body) {
        let (id, room) = (ids::fresh("evt", self.now), self.name.to_string());
        let event = Event { id, room, seq: self.state.seq + 1, created_at: self.now, body };
        self.state.fold(&event);
        self.unwritten.push(event);
    }

    fn notice(&mut self, text: &str) {
        self.emit(Body::Notice(Notice { text: Redacted::new(text) }));
    }
}
