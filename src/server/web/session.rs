//! Signing a browser in, and telling it who and where it is.

use std::sync::Arc;

use agent_room_protocol::{Handle, Name, ParticipantId, RoomKey, RoomName, api::Invitation};
use axum::{
    Json,
    extract::{Path, State},
    http::{HeaderMap, header},
    response::{IntoResponse, Redirect, Response},
};
use serde::Serialize;

use crate::{
    config::paths,
    server::{
        app::App,
        auth::{
            browser::{self, Browser},
            credentials::{BrowserSession, LINK_LIFE},
        },
        error::ApiError,
        http::extract::{InRoom, JsonBody, JsonResult},
        typed_commands::CommandHelp,
    },
};

/// Answers with the path of a one-time link.
pub async fn issue_link(
    State(app): State<Arc<App>>,
    InRoom(room): InRoom,
    JsonBody(Invitation { name, public }): JsonBody<Invitation>,
) -> JsonResult<String> {
    if room.files.room != app.config.room {
        return Err(ApiError::Conflict(format!("this server's web UI is for room {} alone", app.config.room)));
    }
    if public.is_some() && app.config.no_auth {
        let message = "under --unsafe-no-auth, a tunnel would let anyone post; open the room without it";
        return Err(ApiError::Conflict(message.into()));
    }
    let code = BrowserSession::issue_link(room.key.clone(), name, public, app.config.port).map_err(ApiError::disk)?;
    room.promise_to_stay(LINK_LIFE);
    Ok(Json(format!("/in/{code}")))
}

pub async fn sign_in(State(app): State<Arc<App>>, Path(code): Path<String>, headers: HeaderMap) -> Response {
    redeem_link(&app.own_room.key, &code, &headers)
}

/// A link that has been used leads to the web UI too, which says so unless the browser is signed in already.
pub fn redeem_link(key: &RoomKey, code: &str, headers: &HeaderMap) -> Response {
    let set_cookie = browser::redeem_link(key, code, headers).map(|cookie| [(header::SET_COOKIE, cookie)]);
    (set_cookie, [(header::CACHE_CONTROL, "no-store")], Redirect::to("/")).into_response()
}

/// Who and where a browser is.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Session {
    room: RoomName,
    name: Name,
    id: ParticipantId,
    can_type: bool,
    commands: Vec<CommandHelp>,
    /// The project's folder. This and `room_flags` let the web UI spell out a shell command for the room.
    project: String,
    room_flags: Vec<String>,
}

pub async fn describe(State(app): State<Arc<App>>, browser: Browser) -> JsonResult<Session> {
    let mut room_flags = vec!["--room".into(), browser.room.to_string()];
    if app.config.data_dir != paths::data_dir(None).map_err(ApiError::disk)? {
        room_flags.extend(["--data-dir".into(), app.config.data_dir.to_string_lossy().into_owned()]);
    }
    Ok(Json(Session {
        id: ParticipantId::of(&browser.room, &Handle::of(&browser.name)),
        room: browser.room,
        name: browser.name,
        can_type: browser.can_type,
        commands: app.typed_commands.help(),
        project: app.config.project.to_string_lossy().into_owned(),
        room_flags,
    }))
}
