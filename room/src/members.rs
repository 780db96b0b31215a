//! Who is in the room.

use agent_room_protocol::{
    Body, Handle, Mode, Participant, ParticipantId, Presence, Reason, Redacted, Role, RunnerKind,
    api::{AgentState, AgentStatus, ConversationChoice, Launch, Member, Registration, RoomStatus},
    team::{AgentSettings, MAX_CONTEXT, RESERVED_HANDLES},
    text,
};
use agent_room_work::Task;

use super::{Mailbox, Room, RoomError};

const MAX_PARTICIPANTS: usize = 1000;

impl Room {
    pub fn participants(&self) -> Vec<Participant> {
        self.state.participants.clone()
    }

    pub fn status(&self) -> RoomStatus {
        let member = |who: &Participant| {
            let mut waiting =
                self.state.letters(&Mailbox::of(&who.id)).iter().filter(|letter| letter.state.is_waiting());
            Member {
                participant: who.clone(),
                runner: who.runner,
                agent: self.agent_status(who),
                conversation: self.state.conversation(&who.id),
                waiting: waiting.clone().count(),
                held: waiting.find_map(|letter| letter.reason),
                request: self.state.requests.iter().find(|request| request.participant_id == who.id).cloned(),
            }
        };
        let participants = self.state.participants.iter().map(member).collect();
        RoomStatus {
            room: self.name.clone(),
            seq: self.state.seq,
            participants,
            rules: self.state.rules.clone(),
            requests: self.state.requests.clone(),
            tasks: self.state.work.unfinished().map(Task::line).collect(),
            warnings: Vec::new(),
        }
    }

    /// That of its relay. A headless member may have none, or one for each run, and then the busiest speaks for it.
    fn agent_status(&self, who: &Participant) -> Option<AgentStatus> {
        let is_headless = self.is_headless(&who.id);
        let own =
            self.relays.iter().filter(|(mailbox, _)| mailbox.agent == who.id && (is_headless || mailbox.run.is_none()));
        let urgency = |status: &&AgentStatus| (status.state == AgentState::NeedsYou, status.is_in_turn());
        let linked = own.clone().filter(|(_, relay)| relay.up).map(|(_, relay)| &relay.status).max_by_key(urgency);
        let state = if own.count() > 0 { AgentState::Starting } else { AgentState::Idle };
        let dormant =
            || AgentStatus { state, since: who.last_seen_at, via: "pipes, on demand".into(), ..AgentStatus::default() };
        linked.cloned().or(is_headless.then(dormant))
    }

    /// Adds a participant, or merges `new` with what is known of it.
    pub fn register(&mut self, new: &Registration) -> Result<Participant, RoomError> {
        let (handle, id) = (new.handle(), self.id_for(new));
        let known = self.state.participant(&id);
        let role = new.role.or(known.map(|known| known.role)).unwrap_or_default();
        if role == Role::Agent && RESERVED_HANDLES.contains(&&*handle) {
            return Err(RoomError::Invalid(format!("an agent cannot be called @{handle}; choose another name")));
        }
        // A launcher may put another in the place of a headless member that has nothing to do.
        let is_spare = new.launch.is_some()
            && self.is_headless(&id)
            && !self.state.letters(&Mailbox::of(&id)).iter().any(|letter| letter.state.is_in_flight());
        if self.is_running(&id) && !is_spare && new.runner != RunnerKind::Remote {
            return Err(RoomError::Conflict(format!("@{handle} is already running in this room; choose another name")));
        }
        if known.is_none() && self.state.participants.len() >= MAX_PARTICIPANTS {
            let message = format!("a room can have at most {MAX_PARTICIPANTS} participants; use another room");
            return Err(RoomError::Conflict(message));
        }
        let client = new.client.as_deref().or(known.map(|known| &*known.client));
        let (runner, status) = match (new.runner, known) {
            // An agent that is expected from another machine may have joined already.
            (RunnerKind::Remote, Some(known)) if known.is_online() && known.runner != RunnerKind::Headless => {
                (known.runner, Presence::Online)
            }
            (RunnerKind::Remote, _) => (RunnerKind::Remote, Presence::Offline),
            (runner, _) => (runner, Presence::Online),
        };
        let who = Participant {
            room: self.name.to_string(),
            name: new.name.to_string(),
            identifier: known.filter(|_| new.identifier.is_none()).map_or(handle, |known| known.identifier.clone()),
            role,
            client: client.unwrap_or(if role == Role::Human { "human" } else { "unknown" }).into(),
            mode: new.mode.or(known.map(|known| known.mode)).unwrap_or_default(),
            joined_at: known.map_or(self.now, |known| known.joined_at),
            last_seen_at: known.map_or(self.now, |known| known.last_seen_at),
            status,
            confirmed: new.confirmed.or(known.filter(|_| new.launch.is_none()).and_then(|known| known.confirmed)),
            runner,
            removed: false,
            settings: self.settings(new, known),
            id,
        };
        if is_spare {
            self.dismiss(&Mailbox::of(&who.id), Reason::Lost);
        }
        let body = if who.is_online() { Body::Joined } else { Body::Left };
        let who = self.change(who, body);
        if !who.is_online() {
            self.notice(&format!(
                "@{} is to join from another machine, with `agent-room run --server`",
                who.identifier
            ));
        } else if new.launch.as_ref().is_some_and(|launch| launch.conversation == ConversationChoice::Resume)
            && !who.is_shell()
            && self.state.conversation(&who.id).is_none()
        {
            self.notice(&format!("@{} has no earlier conversation here, so it starts fresh", who.identifier));
        }
        Ok(who)
    }

