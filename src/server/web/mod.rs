//! The web page: its files, signing in, and what it needs beyond the public routes. All of these routes are internal.

mod archives;
mod entries;
mod live;
mod markdown;

use std::sync::Arc;

use agent_room_protocol::{Handle, ParticipantId, RequestId, api::MAX_ATTACHMENT_BYTES, link::Keystrokes};
use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, Path, State},
    http::header,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    app::App,
    auth::browser::{self, Browser},
    error::ApiError,
    routes::{
        Answer, blocking,
        extract::{InRoom, JsonBody, TextBody},
    },
};
use crate::{
    app::{
        actions::Actor,
        slash::{self, Line},
    },
    config::trust::Consent,
    discovery::locate::Address,
};

macro_rules! embed {
    ($($name:literal),* $(,)?) => {[$(($name, include_str!(concat!("../../../web/", $name)))),*]};
}

const FILES: [(&str, &str); 21] = embed![
    "index.html",
    "icon.svg",
    "base.css",
    "views.css",
    "api.js",
    "archives.js",
    "chat.js",
    "composer.js",
    "dom.js",
    "format.js",
    "live.js",
    "main.js",
    "markdown.js",
    "needs.js",
    "outbox.js",
    "screen.js",
    "search.js",
    "task.js",
    "tasks.js",
    "team.js",
    "timeline.js",
];

/// With trusted types required and none allowed, no string can become markup even by a slip of ours.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

/// The files hold nothing of any room, so they need no token.
pub fn open() -> Router<Arc<App>> {
    Router::new()
        .route("/", get(async || file("index.html")))
        .route("/web/{name}", get(async |Path(name): Path<String>| file(&name)))
        .route("/in/{code}", get(browser::sign_in))
}

pub fn guarded() -> Router<Arc<App>> {
    Router::new()
        .route("/page", get(mailbox))
        .route("/rooms/{room}/page/link", post(browser::link))
        .route("/rooms/{room}/page/recheck", post(live::recheck))
        .route("/rooms/{room}/page/live", get(live::follow))
        .route("/rooms/{room}/page/entries", get(entries::page))
        .route("/rooms/{room}/page/markdown", post(render).layer(DefaultBodyLimit::max(MAX_ATTACHMENT_BYTES)))
        .route("/rooms/{room}/page/command", post(command))
        .route("/rooms/{room}/page/keys", post(keys))
        .route("/rooms/{room}/page/archives", get(archives::list))
        .route("/rooms/{room}/page/archive", get(archives::read))
        .route("/rooms/{room}/page/hits", get(archives::search))
}

fn file(name: &str) -> Result<Response, ApiError> {
    let (_, text) =
        FILES.iter().find(|(own, _)| *own == name).ok_or(ApiError::NotFound("there is no such file".into()))?;
    let kind = match name.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    };
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    Ok((headers, *text).into_response())
}

/// Who and where the page is.
async fn mailbox(Browser { room, name, can_type, .. }: Browser) -> Json<Value> {
    let command = |(name, usage, purpose)| json!({"name": name, "usage": usage, "purpose": purpose});
    let commands = slash::COMMANDS.into_iter().filter(|(name, ..)| !slash::ONLY_IN_A_TERMINAL.contains(name));
    let (id, commands) = (ParticipantId::of(&room, &Handle::of(&name)), commands.map(command).collect::<Vec<_>>());
    Json(json!({"room": room, "name": name, "id": id, "canType": can_type, "commands": commands}))
}

async fn render(TextBody(text): TextBody) -> Answer<Vec<markdown::Token>> {
    blocking(move || Ok(Json(markdown::tokens(&text)))).await
}

#[derive(Deserialize)]
struct Typed {
    line: String,
    /// The requests that were on the screen before the human began to type it.
    #[serde(default)]
    shown: Vec<RequestId>,
}

/// Reads a `/command` as the prompt does, and carries it out through the same routes. Gives null for a message.
async fn command(
    State(app): State<Arc<App>>,
    browser: Browser,
    JsonBody(typed): JsonBody<Typed>,
) -> Answer<Option<String>> {
    let line = slash::parse(&typed.line).map_err(ApiError::Invalid)?;
    if line == Line::Message {
        return Ok(Json(None));
    }
    let execute = async {
        let address = Address::Local { key: app.own_room.key.clone(), room: browser.room };
        let actor =
            Actor { address: &address, client: &address.client()?, name: browser.name, consent: Consent::Elsewhere };
        actor.execute(line, |id| typed.shown.iter().any(|shown| shown == id)).await
    };
    let said = execute.await.map_err(|error| ApiError::Conflict(format!("{error:#}")))?;
    Ok(Json(Some(said.warnings.into_iter().chain([said.text]).collect::<Vec<_>>().join("\n"))))
}

#[derive(Deserialize)]
struct Pressed {
    agent: String,
    #[serde(flatten)]
    keys: Keystrokes,
}

async fn keys(
    InRoom(room): InRoom,
    browser: Browser,
    JsonBody(Pressed { agent, keys }): JsonBody<Pressed>,
) -> Answer<()> {
    if !browser.can_type {
        return Err(ApiError::Forbidden("only a browser on the room's own machine can type into a terminal".into()));
    }
    room.writer.act(move |room| room.press_keys(&agent, keys)).await.map(Json)
}
