//! Who is calling, and for whom they may speak. Which routes each kind of caller has is in `routes/routers.rs`.

use agent_room_protocol::{
    Handle, ParticipantId, Role, RoomName, RunnerKind,
    api::{Envelope, Registration},
    ids,
};
use axum::http::{HeaderMap, header};

use super::{browser::Browser, credentials::AgentToken};
use crate::server::{app::App, error::ApiError};

/// Every request has one among its extensions.
#[derive(Clone)]
pub enum Caller {
    Owner,
    Agent(AgentToken),
    Browser(Browser),
    /// The request has no token or cookie that is good.
    Anonymous,
}

impl Caller {
    pub fn identify(app: &App, headers: &HeaderMap) -> Self {
        if !headers.contains_key(header::AUTHORIZATION) {
            return Browser::from_cookie(app, headers).map_or(Self::Anonymous, Self::Browser);
        }
        let Some(token) = bearer_token(headers) else { return Self::Anonymous };
        // Digests are compared, so that the time taken says nothing about the token.
        if ids::digest(token, 64) == ids::digest(&app.owner_token, 64) {
            return Self::Owner;
        }
        match AgentToken::find(token) {
            Some(agent) if agent.data_dir == app.config.data_dir => Self::Agent(agent),
            _ => Browser::from_hub(app, token, headers).map_or(Self::Anonymous, Self::Browser),
        }
    }

    /// The error for something that this caller may not do.
    pub fn refusal(&self) -> ApiError {
        match self {
            Self::Agent(AgentToken { room, agent, .. }) => {
                ApiError::Forbidden(format!("this token is only for @{agent} in room {room}; use --name {agent}"))
            }
            Self::Browser(_) => ApiError::Forbidden("a browser cannot do that".into()),
            Self::Owner | Self::Anonymous => ApiError::NoToken,
        }
    }

    /// An agent's token and a browser's cookie are each good for one room.
    pub fn ensure_may_enter(&self, room: &RoomName) -> Result<(), ApiError> {
        let own_room = match self {
            Self::Agent(agent) => &agent.room,
            Self::Browser(browser) => &browser.room,
            Self::Owner | Self::Anonymous => return Ok(()),
        };
        if room == own_room { Ok(()) } else { Err(self.refusal()) }
    }

    /// An agent's token is good for no participant but its own.
    pub fn ensure_may_act_as(&self, id: &ParticipantId) -> Result<(), ApiError> {
        match self {
            Self::Agent(agent) if *id != agent.participant_id() => Err(self.refusal()),
            _ => Ok(()),
        }
    }

    /// Takes out of a registration what this caller may not decide. Only the owner launches agents.
    pub fn restrict_registration(&self, mut registration: Registration) -> Result<Registration, ApiError> {
        if matches!(self, Self::Owner) {
            return Ok(registration);
        }
        registration.launch = None;
        registration.runner = RunnerKind::Unmanaged;
        if let Self::Agent(agent) = self {
            if registration.handle() != agent.agent || Handle::of(&registration.name) != agent.agent {
                return Err(self.refusal());
            }
            registration.id = None;
            registration.role = Some(Role::Agent);
            registration.mode = None;
        }
        Ok(registration)
    }

    /// An agent's token posts as that agent, whatever the envelope says.
    pub fn sign(&self, mut envelope: Envelope) -> Result<Envelope, ApiError> {
        let Self::Agent(agent) = self else { return Ok(envelope) };
        envelope.sender_id = agent.participant_id().parse().map_err(|_| self.refusal())?;
        envelope.sender_type = Some(Role::Agent);
        if envelope.sender_name.as_ref().is_none_or(|name| Handle::of(name) != agent.agent) {
            envelope.sender_name = agent.agent.parse().ok();
        }
        Ok(envelope)
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}
