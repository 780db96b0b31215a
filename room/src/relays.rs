//! The relays that run agents: their links, their reports, and what happens when one goes.

use agent_room_protocol::{
    Body, DeliveryState, Participant, ParticipantId, Presence, Reason, Redacted, RelayId, Request, RequestId,
    RequestKind, RequestState, Role, RunnerKind,
    api::{AgentState, AgentStatus},
    link::{ExitCause, Hello, QueueSummary, RelayCommand, Report},
    team::Conversation,
    text,
};

use super::{Mailbox, Room, RoomError, state::PendingDelivery};

/// One connection from a relay. The default stands for those that the last server had.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Link(pub u64);

#[derive(Default)]
pub struct Relay {
    pub instance: RelayId,
    pub link: Link,
    /// A relay whose link is down has a few seconds to come back.
    pub up: bool,
    pub status: AgentStatus,
    pub hold: Option<Reason>,
    /// What it was last told.
    pub told: Option<QueueSummary>,
    pub is_watched: Option<bool>,
    /// The agent's first prompt has no context from before this event.
    pub context_after: u64,
    pub has_claimed: bool,
}

impl Relay {
    /// One that has not linked yet.
    pub fn awaited(instance: RelayId, link: Link) -> Self {
        Self { instance, link, ..Self::default() }
    }
}

impl Room {
    /// The relays of a server that was killed are still running, and will link again.
    pub(crate) fn expect_relays(&mut self) {
        // A headless member may well have had no relay, and its mail must not wait for one.
        let in_panes = self.agents().filter(|who| who.runner.has_terminal() && who.is_online());
        let is_busy = |mailbox: &Mailbox| self.state.letters(mailbox).iter().any(|letter| letter.state.is_in_flight());
        let busy = self.with_mail().into_iter().filter(|mailbox| self.is_on_call(mailbox) && is_busy(mailbox));
        self.relays =
            in_panes.map(|who| Mailbox::of(&who.id)).chain(busy).map(|mailbox| (mailbox, Relay::default())).collect();
    }

    pub fn link(&mut self, link: Link, Hello { agent, instance, rejoin, run }: Hello) -> Result<(), RoomError> {
        let (mailbox, handle) = (Mailbox { agent: self.id_for(&agent), run }, agent.handle());
        let headless = agent.runner == RunnerKind::Headless;
        let known = self.state.participant(&mailbox.agent);
        if known.is_some_and(|who| who.role == Role::Human && who.is_online()) {
            return Err(RoomError::Conflict(format!(
                "@{handle} is a person in this room; give the agent another name"
            )));
        }
        let is_summoned = headless || run.is_some();
        if (is_summoned && !self.is_on_call(&mailbox)) || (rejoin && known.is_some_and(|who| who.removed)) {
            return Err(RoomError::Conflict(format!("@{handle} is no longer in this room")));
        }
        let is_rival =
            |relay: &&Relay| relay.instance != instance && (relay.up || (headless && !relay.instance.is_empty()));
        let rival = self.relays.get(&mailbox).filter(is_rival).map(|relay| relay.link);
        if (rival.is_some() && (rejoin || headless))
            || self.relays.iter().any(|(other, relay)| *other != mailbox && relay.instance == instance)
        {
            return Err(RoomError::Conflict(format!("another agent has taken the name @{handle}")));
        }
        // A relay that comes back finds its mode and its mail as it left them.
        if !rejoin || known.is_none() {
            if !headless {
                self.register(&agent)?;
            }
            self.orders.extend(rival.map(|exited| (exited, RelayCommand::Close)));
            self.abandon(&mailbox, Reason::Lost);
            let opened = self.opened;
            let earlier = |letter: &PendingDelivery| letter.is_due() && letter.queued <= opened && letter.run.is_none();
            self.mark(&mailbox, earlier, DeliveryState::Held, Some(Reason::EarlierRun));
        }
        if let Some(watch) = self.run_at(&mailbox).and_then(|run| self.watches.get_mut(&run)) {
            (watch.is_late, watch.is_interrupted) = (false, false);
        }
        let joined = self.state.joined.get(&mailbox.agent).copied().unwrap_or_default();
        let context_after = if rejoin || headless { joined } else { joined.max(self.opened) };
        let status = AgentStatus { since: self.now, ..AgentStatus::default() };
        self.relays.insert(
            mailbox,
            Relay { up: true, status, context_after, has_claimed: rejoin, ..Relay::awaited(instance, link) },
        );
        Ok(())
    }

    pub fn link_dropped(&mut self, link: Link) {
        self.relays.values_mut().filter(|relay| relay.link == link).for_each(|relay| relay.up = false);
    }

    /// The relay that had `link` has not come back in time.
    pub fn give_up_on(&mut self, link: Link) {
        let gone: Vec<Mailbox> =
            self.relays.extract_if(.., |_, relay| relay.link == link).map(|(mailbox, _)| mailbox).collect();
        for mailbox in gone {
            self.abandon(&mailbox, Reason::Lost);
            if mailbox.run.is_none() && !self.is_headless(&mailbox.agent) {
                self.leave(&mailbox.agent);
            }
        }
    }

