//! Each mention's way from `queued` to a final receipt.

use agent_room_protocol::{
    Body, Delivery, DeliveryState, Message, MessageId, ParticipantId, Reason, Redacted, RelayId, Role,
    link::{Batch, Claim, QueueSummary, Receipt, RelayCommand},
    team::DEFAULT_CONTEXT,
    text,
};

use super::{Mailbox, Room, RoomError, state::PendingDelivery};

const MAX_WAITING: usize = 1000;
const TRIGGERS_PER_PROMPT: usize = 20;
/// The messages that a prompt leaves out are counted only this far.
const MAX_LEFT_OUT: usize = 10_000;

/// Which messages make up a prompt. They are read from the log outside the room's turn.
pub struct Claimed {
    agent: ParticipantId,
    pub triggers: Vec<u64>,
    /// Context is what came after `after`, up to and including `up_to`.
    pub after: u64,
    pub up_to: u64,
    unfinished: Vec<u64>,
    forgetful: bool,
    context: usize,
    /// With all but the messages filled in.
    batch: Batch,
}

impl Claimed {
    /// `recent` is the room's messages from `up_to` backwards.
    pub fn batch(&self, triggers: Vec<Message>, recent: impl Iterator<Item = (u64, Message)>) -> Batch {
        let mut answered: Option<MessageId> = None;
        let is_context = |(seq, message): &(u64, Message)| {
            let is_own = message.sender_id == self.agent;
            answered = message.reply_to.clone().filter(|_| is_own).or(answered.take());
            let is_recalled = self.forgetful && (is_own || answered.as_ref() == Some(&message.id));
            // A human's mention that was cancelled or failed must not come back by another door.
            let is_mail = self.unfinished.contains(seq)
                || (message.sender_type == Role::Human && message.to.contains(&self.agent));
            is_recalled || !(is_own || is_mail || message.is_notice())
        };
        let mut waiting = recent.filter(is_context).map(|(_, message)| message);
        let mut context: Vec<Message> = waiting.by_ref().take(self.context).collect();
        context.reverse();
        Batch { triggers, context, left_out: waiting.take(MAX_LEFT_OUT).count(), ..self.batch.clone() }
    }
}

impl Room {
    /// Logs the first receipt for each agent that `message` triggers.
    pub(crate) fn queue(&mut self, message: &Message) {
        if message.sender_type == Role::Human && !message.is_notice() {
            for mailbox in self.with_mail() {
                let capped = |letter: &PendingDelivery| letter.reason == Some(Reason::Cap);
                self.mark(&mailbox, capped, DeliveryState::Expired, Some(Reason::Cap));
            }
        }
        for agent in &message.to {
            let mailbox = self.state.mailbox(agent, message.run);
            let letters = self.state.letters(&mailbox);
            let (newest, mut waiting) =
                (letters.last().cloned(), letters.iter().filter(|letter| letter.state.is_waiting()));
            if let Some(oldest) = waiting.next().filter(|_| waiting.count() >= MAX_WAITING) {
                self.receipt(&mailbox, oldest.clone(), DeliveryState::Expired, Some(Reason::Overflow), None);
            }
            newest.into_iter().for_each(|letter| self.admit(&mailbox, letter));
        }
    }

    /// Queues a letter, or holds it if it would be one agent-caused turn too many.
    pub(crate) fn admit(&mut self, mailbox: &Mailbox, letter: PendingDelivery) {
        if letter.from_human || self.state.turns < self.state.rules.max_handoffs {
            self.receipt(mailbox, letter, DeliveryState::Queued, None, None);
        } else if letter.reason != Some(Reason::Cap) {
            self.receipt(mailbox, letter, DeliveryState::Held, Some(Reason::Cap), None);
        }
    }

    /// Marks the oldest waiting mail as `sending`. A claim whose answer was lost gets the same mail again.
    pub fn claim(&mut self, instance: &RelayId, claim: &Claim) -> Result<Claimed, RoomError> {
        self.expire_handoffs();
        let (mailbox, relay) = self.relay_of(instance)?;
        (relay.told, relay.has_claimed) = (None, true);
        let context_after = relay.context_after;
        let who = self.member(&mailbox.agent)?.clone();
        let after = if claim.forgetful { who.settings.since } else { claim.seen }.unwrap_or(context_after);
        let is_sending = |letter: &PendingDelivery| letter.state == DeliveryState::Sending;
        if !self.state.letters(&mailbox).iter().any(is_sending) {
            let due = self.select(&mailbox, PendingDelivery::is_due);
            // The relay was told whether a human's message waits, and may take the mail only because of that one.
            let through_human = due.iter().position(|letter| letter.from_human).map_or(0, |place| place + 1);
            // A brief is never merged with chat.
            let until_brief = due.iter().position(|letter| letter.run.is_some()).unwrap_or(usize::MAX).max(1);
            let count = if who.is_shell() { 1 } else { TRIGGERS_PER_PROMPT.max(through_human).min(until_brief) };
            for letter in due.into_iter().take(count) {
                self.receipt(&mailbox, letter, DeliveryState::Sending, None, None);
            }
        }
        let (letters, run) = (self.state.letters(&mailbox), self.run_at(&mailbox));
        // What follows mail that must wait for the next prompt waits with it. So does all context, after a brief.
        let next = letters.iter().find(|letter| letter.is_due()).map_or(self.state.seq, |next| next.seq);
        let up_to = if run.is_some() { after } else { next.max(after) };
        let may_call = self.callees(&who, run).map(|other| other.identifier.clone()).collect();
        let patience = run.map(|_| self.state.rules.silence_minutes.span());
        Ok(Claimed {
            triggers: letters.iter().filter(|letter| is_sending(letter)).map(|letter| letter.seq).collect(),
            after,
            up_to,
            forgetful: claim.forgetful,
            context: who.settings.context.unwrap_or(DEFAULT_CONTEXT),
            batch: Batch { up_to, role: who.settings.role, may_call, patience, ..Batch::default() },
            unfinished: letters.iter().map(|letter| letter.seq).collect(),
            agent: mailbox.agent,
        })
    }

