//! What the room does by itself after every action, and when time has passed.

use agent_room_protocol::{
    DeliveryState, Reason, Time,
    link::{QueueSummary, RelayCommand},
};

use crate::room::{Room, Stage};

impl Room {
    /// Brings tasks and holds up to date, and tells each relay what waits for it.
    pub fn reconcile(&mut self) {
        if self.stage == Stage::Closed {
            return;
        }
        self.expire_handoffs();
        for mailbox in self.nonempty_mailboxes() {
            if !self.relays.contains_key(&mailbox) {
                self.fail_in_flight(&mailbox, Reason::Lost);
            }
        }
        self.advance_tasks();
        for mailbox in self.nonempty_mailboxes() {
            self.spawn_relay_if_needed(&mailbox);
            if let Some(reason) = self.hold_reason(&mailbox) {
                self.mark_all(
                    &mailbox,
                    |delivery| delivery.is_due() && delivery.reason != Some(reason),
                    DeliveryState::Held,
                    Some(reason),
                );
            }
        }
        self.send_queue_summaries();
        self.send_watch_changes();
    }

    /// When `reconcile` has something to do even if nothing else happens.
    pub fn deadline(&self) -> Option<Time> {
        if self.stage == Stage::Closed {
            return None;
        }
        [self.next_handoff_expiry(), self.next_task_deadline()].into_iter().flatten().min()
    }

    /// Tells each relay what a claim would find, if that has changed.
    pub(crate) fn send_queue_summaries(&mut self) {
        for (mailbox, relay) in &mut self.relays {
            let mut due = self.state.deliveries(mailbox).iter().filter(|delivery| delivery.is_due());
            let waiting = due.clone().count();
            let summary = QueueSummary { waiting, from_human: due.any(|delivery| delivery.is_from_human) };
            if relay.is_linked && relay.last_sent_queue != Some(summary) {
                relay.last_sent_queue = Some(summary);
                self.commands.push((relay.link, RelayCommand::QueueChanged(summary)));
            }
        }
    }
}
