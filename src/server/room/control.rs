//! The human's hand on the agents: interrupt, restart, continue, force, answer, and close.

use agent_room_protocol::{
    Body, DeliveryState, Handle, Participant, Presence, Reason, RequestKind,
    api::{Done, Target},
    link::Order,
    text,
};

use super::{Refusal, Room, state::Letter};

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
        let agents = match (target.agent.as_ref().filter(|typed| *Handle::typed(typed) != *"all"), action) {
            (Some(typed), _) => vec![self.agent_called(typed)?],
            (None, Steer::Interrupt | Steer::Continue) => self.agents().map(|agent| agent.id.clone()).collect(),
            (None, Steer::Restart | Steer::Force | Steer::Remove) => {
                return Err(Refusal::Invalid("name one agent, as in @cc".into()));
            }
        };
        let summary = match action {
            Steer::Interrupt => self.interrupt(&agents),
            Steer::Continue => self.release(&agents),
            Steer::Remove => self.remove(&agents[0])?,
            Steer::Restart if self.is_headless(&agents[0]) && self.linked(&agents[0]).is_none() => {
                format!("@{} has no process; it starts with its next mention", self.handle(&agents[0]))
            }
            Steer::Restart => {
                self.order(&agents[0], Order::Restart)?;
                format!("restarting @{}", self.handle(&agents[0]))
            }
            Steer::Force => self.force(&agents[0])?,
        };
        Ok(Done { summary })
    }

    fn interrupt(&mut self, agents: &[String]) -> String {
        let mut done = Vec::new();
        for agent in agents {
            let handle = self.handle(agent);
            let in_flight = self.select(agent, |letter| letter.state.is_in_flight());
            let message_ids: Vec<String> = in_flight.into_iter().map(|letter| letter.message_id).collect();
            let in_turn = !message_ids.is_empty() || self.linked(agent).is_some_and(|relay| relay.status.is_in_turn());
            if in_turn {
                done.push(match self.order(agent, Order::Interrupt { message_ids }) {
                    Ok(()) => format!("interrupting @{handle}"),
                    Err(_) => format!("@{handle} cannot be reached just now"),
                });
            }
            let cancelled = self.mark(agent, |letter| letter.state.is_waiting(), DeliveryState::Cancelled, None);
            done.extend(cancelled.map(|count| format!("cancelled {count} for @{handle}")));
        }
        if done.is_empty() { "there is nothing to interrupt".into() } else { done.join("; ") }
    }

    fn release(&mut self, agents: &[String]) -> String {
        let of = |agent: &String| {
            self.select(agent, Letter::needs_release)
                .into_iter()
                .map(|letter| (agent.clone(), letter))
                .collect::<Vec<_>>()
        };
        let mut held: Vec<(String, Letter)> = agents.iter().flat_map(of).collect();
        if held.is_empty() {
            return "no mail is held for your say-so".into();
        }
        held.sort_by_key(|(_, letter)| letter.seq);
        self.emit(Body::Continued);
        let count = held.len();
        for (place, (agent, letter)) in held.into_iter().enumerate() {
            match place {
                // Even a cap of none lets through what the human asks for.
                0 => self.receipt(&agent, letter, DeliveryState::Queued, None, None),
                _ => self.admit(&agent, letter),
            }
        }
        let left: usize = agents.iter().map(|agent| self.select(agent, Letter::needs_release).len()).sum();
        format!("released {}", text::count(count - left, "mention"))
    }

    fn remove(&mut self, agent: &str) -> Result<String, Refusal> {
        self.dismiss(agent, Reason::Removed);
        self.mark(agent, |_| true, DeliveryState::Cancelled, Some(Reason::Removed));
        let who = Participant { status: Presence::Offline, removed: true, ..self.member(agent)?.clone() };
        Ok(format!("removed @{}", self.change(who, Body::Left).identifier))
    }

    /// Ends an agent's relay, if it has one.
    pub(super) fn dismiss(&mut self, agent: &str, reason: Reason) {
        self.orders.extend(self.relays.remove(agent).map(|relay| (relay.link, Order::Close)));
        self.abandon(agent, reason);
    }

    fn force(&mut self, agent: &str) -> Result<String, Refusal> {
        let handle = self.handle(agent);
        if !self.state.letters(agent).iter().any(Letter::is_due) {
            return Err(Refusal::Conflict(format!("no mention is waiting for @{handle}")));
        }
        // A paste would answer the dialog, or be sent together with the draft.
        if let Some(reason @ (Reason::Dialog | Reason::Draft | Reason::Exited | Reason::Busy)) = self.hold(agent) {
            return Err(Refusal::Conflict(format!("nothing is forced on @{handle} while {}", reason.why())));
        }
        self.order(agent, Order::Force)?;
        Ok(format!("pasting the waiting mail into @{handle}'s pane"))
    }

    /// Hands the human's answer to the relay, whose report settles the request. Returns the agent's handle.
    pub fn answer(&mut self, request_id: &str, allow: bool) -> Result<Handle, Refusal> {
        let gone = || Refusal::Conflict("that request is no longer open, so nothing was answered".into());
        let request = self.state.requests.iter().find(|open| open.id == request_id).ok_or_else(gone)?.clone();
        let handle = self.handle(&request.participant_id);
        if request.kind != RequestKind::Permission {
            return Err(Refusal::Conflict(format!("that question can be answered only in @{handle}'s pane")));
        }
        self.order(&request.participant_id, Order::Answer { request_id: request.id, allow })?;
        Ok(handle)
    }

    /// Gives every open mention its last word for this run. The room takes no action after it.
    pub fn close(&mut self) {
        for agent in self.with_mail() {
            let due = |letter: &Letter| letter.is_due() && letter.reason != Some(Reason::NoRelay);
            self.mark(&agent, due, DeliveryState::Held, Some(Reason::EarlierRun));
        }
        let headless: Vec<String> = self.agents().map(|who| who.id.clone()).filter(|id| self.is_headless(id)).collect();
        for agent in std::mem::take(&mut self.relays).into_keys().chain(headless) {
            self.abandon(&agent, Reason::Closed);
            self.leave(&agent);
        }
        self.closed = true;
    }

    pub(super) fn order(&mut self, agent: &str, order: Order) -> Result<(), Refusal> {
        let absent = || Refusal::Conflict(format!("@{} is not running; /add starts it", self.handle(agent)));
        let link = self.linked(agent).ok_or_else(absent)?.link;
        self.orders.push((link, order));
        Ok(())
    }

    fn agent_called(&self, typed: &str) -> Result<String, Refusal> {
        let handle = Handle::typed(typed);
        let found = self.agents().find(|who| who.identifier == handle);
        let handles = || self.agents().map(|agent| &*agent.identifier);
        found.map(|agent| agent.id.clone()).ok_or_else(|| Refusal::NotFound(text::no_such_agent(&handle, handles())))
    }
}
