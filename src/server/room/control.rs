//! The human's hand on the agents: interrupt, restart, continue, force, answer, and close.

use agent_room_protocol::{
    Body, DeliveryState, Handle, Participant, Presence, Reason, RequestKind,
    api::{Done, Target},
    link::Order,
    tasks::Words,
    text,
};

use super::{Refusal, Room, Seat, state::Letter};

#[derive(Clone, Copy, Debug)]
pub enum Steer {
    Interrupt,
    Restart,
    Continue,
    Force,
    Remove,
}

impl Room {
    pub fn steer(&mut self, action: Steer, target: &Target) -> Result<Done, Refusal> {
        let seats = match (target.agent.as_ref().filter(|typed| *Handle::typed(typed) != *"all"), action) {
            (Some(typed), _) => vec![Seat::of(&self.agent_called(typed)?.id)],
            (None, Steer::Interrupt | Steer::Continue) => self.agents().map(|agent| Seat::of(&agent.id)).collect(),
            (None, Steer::Restart | Steer::Force | Steer::Remove) => {
                return Err(Refusal::Invalid("name one agent, as in @cc".into()));
            }
        };
        let summary = match action {
            Steer::Interrupt => self.interrupt(&seats),
            Steer::Continue => self.release(&seats),
            Steer::Remove => self.remove(&seats[0])?,
            Steer::Restart if self.is_headless(&seats[0].agent) && self.linked(&seats[0]).is_none() => {
                format!("@{} has no process; it starts with its next mention", self.handle(&seats[0].agent))
            }
            Steer::Restart => {
                self.order(&seats[0], Order::Restart)?;
                format!("restarting @{}", self.handle(&seats[0].agent))
            }
            Steer::Force => self.force(&seats[0])?,
        };
        Ok(Done { summary })
    }

    fn interrupt(&mut self, seats: &[Seat]) -> String {
        let mut done = Vec::new();
        for seat in seats {
            let handle = self.handle(&seat.agent);
            let in_flight = self.select(seat, |letter| letter.state.is_in_flight());
            let message_ids: Vec<String> = in_flight.into_iter().map(|letter| letter.message_id).collect();
            let in_turn = !message_ids.is_empty() || self.linked(seat).is_some_and(|relay| relay.status.is_in_turn());
            if in_turn {
                done.push(match self.order(seat, Order::Interrupt { message_ids }) {
                    Ok(()) => format!("interrupting @{handle}"),
                    Err(_) => format!("@{handle} cannot be reached just now"),
                });
            }
            let cancelled = self.mark(seat, |letter| letter.state.is_waiting(), DeliveryState::Cancelled, None);
            done.extend(cancelled.map(|count| format!("cancelled {count} for @{handle}")));
            let runs = self.seats_of(&seat.agent).into_iter().filter_map(|seat| Some(seat.run?.task));
            done.extend(
                runs.map(|task| format!("@{handle} goes on with task {task}, which `task cancel {task}` ends")),
            );
        }
        if done.is_empty() { "there is nothing to interrupt".into() } else { done.join("; ") }
    }

    fn release(&mut self, seats: &[Seat]) -> String {
        let mut held: Vec<(&Seat, Letter)> = Vec::new();
        for seat in seats {
            held.extend(self.select(seat, Letter::needs_release).into_iter().map(|letter| (seat, letter)));
        }
        if held.is_empty() {
            return "no mention is waiting for /continue".into();
        }
        held.sort_by_key(|(_, letter)| letter.seq);
        self.emit(Body::Continued);
        let count = held.len();
        for (place, (seat, letter)) in held.into_iter().enumerate() {
            match place {
                // Even a cap of none lets through what the human asks for.
                0 => self.receipt(seat, letter, DeliveryState::Queued, None, None),
                _ => self.admit(seat, letter),
            }
        }
        let left: usize = seats.iter().map(|seat| self.select(seat, Letter::needs_release).len()).sum();
        format!("released {}", text::count(count - left, "mention"))
    }