    fn settings(&self, new: &Registration, known: Option<&Participant>) -> AgentSettings {
        let resumed = known.and_then(|known| self.state.resumed_since(known));
        let known = known.map(|known| known.settings.clone()).unwrap_or_default();
        let Some(Launch { settings, conversation }) = new.launch.clone() else { return known };
        AgentSettings {
            role: settings.role.map(|role| Redacted::new(&role)),
            context: settings.context.map(|context| context.min(MAX_CONTEXT)),
            since: match conversation {
                ConversationChoice::Unchanged => known.since,
                ConversationChoice::Resume => resumed,
                ConversationChoice::Fresh => Some(self.state.seq),
            },
            ..settings
        }
    }

    /// Whether the participant was known.
    pub fn leave(&mut self, id: &ParticipantId) -> bool {
        let known = self.state.participant(id).cloned();
        known.map(|who| self.change(Participant { status: Presence::Offline, ..who }, Body::Left)).is_some()
    }

    pub fn set_mode(&mut self, id: &ParticipantId, mode: Mode) -> Result<Participant, RoomError> {
        let who = self.member(id)?.clone();
        Ok(self.change(Participant { mode, ..who }, Body::ModeChanged))
    }

    pub(crate) fn member(&self, id: &ParticipantId) -> Result<&Participant, RoomError> {
        let missing = || RoomError::NotFound(format!("no participant has the id {}", text::one_line(id, 100)));
        self.state.participant(id).ok_or_else(missing)
    }

    pub(crate) fn id_for(&self, who: &Registration) -> ParticipantId {
        who.id.as_ref().map_or_else(|| ParticipantId::of(&self.name, &who.handle()), |id| ParticipantId::from(&**id))
    }

    /// Logs `who`, unless nothing about it is new.
    pub(crate) fn change(&mut self, mut who: Participant, body: fn(Participant) -> Body) -> Participant {
        if self.state.participant(&who.id) != Some(&who) {
            who.last_seen_at = self.now;
            self.emit(body(who.clone()));
        }
        who
    }

    pub(crate) fn handle(&self, id: &ParticipantId) -> Handle {
        self.state.participant(id).map_or_else(|| Handle::of(id), |who| who.identifier.clone())
    }

    /// Those whom a mention can name.
    pub(crate) fn members(&self) -> impl Iterator<Item = &Participant> + Clone {
        self.state.participants.iter().filter(|who| !who.removed)
    }

    pub(crate) fn agents(&self) -> impl Iterator<Item = &Participant> + Clone {
        self.members().filter(|who| who.role == Role::Agent)
    }
}
