//! The relays that run agents: their links, their reports, and what happens when one goes.

use agent_room_protocol::{
    Body, DeliveryState, Participant, Presence, Reason, Redacted, Request, RequestKind, RequestState, Role,
    api::{AgentState, AgentStatus},
    link::{DELIBERATE_EXITS, Hello, Mail, Order, Report},
    team::Conversation,
    text,
};

use super::{Refusal, Room, state::Letter};

/// One connection from a relay. The default stands for those that the last server had.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Link(pub u64);

#[derive(Default)]
pub struct Relay {
    pub instance: String,
    pub link: Link,
    /// A relay whose link is down has a few seconds to come back.
    pub up: bool,
    pub status: AgentStatus,
    pub hold: Option<Reason>,
    pub told: Option<Mail>,
    /// The agent's first prompt has no context from before this event.
    pub context_after: u64,
    pub has_claimed: bool,
}

impl Relay {
    /// One that has not linked yet.
    pub fn awaited(instance: String, link: Link) -> Self {
        Self { instance, link, ..Self::default() }
    }
}

impl Room {
    /// The relays of a server that was killed are still running, and will link again.
    pub(super) fn expect_relays(&mut self) {
        let is_busy = |who: &Participant| self.state.letters(&who.id).iter().any(|letter| letter.state.is_in_flight());
        // A headless member may well have had no relay, and its mail must not wait for one.
        let expected =
            self.agents().filter(|who| who.relayed && who.is_online() && (!who.terms.headless || is_busy(who)));
        self.relays = expected.map(|who| (who.id.clone(), Relay::default())).collect();
    }

    pub fn link(&mut self, link: Link, Hello { agent, instance, rejoin, headless }: Hello) -> Result<(), Refusal> {
        let (id, handle) = (self.id_for(&agent), agent.handle());
        let known = self.state.participant(&id);
        if known.is_some_and(|who| who.role == Role::Human && who.is_online()) {
            return Err(Refusal::Conflict(format!("@{handle} is a person in this room; give the agent another name")));
        }
        if (headless && !self.is_headless(&id)) || (rejoin && known.is_some_and(|who| who.removed)) {
            return Err(Refusal::Conflict(format!("@{handle} is no longer in this room")));
        }
        let is_rival =
            |relay: &&Relay| relay.instance != instance && (relay.up || (headless && !relay.instance.is_empty()));
        let rival = self.relays.get(&id).filter(is_rival).map(|relay| relay.link);
        if (rival.is_some() && (rejoin || headless))
            || self.relays.iter().any(|(other, relay)| *other != id && relay.instance == instance)
        {
            return Err(Refusal::Conflict(format!("another agent has taken the name @{handle}")));
        }
        // A relay that comes back finds its mode and its mail as it left them.
        if !rejoin || known.is_none() {
            if !headless {
                self.register(&agent)?;
            }
            self.orders.extend(rival.map(|exited| (exited, Order::Close)));
            self.abandon(&id, Reason::Lost);
            let opened = self.opened;
            let earlier = |letter: &Letter| letter.is_due() && letter.queued <= opened;
            self.mark(&id, earlier, DeliveryState::Held, Some(Reason::EarlierRun));
        }
        let joined = self.state.joined.get(&id).copied().unwrap_or_default();
        let context_after = if rejoin || headless { joined } else { joined.max(self.opened) };
        let status = AgentStatus { since: self.now, ..AgentStatus::default() };
        self.relays.insert(
            id,
            Relay { up: true, status, context_after, has_claimed: rejoin, ..Relay::awaited(instance, link) },
        );
        Ok(())
    }

    pub fn link_dropped(&mut self, link: Link) {
        self.relays.values_mut().filter(|relay| relay.link == link).for_each(|relay| relay.up = false);
    }

    /// The relay that had `link` has not come back in time.
    pub fn give_up_on(&mut self, link: Link) {
        let gone: Vec<String> = self.relays.extract_if(.., |_, relay| relay.link == link).map(|(id, _)| id).collect();
        for agent in gone {
            self.abandon(&agent, Reason::Lost);
            if !self.is_headless(&agent) {
                self.leave(&agent);
            }
        }
    }

