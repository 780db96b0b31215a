//! Who is in the room.

use agent_room_protocol::{
    Body, Handle, Mode, Participant, ParticipantId, Presence, Reason, Redacted, Role, RunnerKind,
    api::{ConversationChoice, Launch, Registration},
    team::{AgentSettings, MAX_CONTEXT, RESERVED_HANDLES},
    text, unknown_handle,
};

use crate::{
    error::RoomError,
    mailbox::{Mailbox, PendingDelivery},
    room::Room,
};

const MAX_PARTICIPANTS: usize = 1000;

impl Room {
    pub fn participants(&self) -> Vec<Participant> {
        self.state.participants.clone()
    }

    /// Adds a participant, or merges the registration with what is known of it.
    pub fn register(&mut self, registration: &Registration) -> Result<Participant, RoomError> {
        let participant = self.merge_registration(registration);
        let replaces_headless_agent = registration.launch.is_some() && self.is_idle_headless(&participant.id);
        let handle = registration.handle();
        if participant.role == Role::Agent && RESERVED_HANDLES.contains(&&*handle) {
            return Err(RoomError::Invalid(format!("an agent cannot be called @{handle}; choose another name")));
        }
        if self.is_running(&participant.id) && !replaces_headless_agent && registration.runner != RunnerKind::Remote {
            return Err(RoomError::Conflict(format!("@{handle} is already running in this room; choose another name")));
        }
        if self.state.participant(&participant.id).is_none() && self.state.participants.len() >= MAX_PARTICIPANTS {
            let message = format!("a room can have at most {MAX_PARTICIPANTS} members; use another room");
            return Err(RoomError::Conflict(message));
        }

        if replaces_headless_agent {
            self.dismiss_relay(&Mailbox::for_chat(&participant.id), Reason::Lost);
        }
        let event = if participant.is_online() { Body::Joined } else { Body::Left };
        let participant = self.log_participant(participant, event);
        self.explain_launch(&participant, registration.launch.as_ref());
        Ok(participant)
    }

    fn is_idle_headless(&self, agent: &ParticipantId) -> bool {
        let deliveries = self.state.deliveries(&Mailbox::for_chat(agent));
        self.is_headless(agent) && !deliveries.iter().any(PendingDelivery::is_in_flight)
    }

    /// The participant that a registration would result in.
    fn merge_registration(&self, new: &Registration) -> Participant {
        let id = self.id_for(new);
        let known = self.state.participant(&id);
        let role = new.role.or(known.map(|known| known.role)).unwrap_or_default();
        let default_client = if role == Role::Human { "human" } else { "unknown" };
        let identifier = match known {
            Some(known) if new.identifier.is_none() => known.identifier.clone(),
            _ => new.handle(),
        };
        let runner = match known {
            // An agent that is expected from another machine may have joined already.
            Some(known) if new.runner == RunnerKind::Remote && known.is_online() && !self.is_headless(&id) => {
                known.runner
            }
            _ => new.runner,
        };
        // The tools of a new launch have yet to attach.
        let was_confirmed = if new.launch.is_some() { None } else { known.and_then(|known| known.confirmed) };
        Participant {
            room: self.name.to_string(),
            name: new.name.to_string(),
            identifier,
            role,
            client: new.client.as_deref().or(known.map(|known| &*known.client)).unwrap_or(default_client).into(),
            mode: new.mode.or(known.map(|known| known.mode)).unwrap_or_default(),
            joined_at: known.map_or(self.now, |known| known.joined_at),
            last_seen_at: known.map_or(self.now, |known| known.last_seen_at),
            status: if runner == RunnerKind::Remote { Presence::Offline } else { Presence::Online },
            confirmed: new.confirmed.or(was_confirmed),
            runner,
            removed: false,
            settings: match &new.launch {
                Some(launch) => self.settings_for_launch(launch, known),
                None => known.map(|known| known.settings.clone()).unwrap_or_default(),
            },
            id,
        }
    }

    fn settings_for_launch(&self, launch: &Launch, known: Option<&Participant>) -> AgentSettings {
        let mut settings = launch.settings.clone();
        settings.role = settings.role.map(|role| Redacted::new(&role));
        settings.context = settings.context.map(|context| context.min(MAX_CONTEXT));
        settings.since = match launch.conversation {
            ConversationChoice::Fresh => Some(self.state.seq),
            ConversationChoice::Resume => known.and_then(|known| self.state.since_for_resuming(known)),
            ConversationChoice::Unchanged => known.and_then(|known| known.settings.since),
        };
        settings
    }

    /// Says so where a launch does not give what the human would expect.
    fn explain_launch(&mut self, agent: &Participant, launch: Option<&Launch>) {
        if let Some(warning) = launch.and_then(|launch| launch.warning.as_ref()) {
            self.notice(warning);
        }
        let handle = &agent.identifier;
        let is_resumed = launch.is_some_and(|launch| launch.conversation == ConversationChoice::Resume);
        if agent.runner == RunnerKind::Remote {
            self.notice(&format!("@{handle} is to join from another machine, with `agent-room run --server`"));
        } else if is_resumed && !agent.is_shell() && self.state.conversation(&agent.id).is_none() {
            self.notice(&format!("@{handle} has no earlier conversation here, so it starts fresh"));
        }
    }

    /// Returns whether the participant was known.
    pub fn leave(&mut self, id: &ParticipantId) -> bool {
        let Some(known) = self.state.participant(id).cloned() else { return false };
        self.log_participant(Participant { status: Presence::Offline, ..known }, Body::Left);
        true
    }

    pub fn set_mode(&mut self, id: &ParticipantId, mode: Mode) -> Result<Participant, RoomError> {
        let known = self.participant(id)?.clone();
        Ok(self.log_participant(Participant { mode, ..known }, Body::ModeChanged))
    }

    /// Logs `participant` in an event of that kind, unless nothing about it is new.
    pub(crate) fn log_participant(
        &mut self,
        mut participant: Participant,
        event: fn(Participant) -> Body,
    ) -> Participant {
        if self.state.participant(&participant.id) != Some(&participant) {
            participant.last_seen_at = self.now;
            self.emit(event(participant.clone()));
        }
        participant
    }

    pub(crate) fn participant(&self, id: &ParticipantId) -> Result<&Participant, RoomError> {
        let found = self.state.participant(id);
        found.ok_or_else(|| RoomError::NotFound(format!("no member has the id {}", text::one_line(id, 100))))
    }

    /// `name` is a handle as a person types it, with or without the @.
    pub(crate) fn agent_named(&self, name: &str) -> Result<&Participant, RoomError> {
        let handle = Handle::typed(name);
        let found = self.agents().find(|agent| agent.identifier == handle);
        found.ok_or_else(|| RoomError::NotFound(unknown_handle("no agent", &handle, self.agents())))
    }

    pub(crate) fn id_for(&self, registration: &Registration) -> ParticipantId {
        match registration.id.as_deref() {
            Some(id) => ParticipantId::from(id),
            None => ParticipantId::of(&self.name, &registration.handle()),
        }
    }

    pub(crate) fn handle_of(&self, id: &ParticipantId) -> Handle {
        self.state.participant(id).map_or_else(|| Handle::of(id), |known| known.identifier.clone())
    }

    /// The participants that a mention can name.
    pub(crate) fn members(&self) -> impl Iterator<Item = &Participant> + Clone {
        self.state.participants.iter().filter(|participant| !participant.removed)
    }

    pub(crate) fn agents(&self) -> impl Iterator<Item = &Participant> + Clone {
        self.members().filter(|member| member.role == Role::Agent)
    }
}
