//! Who may call: only this machine's own programs, and only with a token.

use std::{collections::HashMap, net::IpAddr, sync::Arc};

use agent_room_protocol::{
    Handle, Role,
    api::{Envelope, Registration},
    ids,
};
use axum::{
    RequestExt,
    extract::{MatchedPath, Path, Request, State},
    http::{HeaderMap, header, uri::Authority},
    middleware::Next,
    response::Response,
};

use super::{App, Refusal};
use crate::credentials::Grant;

/// Refuses web pages. A page on another site sends `Origin` or `Sec-Fetch-Site`, and one whose own name has been
/// pointed at this address sends that name as `Host`.
pub async fn no_other_sites(State(app): State<Arc<App>>, request: Request, next: Next) -> Result<Response, Refusal> {
    let headers = request.headers();
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or("?"));
    let host = text("host");
    if app.on_loopback && !host.is_none_or(is_loopback) {
        return Err(Refusal::Forbidden("this server answers only to localhost and loopback addresses".into()));
    }
    let foreign_origin = text("origin").is_some_and(|origin| host.is_none() || origin.strip_prefix("http://") != host);
    if foreign_origin || text("sec-fetch-site").is_some_and(|site| !matches!(site, "same-origin" | "none")) {
        return Err(Refusal::Forbidden("a page on another site cannot use this server".into()));
    }
    Ok(next.run(request).await)
}

/// Who is calling. Each guarded route finds it among the request's extensions.
#[derive(Clone)]
pub enum Caller {
    Owner,
    Agent(Grant),
    /// With no token, under `--unsafe-no-auth`.
    Anyone,
}

pub async fn token(State(app): State<Arc<App>>, request: Request, next: Next) -> Result<Response, Refusal> {
    admit(identify(&app, request.headers()).ok_or(Refusal::NoToken)?, request, next).await
}

/// For the routes that `--unsafe-no-auth` opens.
pub async fn token_unless_waived(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let caller = identify(&app, request.headers()).or(app.spec.no_auth.then_some(Caller::Anyone));
    admit(caller.ok_or(Refusal::NoToken)?, request, next).await
}

fn identify(app: &App, headers: &HeaderMap) -> Option<Caller> {
    let (scheme, given) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let given = Some(given.trim()).filter(|_| scheme.eq_ignore_ascii_case("bearer"))?;
    // Digests are compared, so that the time taken says nothing of the token.
    match ids::digest(given, 64) == ids::digest(&app.token, 64) {
        true => Some(Caller::Owner),
        false => Grant::of(given).filter(|grant| grant.data_dir == app.spec.data_dir).map(Caller::Agent),
    }
}

async fn admit(caller: Caller, mut request: Request, next: Next) -> Result<Response, Refusal> {
    if let Caller::Agent(grant) = &caller {
        let path =
            request.extract_parts::<Path<HashMap<String, String>>>().await.map(|Path(path)| path).unwrap_or_default();
        let route = request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str);
        let is_open = match (request.method().as_str(), route.trim_start_matches("/rooms/{room}")) {
            ("GET", "/server" | "/status" | "/stream" | "/search" | "/messages" | "/messages/{id}") => true,
            ("POST", "/messages" | "/attachments" | "/participants") => true,
            ("POST", "/relays" | "/relays/{id}/report" | "/relays/{id}/claim" | "/relays/{id}/tool") => true,
            ("DELETE", "/participants/{id}") => path.get("id") == Some(&id_of(grant)),
            _ => false,
        };
        if !is_open || path.get("room").is_some_and(|room| *room != *grant.room) {
            return Err(only(grant));
        }
    }
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

fn id_of(grant: &Grant) -> String {
    ids::participant(&grant.room, &grant.agent)
}

fn only(Grant { room, agent, .. }: &Grant) -> Refusal {
    Refusal::Forbidden(format!("this token is good only for being @{agent} in room {room}; use --name {agent}"))
}

impl Caller {
    /// Refuses an agent's token for any participant but its own.
    pub fn may_be(&self, id: &str) -> Result<(), Refusal> {
        match self {
            Self::Agent(grant) if id != id_of(grant) => Err(only(grant)),
            _ => Ok(()),
        }
    }

    /// Only the owner says on what terms an agent is in the room.
    pub fn vet(&self, who: Registration) -> Result<Registration, Refusal> {
        match self {
            Self::Owner => Ok(who),
            Self::Anyone => Ok(Registration { terms: None, away: false, ..who }),
            Self::Agent(grant) if who.handle() != grant.agent || Handle::of(&who.name) != grant.agent => {
                Err(only(grant))
            }
            Self::Agent(_) => {
                Ok(Registration { id: None, role: Some(Role::Agent), mode: None, terms: None, away: false, ..who })
            }
        }
    }

    /// An agent's token posts as that agent, whatever the message says.
    pub fn sign(&self, envelope: Envelope) -> Result<Envelope, Refusal> {
        let Self::Agent(grant) = self else { return Ok(envelope) };
        let sender_id = id_of(grant).parse().map_err(|_| only(grant))?;
        let sender_name =
            envelope.sender_name.filter(|name| Handle::of(name) == grant.agent).or(grant.agent.parse().ok());
        Ok(Envelope { sender_id, sender_name, sender_type: Some(Role::Agent), ..envelope })
    }
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    })
}
