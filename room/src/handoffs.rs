//! Hand-offs: one agent asks another, and the answer wakes the asker. Both legs are mail like any other.

use agent_room_protocol::{DeliveryState, Message, MessageId, Participant, ParticipantId, Reason, Role, Time, routing};

use super::{Mailbox, Room, state::PendingDelivery};

impl Room {
    /// Fills in whom `message` triggers.
    pub(crate) fn route(&self, message: &mut Message) {
        let sender = self.state.participant(&message.sender_id);
        if sender.is_some_and(Participant::is_shell) || message.run.is_some() {
            return;
        }
        // An asker is woken once, by the whole answer, and not by each message on the way to it.
        let letters = self.state.letters(&Mailbox::of(&message.sender_id));
        let is_asker = |agent: &Participant| {
            letters.iter().any(|letter| letter.is_being_answered() && letter.asker.as_ref() == Some(&agent.id))
        };
        for agent in self.agents().filter(|agent| !is_asker(agent)) {
            let present = agent.is_online() || self.linked(&Mailbox::of(&agent.id)).is_some();
            if sender.is_some_and(|sender| routing::hands_off(message, sender, agent, present)) {
                message.handoffs.push(agent.id.clone());
                message.to.push(agent.id.clone());
            } else if routing::triggers(message, agent, present) {
                message.to.push(agent.id.clone());
            }
        }
    }

    /// What an agent should know of the mentions in `message` that wake nobody.
    pub(crate) fn uncalled(&self, message: &Message) -> Vec<String> {
        let askers =
            self.state.letters(&Mailbox::of(&message.sender_id)).iter().filter_map(|letter| letter.asker.as_ref());
        let reached: Vec<&ParticipantId> = askers.chain(&message.to).chain([&message.sender_id]).collect();
        let missed = move |agent: &&Participant| message.mentions.contains(&agent.id) && !reached.contains(&&agent.id);
        self.agents()
            .filter(missed)
            .filter(|_| message.sender_type == Role::Agent && message.run.is_none())
            .map(|agent| {
                format!("@{} was not woken: you may not call it. It sees this with its next prompt.", agent.identifier)
            })
            .collect()
    }

    /// The state has just turned `reply` into mail for `asker`, unless that no longer listens.
    pub(crate) fn wake_asker(&mut self, asker: &Mailbox, reply: &MessageId) {
        let is_new = |letter: &PendingDelivery| letter.message_id == *reply && letter.queued == self.state.seq;
        self.select(asker, is_new).into_iter().for_each(|letter| self.admit(asker, letter));
    }

    pub(crate) fn expire_handoffs(&mut self) {
        let (now, patience) = (self.now, self.state.rules.handoff_minutes.span());
        for mailbox in self.with_mail() {
            let is_stale =
                |letter: &PendingDelivery| letter.ageing_since().is_some_and(|since| since.after(patience) <= now);
            self.mark(&mailbox, is_stale, DeliveryState::Expired, Some(Reason::Stale));
        }
    }

    pub(crate) fn next_expiry(&self) -> Option<Time> {
        let oldest = self.state.mail.values().flatten().filter_map(PendingDelivery::ageing_since).min()?;
        Some(oldest.after(self.state.rules.handoff_minutes.span()))
    }
}
