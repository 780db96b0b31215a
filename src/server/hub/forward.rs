//! Passing a browser's request on to a room's own server, and the answer back.

use agent_room_protocol::{RoomKey, api::MAX_ATTACHMENT_BYTES, text};
use anyhow::Result;
use axum::{
    body::{Body, to_bytes},
    extract::Request,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use reqwest::redirect;

use crate::{
    discovery::{
        following::Source,
        registry::{self, Entry},
    },
    server::error::ApiError,
};

pub struct Forwarder(reqwest::Client);

impl Forwarder {
    pub fn new() -> Result<Self> {
        // A connection that is kept would delay the end of a room's server.
        let builder =
            reqwest::Client::builder().no_proxy().redirect(redirect::Policy::none()).pool_max_idle_per_host(0);
        Ok(Self(builder.build()?))
    }

    /// `path` is the room's own, with its query. The browser's `token` goes only to a server that is alive and this user's.
    pub async fn forward(
        &self,
        key: &RoomKey,
        path: &str,
        token: &str,
        request: Request,
    ) -> Result<Response, ApiError> {
        let Entry { room, url, .. } = open_room(key)?;
        let (parts, body) = request.into_parts();
        let mut outgoing = self.0.request(parts.method, format!("{url}{path}")).bearer_auth(token);
        // The request comes from this machine, also when the room listens on another of its addresses.
        outgoing = outgoing.header(header::HOST, "localhost");
        if let Some(content_type) = parts.headers.get(header::CONTENT_TYPE) {
            outgoing = outgoing.header(header::CONTENT_TYPE, content_type);
        }
        // A room refuses a larger body before it has been sent, and that would look like a room that does not answer.
        let too_large = format!("a request can have at most {}", text::size(MAX_ATTACHMENT_BYTES as u64));
        let body = to_bytes(body, MAX_ATTACHMENT_BYTES).await.map_err(|_| ApiError::TooLarge(too_large))?;
        let answer = outgoing.body(body).send().await;
        let answer = answer.map_err(|_| ApiError::Unavailable(format!("the server of room {room} does not answer")))?;
        if answer.status() == StatusCode::UNAUTHORIZED {
            let message =
                format!("the server of room {room} is of an older release; close the room, and open it again");
            return Err(ApiError::Conflict(message));
        }
        let status = answer.status();
        let mut headers = answer.headers().clone();
        headers.remove(header::CONNECTION);
        headers.remove(header::TRANSFER_ENCODING);
        Ok((status, headers, Body::from_stream(answer.bytes_stream())).into_response())
    }
}

fn open_room(key: &RoomKey) -> Result<Entry, ApiError> {
    match registry::live(key) {
        Some(entry) if entry.is_own() => Ok(entry),
        Some(Entry { room, server, .. }) => Err(ApiError::Conflict(format!(
            "room {room} is open in the server of room {}, whose web UI is for that room alone",
            server.room
        ))),
        None => Err(ApiError::Closed(find_room(key)?.files.room)),
    }
}

pub fn find_room(key: &RoomKey) -> Result<Source, ApiError> {
    let found = Source::all().map_err(ApiError::disk)?.into_iter().find(|source| source.key == *key);
    found.ok_or_else(|| ApiError::NotFound("there is no such room".into()))
}
