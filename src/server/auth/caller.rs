//! Who may call, and for what.

use std::{collections::HashMap, sync::Arc};

use agent_room_protocol::{
    Handle, ParticipantId, Role, RunnerKind,
    api::{Envelope, Registration},
    ids,
};
use axum::{
    RequestExt,
    extract::{MatchedPath, Path, Request, State},
    http::{HeaderMap, header},
    middleware::Next,
    response::Response,
};

use super::browser::Browser;
use crate::server::auth::credentials::AgentToken;
use crate::server::{app::App, error::ApiError};

/// Who is calling. Each guarded route finds it among the request's extensions.
#[derive(Clone)]
pub enum Caller {
    Owner,
    Agent(AgentToken),
    Browser(Browser),
    /// With no token, under `--unsafe-no-auth`.
    Anyone,
}

pub async fn token(State(app): State<Arc<App>>, request: Request, next: Next) -> Result<Response, ApiError> {
    admit(identify(&app, request.headers()).ok_or(ApiError::NoToken)?, request, next).await
}

/// For the routes that `--unsafe-no-auth` opens.
pub async fn token_unless_waived(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let caller = identify(&app, request.headers()).or(app.config.no_auth.then_some(Caller::Anyone));
    admit(caller.ok_or(ApiError::NoToken)?, request, next).await
}

fn identify(app: &App, headers: &HeaderMap) -> Option<Caller> {
    let Some(authorization) = headers.get(header::AUTHORIZATION) else {
        return Browser::of(app, headers).map(Caller::Browser);
    };
    let (scheme, given) = authorization.to_str().ok()?.split_once(' ')?;
    let given = Some(given.trim()).filter(|_| scheme.eq_ignore_ascii_case("bearer"))?;
    // Digests are compared, so that the time taken says nothing of the token.
    match ids::digest(given, 64) == ids::digest(&app.owner_token, 64) {
        true => Some(Caller::Owner),
        false => AgentToken::of(given).filter(|grant| grant.data_dir == app.config.data_dir).map(Caller::Agent),
    }
}

async fn admit(caller: Caller, mut request: Request, next: Next) -> Result<Response, ApiError> {
    if matches!(caller, Caller::Agent(_) | Caller::Browser(_)) {
        let path =
            request.extract_parts::<Path<HashMap<String, String>>>().await.map(|Path(path)| path).unwrap_or_default();
        let route = request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str);
        let (method, route) = (request.method().as_str(), route.trim_start_matches("/rooms/{room}"));
        let is_in = |own: &str| path.get("room").is_none_or(|room| room == own);
        match &caller {
            Caller::Agent(grant)
                if !is_in(&grant.room)
                    || !is_for_agents(method, route, path.get("id").is_some_and(|id| *id == *id_of(grant))) =>
            {
                return Err(only(grant));
            }
            Caller::Browser(browser) if !is_in(&browser.room) || !is_for_browsers(method, route) => {
                return Err(ApiError::Forbidden("a browser cannot do that".into()));
            }
            _ => {}
        }
    }
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

fn is_for_agents(method: &str, route: &str, is_own_id: bool) -> bool {
    match (method, route) {
        ("GET", "/server" | "/status" | "/stream" | "/search" | "/messages" | "/messages/{id}") => true,
        ("POST", "/messages" | "/attachments" | "/participants") => true,
        ("POST", route) => route.starts_with("/relays"),
        ("DELETE", "/participants/{id}") => is_own_id,
        _ => false,
    }
}

/// What the page uses. No other stream ends when a browser is signed out, and no browser can let another in.
fn is_for_browsers(method: &str, route: &str) -> bool {
    match (method, route) {
        (_, "/page/link" | "/page/recheck") => false,
        ("GET", "/messages/{id}" | "/flows" | "/tasks" | "/tasks/{id}" | "/tasks/{id}/diff") => true,
        ("POST", "/messages" | "/attachments" | "/requests/{id}" | "/tasks/{id}/undo") => true,
        ("POST", "/interrupt" | "/restart" | "/continue") | ("PATCH", "/participants/{id}/mode") => true,
        (_, route) => route.starts_with("/page"),
    }
}

fn id_of(grant: &AgentToken) -> ParticipantId {
    ParticipantId::of(&grant.room, &grant.agent)
}

fn only(AgentToken { room, agent, .. }: &AgentToken) -> ApiError {
    ApiError::Forbidden(format!("this token is good only for being @{agent} in room {room}; use --name {agent}"))
}

impl Caller {
    /// Refuses an agent's token for any participant but its own.
    pub fn may_be(&self, id: &ParticipantId) -> Result<(), agent_room_room::RoomError> {
        match self {
            Self::Agent(grant) if *id != id_of(grant) => {
                Err(agent_room_room::RoomError::Forbidden(only(grant).to_string()))
            }
            _ => Ok(()),
        }
    }

    /// Only the owner says on what terms an agent is in the room.
    pub fn vet(&self, who: Registration) -> Result<Registration, ApiError> {
        match self {
            Self::Owner => Ok(who),
            Self::Anyone | Self::Browser(_) => Ok(Registration { launch: None, runner: RunnerKind::Unmanaged, ..who }),
            Self::Agent(grant) if who.handle() != grant.agent || Handle::of(&who.name) != grant.agent => {
                Err(only(grant))
            }
            Self::Agent(_) => Ok(Registration {
                id: None,
                role: Some(Role::Agent),
                mode: None,
                launch: None,
                runner: RunnerKind::Unmanaged,
                ..who
            }),
        }
    }

    /// An agent's token posts as that agent, whatever the message says.
    pub fn sign(&self, envelope: Envelope) -> Result<Envelope, ApiError> {
        let Self::Agent(grant) = self else { return Ok(envelope) };
        let sender_id = id_of(grant).parse().map_err(|_| only(grant))?;
        let sender_name =
            envelope.sender_name.filter(|name| Handle::of(name) == grant.agent).or(grant.agent.parse().ok());
        Ok(Envelope { sender_id, sender_name, sender_type: Some(Role::Agent), ..envelope })
    }
}
