//! The hub's routes. All of them are internal, and only a browser that `web --all` has signed in has any but the files.

use std::{sync::Arc, time::Duration};

use agent_room_protocol::RoomKey;
use axum::{
    Json, Router,
    extract::{FromRequestParts, Path, Request, State},
    http::{HeaderMap, request::Parts},
    middleware::{from_fn, map_request, map_response},
    response::{Redirect, Response},
    routing::{any, get, post},
};
use serde::{Deserialize, Serialize};
use tokio::{sync::watch, time::sleep};

use super::{
    forward::{self, Forwarder},
    room_list::{RoomListWatcher, Summaries},
    summary::RoomSummary,
};
use crate::server::{
    auth::{
        browser,
        credentials::{BrowserSession, all_rooms},
        sites::Site,
    },
    error::ApiError,
    http::{
        caching::forbid_caching,
        extract::JsonResult,
        sockets,
        streaming::{self, EventStream},
    },
    web,
};

/// Changes that come within this time of the last are sent together.
const BATCH_DELAY: Duration = Duration::from_millis(100);

pub struct HubState {
    pub rooms: Arc<RoomListWatcher>,
    pub forwarder: Forwarder,
    /// Its sender is dropped when the hub ends.
    pub stopping: watch::Receiver<()>,
}

pub fn router(state: Arc<HubState>) -> Router {
    Router::new()
        .route("/all/live", get(follow_rooms))
        .route("/r/{key}/open", post(open_room))
        .route("/r/{key}/page", get(pass_on))
        .route("/r/{key}/rooms/{*route}", any(pass_on))
        .layer(from_fn(sockets::upgrade_if_asked))
        .route("/", get(Redirect::to("/all")))
        .route("/all", get(web::index))
        .route("/r/{key}/", get(web::index))
        .route("/web/{*path}", get(web::asset))
        .route("/in/{code}", get(sign_in))
        .fallback(async || ApiError::NotFound("there is no such route".into()))
        .layer((map_response(forbid_caching), map_request(ensure_same_site)))
        .with_state(state)
}

async fn ensure_same_site(request: Request) -> Result<Request, ApiError> {
    Site::hub().ensure_same_site(&request)?;
    Ok(request)
}

async fn sign_in(Path(code): Path<String>, headers: HeaderMap) -> Response {
    web::redeem_link(&all_rooms(), &code, &headers)
}

/// The token of a browser that is signed in to all rooms.
struct SignedIn(String);

impl<S: Send + Sync> FromRequestParts<S> for SignedIn {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let refusal = || ApiError::Forbidden("you are not signed in; `agent-room web --all` prints a link".into());
        let (token, _) = browser::session_in_cookie(&all_rooms(), &parts.headers).ok_or_else(refusal)?;
        Ok(Self(token))
    }
}

#[derive(Deserialize)]
struct RoomInPath {
    key: String,
}

/// A key becomes part of a file's name, so it must be what `registry::key` makes.
fn room_key(Path(RoomInPath { key }): Path<RoomInPath>) -> Result<RoomKey, ApiError> {
    let is_key = key.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_key { Ok(key.into()) } else { Err(ApiError::NotFound("there is no such room".into())) }
}

/// Only this request opens a closed room. Opening starts the tasks that wait there, so a tab that merely reconnects
/// must not do it.
async fn open_room(_: SignedIn, room: Path<RoomInPath>) -> JsonResult<()> {
    forward::find_room(&room_key(room)?)?.open().await.map_err(ApiError::conflict)?;
    Ok(Json(()))
}

async fn pass_on(
    State(hub): State<Arc<HubState>>,
    SignedIn(token): SignedIn,
    room: Path<RoomInPath>,
    request: Request,
) -> Result<Response, ApiError> {
    let key = room_key(room)?;
    let full_path = request.uri().path_and_query().map(ToString::to_string).unwrap_or_default();
    let path = full_path.strip_prefix(&format!("/r/{key}"));
    let path = path.ok_or_else(|| ApiError::NotFound("there is no such room".into()))?;
    hub.forwarder.forward(&key, path, &token, request).await
}

/// The data of one server-sent event.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum HubUpdate {
    List {
        rooms: Vec<RoomSummary>,
        /// False while some room's transcript is still being read.
        is_complete: bool,
    },
    /// This is the last update. `web --revoke` also ends the hub, so the browser could not ask why its stream has ended.
    SignedOut {},
}

async fn follow_rooms(State(hub): State<Arc<HubState>>, SignedIn(token): SignedIn) -> Response {
    let (stream, response) = EventStream::open();
    tokio::spawn(async move { send_lists(&hub, &token, stream).await });
    response
}

/// Returns when the browser has gone or been signed out, or the hub ends.
async fn send_lists(hub: &HubState, token: &str, mut stream: EventStream) -> Option<()> {
    let mut list = hub.rooms.subscribe();
    let mut stopping = hub.stopping.clone();
    while BrowserSession::find(token).is_some() {
        stopping.has_changed().ok()?;
        let update = list.borrow_and_update().as_ref().map(list_update);
        if let Some(update) = update {
            stream.send(streaming::data_frame(&update).ok()?).await?;
            sleep(BATCH_DELAY).await;
        }
        let next_change = async {
            tokio::select! {
                _ = list.changed() => {}
                _ = stopping.changed() => {}
            }
        };
        stream.idle_until(next_change).await?;
    }
    stream.send(streaming::data_frame(&HubUpdate::SignedOut {}).ok()?).await
}

fn list_update(summaries: &Summaries) -> HubUpdate {
    let rooms: Vec<RoomSummary> = summaries.values().flatten().cloned().collect();
    HubUpdate::List { is_complete: rooms.len() == summaries.len(), rooms }
}