    pub fn report(&mut self, instance: &str, report: Report) -> Result<(), Refusal> {
        let (agent, relay) = self.relay_of(instance)?;
        match report {
            Report::Status { status, hold } => {
                let detail = status.detail.as_deref().map(|detail| Redacted::new(detail).to_string());
                (relay.status, relay.hold) = (AgentStatus { detail, ..status }, hold);
                self.follow_status(&agent);
            }
            Report::Connected => self.come_online(&agent, Some(true)),
            Report::Conversation(id) if self.state.conversation(&agent).as_ref() == Some(&id) => {}
            Report::Conversation(id) => {
                let Participant { client, terms, .. } = self.member(&agent)?.clone();
                let id = text::one_line(&id, 1000);
                self.emit(Body::Conversation(Conversation { participant_id: agent, id, client, folder: terms.folder }));
            }
            Report::Receipt(receipt) => self.take_receipt(&agent, receipt),
            Report::Ask { request_id, .. } if self.state.requests.iter().any(|open| open.id == request_id) => {}
            Report::Ask { request_id: id, kind, summary } => {
                self.end_requests(&agent, |_| true, RequestState::Closed);
                let ((summary, secrets), state) = (Redacted::with_findings(&summary), RequestState::Open);
                // Nobody should allow a command that redaction may have hidden a part of.
                let is_hidden = Redacted::may_hide_words(&secrets);
                if is_hidden && self.is_headless(&agent) {
                    self.notice(&format!(
                        "@{} asked for something that redaction hides a part of, so it was denied",
                        self.handle(&agent)
                    ));
                    self.order(&agent, Order::Answer { request_id: id, allow: false })?;
                } else {
                    let kind = if is_hidden { RequestKind::Dialog } else { kind };
                    self.emit(Body::Request(Request { id, participant_id: agent, kind, summary, state }));
                }
            }
            Report::Settle { request_id, state } => self.end_requests(&agent, |open| open.id == request_id, state),
            Report::Notice(text) => self.notice(&format!("@{} {text}", self.handle(&agent))),
        }
        Ok(())
    }

    fn follow_status(&mut self, agent: &str) {
        let Some(status) = self.relays.get(agent).map(|relay| relay.status.clone()) else { return };
        let is_online = self.state.participant(agent).is_some_and(Participant::is_online);
        match (status.state == AgentState::Exited, is_online) {
            (true, true) => {
                self.leave(agent);
                if let Some(how) = status.detail.filter(|how| !DELIBERATE_EXITS.contains(&how.as_str())) {
                    let handle = self.handle(agent);
                    self.notice(&format!(
                        "@{handle} has exited ({how}). Its mail is kept; /restart @{handle} brings it back."
                    ));
                }
            }
            (false, false) => {
                let has_tools = self.state.participant(agent).and_then(|who| who.confirmed);
                self.come_online(agent, has_tools.map(|_| false));
            }
            _ => {}
        }
    }

    fn come_online(&mut self, agent: &str, confirmed: Option<bool>) {
        if let Some(who) = self.state.participant(agent).cloned() {
            self.change(Participant { status: Presence::Online, confirmed, ..who }, Body::Joined);
        }
    }

    /// What an agent had in flight is reported, never sent again: it may have acted on it.
    pub(super) fn abandon(&mut self, agent: &str, reason: Reason) {
        self.mark(agent, |letter| letter.state.is_in_flight(), DeliveryState::Failed, Some(reason));
        self.end_requests(agent, |_| true, RequestState::Closed);
    }

    fn end_requests(&mut self, agent: &str, which: impl Fn(&Request) -> bool, state: RequestState) {
        let open = self.state.requests.iter().filter(|open| open.participant_id == agent && which(open));
        for request in open.cloned().collect::<Vec<_>>() {
            self.emit(Body::Request(Request { state, ..request }));
        }
    }

    pub(super) fn linked(&self, agent: &str) -> Option<&Relay> {
        self.relays.get(agent).filter(|relay| relay.up)
    }

    /// Whether a live agent holds this id. One that has exited gives its name up to the next.
    pub(super) fn is_running(&self, agent: &str) -> bool {
        self.is_headless(agent) || self.linked(agent).is_some_and(|relay| relay.status.state != AgentState::Exited)
    }

    /// The agent that a relay runs.
    pub fn run_by(&mut self, instance: &str) -> Result<String, Refusal> {
        self.relay_of(instance).map(|(agent, _)| agent)
    }

    pub(super) fn relay_of(&mut self, instance: &str) -> Result<(String, &mut Relay), Refusal> {
        let found = self.relays.iter_mut().find(|(_, relay)| relay.instance == instance);
        // It tries again, and by then it has linked or been told why it cannot.
        found
            .map(|(id, relay)| (id.clone(), relay))
            .ok_or_else(|| Refusal::Unavailable("this relay is not linked".into()))
    }
}
