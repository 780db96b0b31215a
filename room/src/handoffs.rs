//! Routing, and hand-offs: one agent asks another, and the answer wakes the asker. Each of the two is a delivery.

use agent_room_protocol::{DeliveryState, Message, MessageId, Participant, ParticipantId, Reason, Time, routing};

use crate::{
    mailbox::{Mailbox, PendingDelivery},
    room::Room,
};

impl Room {
    /// Fills in whom `message` triggers.
    pub(crate) fn route(&self, message: &mut Message) {
        let sender = self.state.participant(&message.sender_id);
        if sender.is_some_and(Participant::is_shell) || message.run.is_some() {
            return;
        }
        for agent in self.agents() {
            // An asker is woken once, by the whole answer, and not by each message on the way to it.
            if self.is_answering(&message.sender_id, &agent.id) {
                continue;
            }
            let is_present = agent.is_online() || self.linked_relay(&Mailbox::for_chat(&agent.id)).is_some();
            if sender.is_some_and(|sender| routing::hands_off(message, sender, agent, is_present)) {
                message.handoffs.push(agent.id.clone());
                message.to.push(agent.id.clone());
            } else if routing::triggers(message, agent, is_present) {
                message.to.push(agent.id.clone());
            }
        }
    }

    pub(crate) fn is_answering(&self, agent: &ParticipantId, asker: &ParticipantId) -> bool {
        let deliveries = self.state.deliveries(&Mailbox::for_chat(agent));
        deliveries.iter().any(|delivery| delivery.is_being_answered() && delivery.asker.as_ref() == Some(asker))
    }

    /// A line for each agent that an agent's message mentions and does not wake.
    pub(crate) fn uncalled_agent_warnings(&self, message: &Message) -> Vec<String> {
        if message.run.is_some() {
            return Vec::new();
        }
        let senders_deliveries = self.state.deliveries(&Mailbox::for_chat(&message.sender_id));
        let mut warnings = Vec::new();
        for agent in self.agents() {
            let is_asker = senders_deliveries.iter().any(|delivery| delivery.asker.as_ref() == Some(&agent.id));
            let is_reached = is_asker || message.to.contains(&agent.id) || agent.id == message.sender_id;
            if message.mentions.contains(&agent.id) && !is_reached {
                warnings.push(format!(
                    "@{} was not woken: you may not call it. It sees this in its next turn.",
                    agent.identifier
                ));
            }
        }
        warnings
    }

    /// Logs the first receipt for an answer that the newest event has put in the asker's mailbox, if it has.
    pub(crate) fn wake_asker(&mut self, asker: &ParticipantId, answer: &MessageId) {
        let mailbox = Mailbox::for_chat(asker);
        let seq = self.state.seq;
        for delivery in self.select(&mailbox, |delivery| delivery.message_id == *answer && delivery.queued_seq == seq) {
            self.queue_within_limit(&mailbox, delivery);
        }
    }

    pub(crate) fn expire_handoffs(&mut self) {
        let now = self.now;
        let longest_wait = self.state.limits.handoff_minutes.span();
        for mailbox in self.nonempty_mailboxes() {
            self.mark_all(
                &mailbox,
                |delivery| delivery.expires_from().is_some_and(|since| since.after(longest_wait) <= now),
                DeliveryState::Expired,
                Some(Reason::Stale),
            );
        }
    }

    pub(crate) fn next_handoff_expiry(&self) -> Option<Time> {
        let oldest = self.state.mailboxes.values().flatten().filter_map(PendingDelivery::expires_from).min()?;
        Some(oldest.after(self.state.limits.handoff_minutes.span()))
    }
}
