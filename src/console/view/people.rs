//! The room's participants as the view knows them: their handles, their colours, and their coming and going.

use agent_room_protocol::{Message, Participant, ParticipantId, Role, RunnerKind, text};

use crate::app::render::style::speaker_colour;

/// Everyone who has been in the room, in the order in which they came.
#[derive(Default)]
pub struct People(Vec<Participant>);

impl People {
    pub fn update(&mut self, participant: &Participant) {
        match self.0.iter_mut().find(|known| known.id == participant.id) {
            Some(known) => known.clone_from(participant),
            None => self.0.push(participant.clone()),
        }
    }

    /// The handles that are worth completing, agents first. An agent that is away counts, because its messages wait.
    pub fn mentionable_handles(&self) -> Vec<String> {
        let mut people: Vec<&Participant> =
            self.0.iter().filter(|who| who.is_online() || (who.role == Role::Agent && !who.removed)).collect();
        people.sort_by_key(|who| who.role == Role::Human);
        people.iter().map(|who| who.identifier.to_string()).collect()
    }

    /// The id stands in for the handle of someone unknown.
    pub fn handle(&self, id: &ParticipantId) -> String {
        match self.0.iter().find(|who| who.id == *id) {
            Some(who) => who.identifier.to_string(),
            None => text::one_line(id, 100),
        }
    }

    /// Someone unknown gets a colour from their id, so that it is the same for each of their messages.
    pub fn colour(&self, id: &ParticipantId) -> &'static str {
        let index = self.0.iter().position(|who| who.id == *id);
        speaker_colour(index.unwrap_or_else(|| id.bytes().map(usize::from).sum()))
    }

    /// The name that a message is shown under. An agent that could be taken for a human is marked.
    pub fn speaker(&self, message: &Message) -> String {
        let name = message.speaker();
        if message.sender_type == Role::Agent && self.looks_human(&name) { format!("(agent) {name}") } else { name }
    }

    fn looks_human(&self, name: &str) -> bool {
        let looks_like_the_prompt =
            name.strip_prefix("you").is_some_and(|rest| !rest.starts_with(char::is_alphanumeric));
        looks_like_the_prompt || self.0.iter().any(|who| who.role == Role::Human && who.name.eq_ignore_ascii_case(name))
    }
}

pub fn describe_arrival(who: &Participant) -> String {
    let handle = &who.identifier;
    let client = text::one_line(&who.client, 20);
    if who.runner == RunnerKind::Headless {
        return format!("@{handle} joined ({client}, headless)");
    }
    match (who.role, who.confirmed) {
        (Role::Agent, Some(false)) => format!("launching @{handle} ({client})…"),
        (Role::Agent, Some(true)) => format!("@{handle} connected ({client})"),
        _ if who.runner.has_relay() => format!("@{handle} joined ({client})"),
        _ => format!("@{handle} joined"),
    }
}

/// There is nothing to say of an agent that was enrolled as away, and so has never been here.
pub fn describe_departure(who: &Participant) -> Option<String> {
    if who.removed {
        Some(format!("@{} was removed", who.identifier))
    } else if who.joined_at == who.last_seen_at {
        None
    } else {
        Some(format!("@{} left", who.identifier))
    }
}

pub fn describe_mode(who: &Participant) -> String {
    format!("@{} is now in mode {}", who.identifier, who.mode)
}
