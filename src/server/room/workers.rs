//! Headless members. They are in the room with no process, and a relay is summoned when one has mail.

use agent_room_protocol::{DeliveryState, Handle, Reason, Redacted, ids, tasks::RunId};
use serde::{Deserialize, Serialize};

use super::{Chore, Link, Room, Seat, relays::Relay, state::Letter};

/// What a relay has in the place of a link until it has made one.
const SUMMONED: Link = Link(u64::MAX);

/// Says which member to start. What it runs is in a file that only a launcher writes, so no route can name a program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summons {
    pub handle: Handle,
    pub instance: String,
    pub resume: Option<String>,
    pub run: Option<RunId>,
}

impl Room {
    pub(super) fn is_headless(&self, agent: &str) -> bool {
        self.state.participant(agent).is_some_and(|who| who.terms.headless && who.is_online())
    }

    /// Whether the server starts a relay for this seat when it has mail.
    pub(super) fn is_on_call(&self, seat: &Seat) -> bool {
        if seat.run.is_some() { self.state.mail.contains_key(seat) } else { self.is_headless(&seat.agent) }
    }

    pub(super) fn summon(&mut self, seat: &Seat) {
        if self.is_on_call(seat) && self.state.letters(seat).iter().any(Letter::is_due) {
            let (handle, instance, run) = (self.handle(&seat.agent), ids::random_hex(4), seat.run);
            let resume = self.state.conversation(&seat.agent).filter(|_| run.is_none());
            self.relays.insert(seat.clone(), Relay::awaited(instance.clone(), SUMMONED));
            self.chores.push(Chore::Summon(Summons { handle, instance, resume, run }));
        }
    }

    /// Whether another relay has the seat that this one was summoned for.
    pub fn is_replaced(&self, Summons { handle, instance, run, .. }: &Summons) -> bool {
        let is_its = |seat: &Seat| self.handle(&seat.agent) == *handle && seat.run == *run;
        self.relays.iter().any(|(seat, relay)| is_its(seat) && relay.instance != *instance)
    }

    /// A summoned relay's process has ended.
    pub fn worker_ended(&mut self, instance: &str, why: &str) {
        let Some((seat, relay)) = self.relays.extract_if(.., |_, relay| relay.instance == instance).next() else {
            return;
        };
        self.abandon(&seat, Reason::Lost);
        // Otherwise one that cannot start would be summoned for ever.
        if !relay.has_claimed {
            for letter in self.select(&seat, Letter::is_due) {
                self.receipt(&seat, letter, DeliveryState::Failed, Some(Reason::Crashed), Some(Redacted::new(why)));
            }
        }
    }
}
