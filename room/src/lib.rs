//! Everything that a room decides. It has no file, socket or clock: an action changes the state at once, and leaves
//! events to be written and orders to be sent.

mod control;
mod error;
mod handoffs;
mod mail;
mod members;
mod posting;
mod relays;
mod runs;
mod screens;
mod state;
mod tasks;
#[cfg(test)]
mod tests;
mod tools;
mod workers;

use std::collections::BTreeMap;

use agent_room_protocol::{
    Body, Event, Notice, Redacted, RoomName, Time, ids, link::RelayCommand, tasks::RunId, team::RoomLimits,
};
pub use control::ControlAction;
pub use error::RoomError;
pub use posting::{Draft, Posting};
pub use relays::Link;
use relays::Relay;
pub use runs::Effect;
use runs::Watch;
use state::Mailbox;
pub use state::State;
pub use workers::SpawnRelay;

pub struct Room {
    name: RoomName,
    state: State,
    /// The newest event of the runs before this one.
    opened: u64,
    awake_since: Time,
    relays: BTreeMap<Mailbox, Relay>,
    /// One for each run that has a slot.
    watches: BTreeMap<RunId, Watch>,
    /// The pages that show the terminals.
    watchers: usize,
    /// Its runs are being stopped, so that it can close.
    closing: bool,
    closed: bool,
    /// When the present action happens.
    pub now: Time,
    /// Nobody may be told of these, and no order or chore may go out, until they are on disk.
    pub unwritten: Vec<Event>,
    pub orders: Vec<(Link, RelayCommand)>,
    pub effects: Vec<Effect>,
}

impl Room {
    pub fn new(name: RoomName, state: State, now: Time) -> Self {
        let mut room = Self {
            name,
            opened: state.seq,
            state,
            relays: BTreeMap::new(),
            watches: BTreeMap::new(),
            watchers: 0,
            closing: false,
            closed: false,
            awake_since: now,
            now,
            unwritten: Vec::new(),
            orders: Vec::new(),
            effects: Vec::new(),
        };
        room.expect_relays();
        room.expect_runs();
        room
    }

    pub fn seq(&self) -> u64 {
        self.state.seq
    }

    /// Goes back to what the log holds, after a write has failed.
    pub fn rewind(&mut self, state: State) {
        self.state = state;
        self.orders.clear();
        for effect in self.effects.drain(..) {
            match effect {
                Effect::Summon(summons) => self.relays.retain(|_, relay| relay.instance != summons.instance),
                Effect::Begin { run, .. } | Effect::Finish { run, .. } => {
                    self.watches.entry(run.id).or_default().effect = None;
                }
            }
        }
        self.relays.values_mut().for_each(|relay| (relay.told, relay.is_watched) = (None, None));
        self.tell_mail();
    }

    /// When the room has something to do even if nothing happens.
    pub fn deadline(&self) -> Option<Time> {
        self.next_expiry().into_iter().chain(self.work_deadline()).min().filter(|_| !self.closed)
    }

    pub fn set_rules(&mut self, rules: RoomLimits) {
        if rules != self.state.rules {
            self.emit(Body::Limits(rules));
        }
    }

    pub fn ensure_open(&self) -> Result<(), RoomError> {
        if self.closed { Err(RoomError::Closed(self.name.clone())) } else { Ok(()) }
    }

    /// For what would be left undone in a room that is about to close.
    pub fn ensure_staying(&self) -> Result<(), RoomError> {
        if self.closing { Err(RoomError::Closed(self.name.clone())) } else { Ok(()) }
    }

    fn emit(&mut self, body: Body) {
        let (id, room) = (ids::generate("evt", self.now), self.name.to_string());
        let event = Event { id, room, seq: self.state.seq + 1, created_at: self.now, body };
        self.state.fold(&event);
        self.unwritten.push(event);
    }

    fn notice(&mut self, text: &str) {
        self.emit(Body::Notice(Notice { text: Redacted::new(text) }));
    }
}
