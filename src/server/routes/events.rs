//! The room's events, as a list or as a stream. Both are read from the transcript.

use std::{fmt::Write, sync::Arc};

use agent_room_archives::{Cursor, Record};
use agent_room_protocol::{Time, text};
use axum::{extract::State, http::HeaderMap, response::Response};
use serde::Deserialize;
use serde_json::json;

use crate::server::{
    app::App,
    error::ApiError,
    http::{
        extract::{InRoom, Params},
        streaming::{CHUNK_BYTES, EventStream, json_list},
    },
    lifetime::User,
    open_room::OpenRoom,
    writer::RoomStage,
};

#[derive(Deserialize)]
pub struct EventsQuery {
    #[serde(default)]
    since: String,
}

pub async fn list(
    State(app): State<Arc<App>>,
    InRoom(room): InRoom,
    Params(EventsQuery { since }): Params<EventsQuery>,
) -> Result<Response, ApiError> {
    let last_seq = room.log.seq();
    let records: Box<dyn Iterator<Item = _> + Send> = if since.is_empty() {
        Box::new(room.log.after(last_seq.saturating_sub(app.limits.events as u64)))
    } else {
        Box::new(room.log.since(parse_since(&since)?))
    };
    let events = records
        .take_while(move |record| !record.as_ref().is_ok_and(|record| record.event.seq > last_seq))
        .map(|record| record.map(|record| record.json));
    Ok(json_list("[".into(), events, "]"))
}

/// A `+` in a time zone arrives as a space if it was not escaped.
fn parse_since(since: &str) -> Result<Time, ApiError> {
    since.parse().or_else(|_| since.replace(' ', "+").parse()).map_err(ApiError::Invalid)
}

pub async fn stream(
    State(app): State<Arc<App>>,
    InRoom(room): InRoom,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    let permit = app.stream_permit()?;
    open_stream(room, &headers, permit)
}

/// The same stream, for the `you>` prompt. The room is in use for as long as such a stream is open.
pub async fn stream_for_prompt(InRoom(room): InRoom, headers: HeaderMap) -> Result<Response, ApiError> {
    let user = room.add_user(User::Prompt);
    open_stream(room, &headers, user)
}

pub async fn stream_for_guest(InRoom(room): InRoom, headers: HeaderMap) -> Result<Response, ApiError> {
    let user = room.add_user(User::GuestPrompt);
    open_stream(room, &headers, user)
}

/// `guard` is dropped when the stream ends.
fn open_stream(room: Arc<OpenRoom>, headers: &HeaderMap, guard: impl Send + 'static) -> Result<Response, ApiError> {
    let cursor = room.log.after(last_event_id(headers)?.unwrap_or(u64::MAX));
    let (stream, response) = EventStream::open();
    tokio::spawn(async move {
        send_events(&room, cursor, stream).await;
        drop(guard);
    });
    Ok(response)
}

fn last_event_id(headers: &HeaderMap) -> Result<Option<u64>, ApiError> {
    let Some(id) = headers.get("last-event-id").filter(|id| !id.is_empty()) else { return Ok(None) };
    match id.to_str().unwrap_or_default().parse() {
        Ok(seq) => Ok(Some(seq)),
        Err(_) => Err(ApiError::Invalid("Last-Event-ID must be the seq of an event".into())),
    }
}

/// Runs until the room has closed or the reader has gone.
async fn send_events(room: &OpenRoom, mut cursor: Cursor, mut stream: EventStream) -> Option<()> {
    let mut head = room.head.subscribe();
    loop {
        // The stage is read before the log, so that no event is missed between the two.
        let stage = head.borrow_and_update().stage.clone();
        let frames = next_frames(&mut cursor)?;
        if !frames.is_empty() {
            stream.send(frames).await?;
        } else if let RoomStage::Closed(archived) = stage {
            let data = json!({"type": "closed", "room": room.files.room, "archive": archived.archive});
            return stream.send(format!("event: closed\ndata: {data}\n\n")).await;
        } else {
            stream.idle_until(head.changed()).await?.ok()?;
        }
    }
}

/// About one chunk of frames, or an empty text at the end of the log. It is `None` if the log cannot be read.
fn next_frames(cursor: &mut Cursor) -> Option<String> {
    let mut frames = String::new();
    while frames.len() < CHUNK_BYTES
        && let Some(record) = cursor.next()
    {
        let Record { event, json } = record.ok()?;
        let kind = text::plain(event.body.kind()).replace('\n', " ");
        write!(frames, "id: {}\nevent: {kind}\ndata: {json}\n\n", event.seq).ok()?;
    }
    Some(frames)
}
