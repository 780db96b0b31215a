//! The human's hand on the agents: interrupt, restart, continue, force, answer, and close.

use agent_room_protocol::{
    Body, DeliveryState, Handle, MessageId, Participant, ParticipantId, Presence, Reason, RequestId, RequestKind,
    api::{ActionSummary, AgentTarget},
    link::RelayCommand,
    tasks::Comment,
    text,
};

use super::{Mailbox, Room, RoomError, state::PendingDelivery};

#[derive(Clone, Copy, Debug)]
pub enum ControlAction {
    Interrupt,
    Restart,
    Continue,
    Force,
    Remove,
}

impl Room {
    pub fn steer(&mut self, action: ControlAction, target: &AgentTarget) -> Result<ActionSummary, RoomError> {
        let mailboxes = match (target.agent.as_ref().filter(|typed| *Handle::typed(typed) != *"all"), action) {
            (Some(typed), _) => vec![Mailbox::of(&self.agent_called(typed)?.id)],
            (None, ControlAction::Interrupt | ControlAction::Continue) => {
                self.agents().map(|agent| Mailbox::of(&agent.id)).collect()
            }
            (None, ControlAction::Restart | ControlAction::Force | ControlAction::Remove) => {
                return Err(RoomError::Invalid("name one agent, as in @cc".into()));
            }
        };
        let summary = match action {
            ControlAction::Interrupt => self.interrupt(&mailboxes),
            ControlAction::Continue => self.release(&mailboxes),
            ControlAction::Remove => self.remove(&mailboxes[0])?,
            ControlAction::Restart if self.is_headless(&mailboxes[0].agent) && self.linked(&mailboxes[0]).is_none() => {
                format!("@{} has no process; it starts with its next mention", self.handle(&mailboxes[0].agent))
            }
            ControlAction::Restart => {
                self.order(&mailboxes[0], RelayCommand::Restart)?;
                format!("restarting @{}", self.handle(&mailboxes[0].agent))
            }
            ControlAction::Force => self.force(&mailboxes[0])?,
        };
        Ok(ActionSummary { summary })
    }

    fn interrupt(&mut self, mailboxes: &[Mailbox]) -> String {
        let mut done = Vec::new();
        for mailbox in mailboxes {
            let handle = self.handle(&mailbox.agent);
            let in_flight = self.select(mailbox, |letter| letter.state.is_in_flight());
            let message_ids: Vec<MessageId> = in_flight.into_iter().map(|letter| letter.message_id).collect();
            let in_turn =
                !message_ids.is_empty() || self.linked(mailbox).is_some_and(|relay| relay.status.is_in_turn());
            if in_turn {
                done.push(match self.order(mailbox, RelayCommand::Interrupt { message_ids }) {
                    Ok(()) => format!("interrupting @{handle}"),
                    Err(_) => format!("@{handle} cannot be reached just now"),
                });
            }
            let cancelled = self.mark(mailbox, |letter| letter.state.is_waiting(), DeliveryState::Cancelled, None);
            done.extend(cancelled.map(|count| format!("cancelled {count} for @{handle}")));
            let runs = self.seats_of(&mailbox.agent).into_iter().filter_map(|mailbox| Some(mailbox.run?.task));
            done.extend(
                runs.map(|task| format!("@{handle} goes on with task {task}, which `task cancel {task}` ends")),
            );
        }
        if done.is_empty() { "there is nothing to interrupt".into() } else { done.join("; ") }
    }

    fn release(&mut self, mailboxes: &[Mailbox]) -> String {
        let mut held: Vec<(&Mailbox, PendingDelivery)> = Vec::new();
        for mailbox in mailboxes {
            held.extend(
                self.select(mailbox, PendingDelivery::needs_release).into_iter().map(|letter| (mailbox, letter)),
            );
        }
        if held.is_empty() {
            return "no mention is waiting for /continue".into();
        }
        held.sort_by_key(|(_, letter)| letter.seq);
        self.emit(Body::Continued);
        let count = held.len();
        for (place, (mailbox, letter)) in held.into_iter().enumerate() {
            match place {
                // Even a cap of none lets through what the human asks for.
                0 => self.receipt(mailbox, letter, DeliveryState::Queued, None, None),
                _ => self.admit(mailbox, letter),
            }
        }
        let left: usize =
            mailboxes.iter().map(|mailbox| self.select(mailbox, PendingDelivery::needs_release).len()).sum();
        format!("released {}", text::count(count - left, "mention"))
    }

