//! Headless members. They are in the room with no process, and a relay is summoned when one has mail.

use agent_room_protocol::{DeliveryState, Handle, ParticipantId, Reason, Redacted, RelayId, RunnerKind, tasks::RunId};
use serde::{Deserialize, Serialize};

use super::{Effect, Link, Mailbox, Room, relays::Relay, state::PendingDelivery};

/// What a relay has in the place of a link until it has made one.
const SUMMONED: Link = Link(u64::MAX);

/// Says which member to start. What it runs is in a file that only a launcher writes, so no route can name a program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpawnRelay {
    pub handle: Handle,
    pub instance: RelayId,
    pub resume: Option<String>,
    pub run: Option<RunId>,
}

impl Room {
    pub(crate) fn is_headless(&self, agent: &ParticipantId) -> bool {
        self.state.participant(agent).is_some_and(|who| who.runner == RunnerKind::Headless && who.is_online())
    }

    /// Whether the server starts a relay for this seat when it has mail.
    pub(crate) fn is_on_call(&self, mailbox: &Mailbox) -> bool {
        if mailbox.run.is_some() { self.state.mail.contains_key(mailbox) } else { self.is_headless(&mailbox.agent) }
    }

    pub(crate) fn summon(&mut self, mailbox: &Mailbox) {
        if self.is_on_call(mailbox) && self.state.letters(mailbox).iter().any(PendingDelivery::is_due) {
            let (handle, instance, run) = (self.handle(&mailbox.agent), RelayId::generate(), mailbox.run);
            let resume = self.state.conversation(&mailbox.agent).filter(|_| run.is_none());
            self.relays.insert(mailbox.clone(), Relay::awaited(instance.clone(), SUMMONED));
            self.effects.push(Effect::Summon(SpawnRelay { handle, instance, resume, run }));
        }
    }

    /// Whether another relay has the seat that this one was summoned for.
    pub fn is_replaced(&self, SpawnRelay { handle, instance, run, .. }: &SpawnRelay) -> bool {
        let is_its = |mailbox: &Mailbox| self.handle(&mailbox.agent) == *handle && mailbox.run == *run;
        self.relays.iter().any(|(mailbox, relay)| is_its(mailbox) && relay.instance != *instance)
    }

    /// A summoned relay's process has ended.
    pub fn worker_ended(&mut self, instance: &RelayId, why: &str) {
        let Some((mailbox, relay)) = self.relays.extract_if(.., |_, relay| relay.instance == *instance).next() else {
            return;
        };
        self.abandon(&mailbox, Reason::Lost);
        // Otherwise one that cannot start would be summoned for ever.
        if !relay.has_claimed {
            for letter in self.select(&mailbox, PendingDelivery::is_due) {
                self.receipt(&mailbox, letter, DeliveryState::Failed, Some(Reason::Crashed), Some(Redacted::new(why)));
            }
        }
    }
}