    pub fn report(&mut self, instance: &RelayId, report: Report) -> Result<(), RoomError> {
        let (mailbox, relay) = self.relay_of(instance)?;
        let agent = &mailbox.agent;
        match report {
            Report::Status { status, hold, exit } => {
                let detail = status.detail.as_deref().map(|detail| Redacted::new(detail).to_string());
                (relay.status, relay.hold) = (AgentStatus { detail, ..status }, hold);
                self.follow_status(&mailbox, exit);
            }
            // A headless run is a session of its own, which says nothing of the member.
            Report::Connected | Report::Conversation(_) if mailbox.run.is_some() => {}
            Report::Connected => self.come_online(agent, Some(true)),
            Report::Conversation(id) if self.state.conversation(agent).as_ref() == Some(&id) => {}
            Report::Conversation(id) => {
                let Participant { id: participant_id, client, settings, .. } = self.member(agent)?.clone();
                let id = text::one_line(&id, 1000);
                self.emit(Body::Conversation(Conversation { participant_id, id, client, folder: settings.folder }));
            }
            Report::Receipt(receipt) => self.take_receipt(&mailbox, receipt),
            Report::Ask { request_id, .. } if self.state.requests.iter().any(|open| open.id == request_id) => {}
            Report::Ask { request_id, kind, summary } => self.ask(&mailbox, request_id, kind, &summary)?,
            Report::Settle { request_id, state } => self.end_requests(&mailbox, |open| open.id == request_id, state),
            Report::Notice(text) => self.notice(&format!("@{} {text}", self.handle(agent))),
            Report::Spent { spent, goes_on } => {
                if let Some(watch) = self.run_at(&mailbox).and_then(|run| self.watches.get_mut(&run)) {
                    (watch.spent, watch.goes_on) = (spent, goes_on);
                }
            }
        }
        Ok(())
    }

    fn ask(&mut self, mailbox: &Mailbox, id: RequestId, kind: RequestKind, summary: &str) -> Result<(), RoomError> {
        self.end_requests(mailbox, |_| true, RequestState::Closed);
        let ((summary, secrets), state) = (Redacted::with_findings(summary), RequestState::Open);
        // Nobody should allow a command that redaction may have hidden a part of.
        let is_hidden = Redacted::may_hide_words(&secrets);
        if is_hidden && self.is_on_call(mailbox) {
            let handle = self.handle(&mailbox.agent);
            self.notice(&format!("@{handle} asked for something that redaction hides a part of, so it was denied"));
            return self.order(mailbox, RelayCommand::Answer { request_id: id, allow: false });
        }
        let (kind, run) = (if is_hidden { RequestKind::Dialog } else { kind }, self.run_at(mailbox));
        self.emit(Body::Request(Request { id, participant_id: mailbox.agent.clone(), kind, summary, state, run }));
        Ok(())
    }

    fn follow_status(&mut self, mailbox @ Mailbox { agent, run }: &Mailbox, exit: Option<ExitCause>) {
        let Some(status) = self.relays.get(mailbox).filter(|_| run.is_none()).map(|relay| relay.status.clone()) else {
            return;
        };
        let is_online = self.state.participant(agent).is_some_and(Participant::is_online);
        match (status.state == AgentState::Exited, is_online) {
            (true, true) => {
                self.leave(agent);
                if let Some(how) = status.detail.filter(|_| !exit.is_some_and(ExitCause::is_deliberate)) {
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

    fn come_online(&mut self, agent: &ParticipantId, confirmed: Option<bool>) {
        if let Some(who) = self.state.participant(agent).cloned() {
            self.change(Participant { status: Presence::Online, confirmed, ..who }, Body::Joined);
        }
    }

    /// What an agent had in flight is reported, never sent again: it may have acted on it.
    pub(crate) fn abandon(&mut self, mailbox: &Mailbox, reason: Reason) {
        self.mark(mailbox, |letter| letter.state.is_in_flight(), DeliveryState::Failed, Some(reason));
        self.end_requests(mailbox, |_| true, RequestState::Closed);
    }

    fn end_requests(&mut self, mailbox: &Mailbox, which: impl Fn(&Request) -> bool, state: RequestState) {
        let is_its = |open: &&Request| self.state.mailbox(&open.participant_id, open.run) == *mailbox && which(open);
        for request in self.state.requests.iter().filter(is_its).cloned().collect::<Vec<_>>() {
            let request = Request { state, ..request };
            self.emit(Body::Request(request.clone()));
            self.pass_on_denial(&request);
        }
    }

    pub(crate) fn linked(&self, mailbox: &Mailbox) -> Option<&Relay> {
        self.relays.get(mailbox).filter(|relay| relay.up)
    }

    /// Whether a live agent holds this id. One that has exited gives its name up to the next.
    pub(crate) fn is_running(&self, agent: &ParticipantId) -> bool {
        let relay = self.linked(&Mailbox::of(agent));
        self.is_headless(agent) || relay.is_some_and(|relay| relay.status.state != AgentState::Exited)
    }

    /// The agent that a relay runs.
    pub fn run_by(&mut self, instance: &RelayId) -> Result<ParticipantId, RoomError> {
        self.relay_of(instance).map(|(mailbox, _)| mailbox.agent)
    }

    pub(crate) fn relay_of(&mut self, instance: &RelayId) -> Result<(Mailbox, &mut Relay), RoomError> {
        let found = self.relays.iter_mut().find(|(_, relay)| relay.instance == *instance);
        // It tries again, and by then it has linked or been told why it cannot.
        found.map(|(mailbox, relay)| (mailbox.clone(), relay)).ok_or(RoomError::RelayNotLinked)
    }
}