    fn remove(&mut self, Mailbox { agent, .. }: &Mailbox) -> Result<String, RoomError> {
        for mailbox in self.seats_of(agent) {
            self.dismiss(&mailbox, Reason::Removed);
            self.mark(&mailbox, |_| true, DeliveryState::Cancelled, Some(Reason::Removed));
        }
        let who = Participant { status: Presence::Offline, removed: true, ..self.member(agent)?.clone() };
        Ok(format!("removed @{}", self.change(who, Body::Left).identifier))
    }

    /// Its own, and those of its headless runs.
    fn seats_of(&self, agent: &ParticipantId) -> Vec<Mailbox> {
        let of_runs = self.state.mail.keys().filter(|mailbox| mailbox.agent == *agent && mailbox.run.is_some());
        of_runs.cloned().chain([Mailbox::of(agent)]).collect()
    }

    /// Ends a seat's relay, if it has one.
    pub(crate) fn dismiss(&mut self, mailbox: &Mailbox, reason: Reason) {
        self.orders.extend(self.relays.remove(mailbox).map(|relay| (relay.link, RelayCommand::Close)));
        self.abandon(mailbox, reason);
    }

    fn force(&mut self, mailbox: &Mailbox) -> Result<String, RoomError> {
        let handle = self.handle(&mailbox.agent);
        if !self.state.letters(mailbox).iter().any(PendingDelivery::is_due) {
            return Err(RoomError::Conflict(format!("no mention is waiting for @{handle}")));
        }
        // A paste would answer the dialog, or be sent together with the draft.
        if let Some(reason @ (Reason::Dialog | Reason::Draft | Reason::Exited | Reason::Busy)) = self.hold(mailbox) {
            return Err(RoomError::Conflict(format!("nothing is forced on @{handle} while {}", reason.why())));
        }
        self.order(mailbox, RelayCommand::Force)?;
        Ok(format!("pasting the waiting mail into @{handle}'s pane"))
    }

    /// Hands the human's answer to the relay, whose report settles the request. Returns the agent's handle.
    pub fn answer(
        &mut self,
        request_id: &RequestId,
        allow: bool,
        reason: Option<Comment>,
    ) -> Result<Handle, RoomError> {
        let gone = || RoomError::Conflict("that request is no longer open, so nothing was answered".into());
        let request = self.state.requests.iter().find(|open| open.id == *request_id).ok_or_else(gone)?.clone();
        let handle = self.handle(&request.participant_id);
        if request.kind != RequestKind::Permission {
            return Err(RoomError::Conflict(format!("that question can be answered only in @{handle}'s pane")));
        }
        let mailbox = self.state.mailbox(&request.participant_id, request.run);
        self.order(&mailbox, RelayCommand::Answer { request_id: request.id, allow })?;
        if let Some(watch) = request.run.and_then(|run| self.watches.get_mut(&run)) {
            watch.denial = reason;
        }
        Ok(handle)
    }

    /// Gives every open mention its last word for this run. The room takes no action after it.
    pub fn close(&mut self) {
        for mailbox in self.with_mail() {
            let due = |letter: &PendingDelivery| letter.is_due() && letter.reason != Some(Reason::NoRelay);
            self.mark(&mailbox, due, DeliveryState::Held, Some(Reason::EarlierRun));
        }
        let headless: Vec<Mailbox> =
            self.agents().filter(|who| self.is_headless(&who.id)).map(|who| Mailbox::of(&who.id)).collect();
        for mailbox in std::mem::take(&mut self.relays).into_keys().chain(headless) {
            self.abandon(&mailbox, Reason::Closed);
            self.leave(&mailbox.agent);
        }
        self.closed = true;
    }

    pub(crate) fn order(&mut self, mailbox: &Mailbox, order: RelayCommand) -> Result<(), RoomError> {
        let absent = || {
            RoomError::Conflict(format!(
                "@{} is not running. /add with --resume brings back its conversation; \
                 arguments that are not in the team file must be given again, after --",
                self.handle(&mailbox.agent)
            ))
        };
        let link = self.linked(mailbox).ok_or_else(absent)?.link;
        self.orders.push((link, order));
        Ok(())
    }

    pub(crate) fn agent_called(&self, typed: &str) -> Result<&Participant, RoomError> {
        let handle = Handle::typed(typed);
        let found = self.agents().find(|who| who.identifier == handle);
        found.ok_or_else(|| RoomError::NotFound(text::no_such("no agent", &handle, self.agents())))
    }
}
