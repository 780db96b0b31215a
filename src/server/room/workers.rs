//! Headless members. They are in the room with no process, and a relay is summoned when one has mail.

use agent_room_protocol::{DeliveryState, Handle, Reason, Redacted, ids};
use serde::{Deserialize, Serialize};

use super::{Link, Room, relays::Relay, state::Letter};

/// What a relay has in the place of a link until it has made one.
const SUMMONED: Link = Link(u64::MAX);

/// Says which member to start. What it runs is in a file that only a launcher writes, so no route can name a program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summons {
    pub handle: Handle,
    pub instance: String,
    pub resume: Option<String>,
}

impl Room {
    pub(super) fn is_headless(&self, agent: &str) -> bool {
        self.state.participant(agent).is_some_and(|who| who.terms.headless && who.is_online())
    }

    pub(super) fn summon(&mut self, agent: &str) {
        if self.is_headless(agent) && self.state.letters(agent).iter().any(Letter::is_due) {
            let (handle, instance, resume) = (self.handle(agent), ids::random_hex(4), self.state.conversation(agent));
            self.relays.insert(agent.into(), Relay::awaited(instance.clone(), SUMMONED));
            self.summonses.push(Summons { handle, instance, resume });
        }
    }

    /// Whether another relay has the member that this one was summoned for.
    pub fn is_replaced(&self, Summons { handle, instance, .. }: &Summons) -> bool {
        self.relays.iter().any(|(agent, relay)| self.handle(agent) == *handle && relay.instance != *instance)
    }

    /// A summoned relay's process has ended.
    pub fn worker_ended(&mut self, instance: &str, why: &str) {
        let Some((agent, relay)) = self.relays.extract_if(.., |_, relay| relay.instance == instance).next() else {
            return;
        };
        self.abandon(&agent, Reason::Lost);
        // Otherwise one that cannot start would be summoned for ever.
        if !relay.has_claimed {
            for letter in self.select(&agent, Letter::is_due) {
                self.receipt(&agent, letter, DeliveryState::Failed, Some(Reason::Crashed), Some(Redacted::new(why)));
            }
        }
    }
}