    fn remove(&mut self, Seat { agent, .. }: &Seat) -> Result<String, Refusal> {
        for seat in self.seats_of(agent) {
            self.dismiss(&seat, Reason::Removed);
            self.mark(&seat, |_| true, DeliveryState::Cancelled, Some(Reason::Removed));
        }
        let who = Participant { status: Presence::Offline, removed: true, ..self.member(agent)?.clone() };
        Ok(format!("removed @{}", self.change(who, Body::Left).identifier))
    }

    /// Its own, and those of its headless runs.
    fn seats_of(&self, agent: &str) -> Vec<Seat> {
        let of_runs = self.state.mail.keys().filter(|seat| seat.agent == agent && seat.run.is_some());
        of_runs.cloned().chain([Seat::of(agent)]).collect()
    }

    /// Ends a seat's relay, if it has one.
    pub(super) fn dismiss(&mut self, seat: &Seat, reason: Reason) {
        self.orders.extend(self.relays.remove(seat).map(|relay| (relay.link, Order::Close)));
        self.abandon(seat, reason);
    }

    fn force(&mut self, seat: &Seat) -> Result<String, Refusal> {
        let handle = self.handle(&seat.agent);
        if !self.state.letters(seat).iter().any(Letter::is_due) {
            return Err(Refusal::Conflict(format!("no mention is waiting for @{handle}")));
        }
        // A paste would answer the dialog, or be sent together with the draft.
        if let Some(reason @ (Reason::Dialog | Reason::Draft | Reason::Exited | Reason::Busy)) = self.hold(seat) {
            return Err(Refusal::Conflict(format!("nothing is forced on @{handle} while {}", reason.why())));
        }
        self.order(seat, Order::Force)?;
        Ok(format!("pasting the waiting mail into @{handle}'s pane"))
    }

    /// Hands the human's answer to the relay, whose report settles the request. Returns the agent's handle.
    pub fn answer(&mut self, request_id: &str, allow: bool, reason: Option<Words>) -> Result<Handle, Refusal> {
        let gone = || Refusal::Conflict("that request is no longer open, so nothing was answered".into());
        let request = self.state.requests.iter().find(|open| open.id == request_id).ok_or_else(gone)?.clone();
        let handle = self.handle(&request.participant_id);
        if request.kind != RequestKind::Permission {
            return Err(Refusal::Conflict(format!("that question can be answered only in @{handle}'s pane")));
        }
        let seat = self.state.seat(&request.participant_id, request.run);
        self.order(&seat, Order::Answer { request_id: request.id, allow })?;
        if let Some(watch) = request.run.and_then(|run| self.watches.get_mut(&run)) {
            watch.denial = reason;
        }
        Ok(handle)
    }

    /// Gives every open mention its last word for this run. The room takes no action after it.
    pub fn close(&mut self) {
        for seat in self.with_mail() {
            let due = |letter: &Letter| letter.is_due() && letter.reason != Some(Reason::NoRelay);
            self.mark(&seat, due, DeliveryState::Held, Some(Reason::EarlierRun));
        }
        let headless: Vec<Seat> =
            self.agents().filter(|who| self.is_headless(&who.id)).map(|who| Seat::of(&who.id)).collect();
        for seat in std::mem::take(&mut self.relays).into_keys().chain(headless) {
            self.abandon(&seat, Reason::Closed);
            self.leave(&seat.agent);
        }
        self.closed = true;
    }

    pub(super) fn order(&mut self, seat: &Seat, order: Order) -> Result<(), Refusal> {
        let absent = || {
            Refusal::Conflict(format!(
                "@{} is not running. /add with --resume brings back its conversation; \
                 arguments that are not in the team file must be given again, after --",
                self.handle(&seat.agent)
            ))
        };
        let link = self.linked(seat).ok_or_else(absent)?.link;
        self.orders.push((link, order));
        Ok(())
    }

    pub(super) fn agent_called(&self, typed: &str) -> Result<&Participant, Refusal> {
        let handle = Handle::typed(typed);
        let found = self.agents().find(|who| who.identifier == handle);
        found.ok_or_else(|| Refusal::NotFound(text::no_such("no agent", &handle, self.agents())))
    }
}
