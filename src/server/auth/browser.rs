//! From a one-time link to a cookie.

use std::sync::Arc;

use agent_room_protocol::{Name, RoomName, api::Invitation};
use axum::{
    Json,
    extract::{FromRequestParts, Path, State},
    http::{HeaderMap, header, request::Parts},
    response::{IntoResponse, Redirect, Response},
};

use crate::server::{
    app::App,
    auth::{
        caller::Caller,
        credentials::{BrowserSession, COOKIE_LIFE},
        sites,
    },
    error::ApiError,
    routes::{
        Answer,
        extract::{InRoom, JsonBody},
    },
};

/// One that is signed in.
#[derive(Clone)]
pub struct Browser {
    pub room: RoomName,
    pub name: Name,
    pub can_type: bool,
    token: String,
}

impl Browser {
    pub(in crate::server) fn of(app: &App, headers: &HeaderMap) -> Option<Self> {
        let (wanted, lines) = (cookie_name(app), headers.get_all(header::COOKIE));
        let cookies = lines.iter().filter_map(|line| line.to_str().ok()).flat_map(|line| line.split(';'));
        cookies.filter_map(|pair| pair.trim().strip_prefix(&wanted)?.strip_prefix('=')).find_map(|token| {
            let BrowserSession { name, public, .. } = pass(app, token, headers).filter(|pass| !pass.is_link)?;
            let can_type = public.is_none() && app.is_on_loopback;
            Some(Self { room: app.config.room.clone(), name, can_type, token: token.into() })
        })
    }

    pub fn is_signed_in(&self) -> bool {
        BrowserSession::of(&self.token).is_some()
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Browser {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        match parts.extensions.get() {
            Some(Caller::Browser(browser)) => Ok(browser.clone()),
            _ => Err(ApiError::Forbidden("this is for the page, which `agent-room web` opens".into())),
        }
    }
}

/// One for this machine is no good through a tunnel.
fn pass(app: &App, token: &str, headers: &HeaderMap) -> Option<BrowserSession> {
    BrowserSession::of(token)
        .filter(|pass| pass.key == app.own_room.key && (pass.public.is_some() || sites::is_direct(headers)))
}

/// A browser keeps one set of cookies for all of a host's ports, and so for all rooms.
fn cookie_name(app: &App) -> String {
    format!("agent_room_{}", app.own_room.key.clone())
}

pub async fn link(
    State(app): State<Arc<App>>,
    InRoom(room): InRoom,
    JsonBody(Invitation { name, public }): JsonBody<Invitation>,
) -> Answer<String> {
    if room.files.room != app.config.room {
        return Err(ApiError::Conflict(format!("this server's page is for room {} alone", app.config.room)));
    } else if public.is_some() && app.config.no_auth {
        return Err(ApiError::Conflict(
            "under --unsafe-no-auth, a tunnel would let anyone post; open the room without it".into(),
        ));
    }
    let code = BrowserSession::link(app.own_room.key.clone(), name, public).map_err(ApiError::disk)?;
    room.promise_to_stay(crate::server::auth::credentials::LINK_LIFE);
    Ok(Json(format!("/in/{code}")))
}

/// A link that is spent leads to the page too, which says so unless that browser is signed in already.
pub async fn sign_in(State(app): State<Arc<App>>, Path(code): Path<String>, headers: HeaderMap) -> Response {
    let cookie = pass(&app, &code, &headers).filter(|pass| pass.is_link).and_then(|pass| {
        let secure =
            if pass.public.as_ref().is_some_and(|origin| origin.starts_with("https:")) { "; Secure" } else { "" };
        let (name, token, life) = (cookie_name(&app), pass.redeem(&code).ok()?, COOKIE_LIFE.as_secs());
        Some([(
            header::SET_COOKIE,
            format!("{name}={token}; Path=/; Max-Age={life}; HttpOnly; SameSite=Strict{secure}"),
        )])
    });
    (cookie, [(header::CACHE_CONTROL, "no-store")], Redirect::to("/")).into_response()
}
