//! Who is in the room.

use agent_room_protocol::{
    Body, Handle, Mode, Participant, Presence, Role,
    api::{Member, Registration, RoomStatus},
    ids, text,
};

use super::{Refusal, Room};

const MAX_PARTICIPANTS: usize = 1000;

/// An agent with one of these handles could be taken for everyone, for the human or for the room.
const NOT_FOR_AGENTS: [&str; 4] = ["all", "you", "room", "system"];

impl Room {
    pub fn participants(&self) -> Vec<Participant> {
        self.state.participants.clone()
    }

    pub fn status(&self) -> RoomStatus {
        let member = |who: &Participant| {
            let mut waiting = self.state.letters(&who.id).iter().filter(|letter| letter.state.is_waiting());
            Member {
                participant: who.clone(),
                agent: self.linked(&who.id).map(|relay| relay.status.clone()),
                waiting: waiting.clone().count(),
                held: waiting.find_map(|letter| letter.reason),
                request: self.state.requests.iter().find(|request| request.participant_id == who.id).cloned(),
            }
        };
        let participants = self.state.participants.iter().map(member).collect();
        RoomStatus { room: self.name.clone(), seq: self.state.seq, participants, warnings: Vec::new() }
    }

    /// Adds a participant, or merges `new` with what is known of it.
    pub fn register(&mut self, new: &Registration) -> Result<Participant, Refusal> {
        let (handle, id) = (new.handle(), self.id_for(new));
        let known = self.state.participant(&id);
        let role = new.role.or(known.map(|known| known.role)).unwrap_or_default();
        if role == Role::Agent && NOT_FOR_AGENTS.contains(&&*handle) {
            return Err(Refusal::Invalid(format!("an agent cannot be called @{handle}; choose another name")));
        }
        if self.is_running(&id) {
            return Err(Refusal::Conflict(format!("@{handle} is already running in this room; choose another name")));
        }
        if known.is_none() && self.state.participants.len() >= MAX_PARTICIPANTS {
            let message = format!("a room can have at most {MAX_PARTICIPANTS} participants; use another room");
            return Err(Refusal::Conflict(message));
        }
        let client = new.client.as_deref().or(known.map(|known| &*known.client));
        let who = Participant {
            room: self.name.to_string(),
            name: new.name.to_string(),
            identifier: known.filter(|_| new.identifier.is_none()).map_or(handle, |known| known.identifier.clone()),
            role,
            client: client.unwrap_or(if role == Role::Human { "human" } else { "unknown" }).into(),
            mode: new.mode.or(known.map(|known| known.mode)).unwrap_or_default(),
            joined_at: known.map_or(self.now, |known| known.joined_at),
            last_seen_at: known.map_or(self.now, |known| known.last_seen_at),
            status: Presence::Online,
            confirmed: new.confirmed.or(known.and_then(|known| known.confirmed)),
            relayed: new.relayed,
            id,
        };
        Ok(self.change(who, Body::Joined))
    }

    /// Whether the participant was known.
    pub fn leave(&mut self, id: &str) -> bool {
        let known = self.state.participant(id).cloned();
        known.map(|who| self.change(Participant { status: Presence::Offline, ..who }, Body::Left)).is_some()
    }

    pub fn set_mode(&mut self, id: &str, mode: Mode) -> Result<Participant, Refusal> {
        let missing = || Refusal::NotFound(format!("no participant has the id {}", text::one_line(id, 100)));
        let who = self.state.participant(id).ok_or_else(missing)?.clone();
        Ok(self.change(Participant { mode, ..who }, Body::ModeChanged))
    }

    pub(super) fn id_for(&self, who: &Registration) -> String {
        who.id.as_ref().map_or_else(|| ids::participant(&self.name, &who.handle()), ToString::to_string)
    }

    /// Logs `who`, unless nothing about it is new.
    pub(super) fn change(&mut self, mut who: Participant, body: fn(Participant) -> Body) -> Participant {
        if self.state.participant(&who.id) != Some(&who) {
            who.last_seen_at = self.now;
            self.emit(body(who.clone()));
        }
        who
    }

    pub(super) fn handle(&self, id: &str) -> Handle {
        self.state.participant(id).map_or_else(|| Handle::of(id), |who| who.identifier.clone())
    }

    pub(super) fn agents(&self) -> impl Iterator<Item = &Participant> {
        self.state.participants.iter().filter(|who| who.role == Role::Agent)
    }
}