    /// Logs a relay's word on what it has in flight. One that comes twice or too late changes nothing.
    pub(crate) fn take_receipt(&mut self, mailbox: &Mailbox, Receipt { message_ids, state, reason, detail }: Receipt) {
        let named = |letter: &PendingDelivery| {
            letter.state.is_in_flight() && letter.state != state && message_ids.contains(&letter.message_id)
        };
        let detail = detail.map(|detail| Redacted::new(&detail));
        for letter in self.select(mailbox, named) {
            self.receipt(mailbox, letter, state, reason, detail.clone());
        }
    }

    /// Brings every hold up to date, and tells each relay what waits for it. It follows every change.
    pub fn reconcile(&mut self) {
        if self.closed {
            return;
        }
        self.expire_handoffs();
        for mailbox in self.with_mail() {
            if !self.relays.contains_key(&mailbox) {
                self.abandon(&mailbox, Reason::Lost);
            }
        }
        self.drive_work();
        for mailbox in self.with_mail() {
            if !self.relays.contains_key(&mailbox) {
                self.summon(&mailbox);
            }
            if let Some(reason) = self.hold(&mailbox) {
                let outdated = |letter: &PendingDelivery| letter.is_due() && letter.reason != Some(reason);
                self.mark(&mailbox, outdated, DeliveryState::Held, Some(reason));
            }
        }
        self.tell_mail();
        self.tell_watched();
    }

    /// Why mail for `seat` cannot go in now.
    pub(crate) fn hold(&self, mailbox: &Mailbox) -> Option<Reason> {
        match (self.relays.get(mailbox), self.state.participant(&mailbox.agent).filter(|who| who.is_online())) {
            (Some(relay), _) => relay.hold,
            (None, _) if self.is_on_call(mailbox) => None,
            (None, None) => Some(Reason::Away),
            (None, Some(who)) if who.runner.has_relay() => Some(Reason::Starting),
            (None, Some(_)) => Some(Reason::NoRelay),
        }
    }

    pub(crate) fn tell_mail(&mut self) {
        for (mailbox, relay) in self.relays.iter_mut().filter(|(_, relay)| relay.up) {
            let mut due = self.state.letters(mailbox).iter().filter(|letter| letter.is_due());
            let mail = QueueSummary { waiting: due.clone().count(), from_human: due.any(|letter| letter.from_human) };
            if relay.told.replace(mail) != Some(mail) {
                self.orders.push((relay.link, RelayCommand::Mail(mail)));
            }
        }
    }

    pub(crate) fn with_mail(&self) -> Vec<Mailbox> {
        self.state.mail.keys().cloned().collect()
    }

    pub(crate) fn select(&self, mailbox: &Mailbox, which: impl Fn(&PendingDelivery) -> bool) -> Vec<PendingDelivery> {
        self.state.letters(mailbox).iter().filter(|letter| which(letter)).cloned().collect()
    }

    /// Gives some of an agent's mail one receipt each, and says for how many in words.
    pub(crate) fn mark(
        &mut self,
        mailbox: &Mailbox,
        which: impl Fn(&PendingDelivery) -> bool,
        state: DeliveryState,
        reason: Option<Reason>,
    ) -> Option<String> {
        let letters = self.select(mailbox, which);
        let count = (!letters.is_empty()).then(|| text::count(letters.len(), "mention"));
        letters.into_iter().for_each(|letter| self.receipt(mailbox, letter, state, reason, None));
        count
    }

    pub(crate) fn receipt(
        &mut self,
        mailbox: &Mailbox,
        PendingDelivery { message_id, reply_ids, asker, run, .. }: PendingDelivery,
        state: DeliveryState,
        reason: Option<Reason>,
        detail: Option<Redacted>,
    ) {
        let answer = asker.zip(reply_ids.last().cloned()).filter(|_| state == DeliveryState::Answered);
        let receipt =
            Delivery { message_id, participant_id: mailbox.agent.clone(), state, reason, detail, reply_ids, run };
        self.emit(Body::Delivery(receipt.clone()));
        answer.inspect(|(asker, reply)| self.wake_asker(&Mailbox::of(asker), reply));
        if let Some(run) = run.filter(|_| state.is_final()) {
            self.end_run(run, mailbox, receipt);
        }
    }
}
