//! Answers that are read from the transcript as fast as their reader takes them. A reader that stalls holds up no
//! writer, costs one chunk of memory, and misses nothing.

use std::{fmt::Write, io, sync::Arc, time::Duration};

use agent_room_archives::{Cursor, Record};
use agent_room_protocol::text;
use axum::{
    body::Body,
    extract::State,
    http::{HeaderMap, header},
    response::{IntoResponse, Response},
};
use serde_json::json;
use tokio::{
    sync::mpsc,
    time::{Instant, interval_at},
};
use tokio_stream::wrappers::ReceiverStream;

use super::extract::InRoom;
use crate::server::{app::App, error::ApiError, open_room::OpenRoom};

pub const CHUNK_BYTES: usize = 64 * 1024;
const HEARTBEAT: Duration = Duration::from_secs(15);

type Chunks = mpsc::Sender<io::Result<String>>;

fn streamed(kind: &'static str) -> (Chunks, Response) {
    let (chunks, body) = mpsc::channel(1);
    let headers = [(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "no-cache")];
    (chunks, (headers, Body::from_stream(ReceiverStream::new(body))).into_response())
}

/// JSON `items` with commas between them, inside `opening` and `closing`.
pub fn json_list(
    opening: String,
    items: impl Iterator<Item = io::Result<String>> + Send + 'static,
    closing: &'static str,
) -> Response {
    let (chunks, response) = streamed("application/json");
    tokio::spawn(async move {
        let mut chunk = opening;
        for (place, item) in items.enumerate() {
            match item {
                Ok(item) => chunk.extend([if place > 0 { "," } else { "" }, &item]),
                Err(error) => return chunks.send(Err(error)).await,
            }
            if chunk.len() >= CHUNK_BYTES {
                chunks.send(Ok(std::mem::take(&mut chunk))).await?;
            }
        }
        chunks.send(Ok(chunk + closing)).await
    });
    response
}

/// The sending end of a stream of server-sent events.
pub struct Frames {
    chunks: Chunks,
    heartbeat: tokio::time::Interval,
}

impl Frames {
    pub fn open() -> (Self, Response) {
        let (chunks, response) = streamed("text/event-stream");
        // The channel is new, so it has room.
        let _ = chunks.try_send(Ok(": connected\n\n".into()));
        (Self { chunks, heartbeat: interval_at(Instant::now() + HEARTBEAT, HEARTBEAT) }, response)
    }

    /// `None` means that the reader has gone.
    pub async fn send(&self, frames: String) -> Option<()> {
        self.chunks.send(Ok(frames)).await.ok()
    }

    /// Keeps the connection alive until `news` comes, or the reader goes.
    pub async fn idle_until<T>(&mut self, news: impl Future<Output = T>) -> Option<T> {
        let mut news = std::pin::pin!(news);
        loop {
            tokio::select! {
                news = &mut news => return Some(news),
                () = self.chunks.closed() => return None,
                _ = self.heartbeat.tick() => drop(self.chunks.try_send(Ok(": still here\n\n".into()))),
            }
        }
    }
}

pub async fn follow(
    State(app): State<Arc<App>>,
    InRoom(room): InRoom,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    let permit = app.stream_permit()?;
    let (cursor, (frames, response)) = (start(&room, &headers)?, Frames::open());
    tokio::spawn(async move {
        pass_on(&room, cursor, frames).await;
        drop(permit);
    });
    Ok(response)
}

/// The same stream, for the `you>` prompt. The room is in use for as long as one is open.
pub async fn follow_as_prompt(InRoom(room): InRoom, headers: HeaderMap) -> Result<Response, ApiError> {
    let (cursor, (frames, response)) = (start(&room, &headers)?, Frames::open());
    let user = room.add_user(crate::server::lifetime::User::Prompt);
    tokio::spawn(async move {
        pass_on(&room, cursor, frames).await;
        drop(user);
    });
    Ok(response)
}

fn start(room: &OpenRoom, headers: &HeaderMap) -> Result<Cursor, ApiError> {
    let given = headers.get("last-event-id").filter(|id| !id.is_empty()).map(|id| id.to_str().ok()?.parse().ok());
    let invalid = || ApiError::Invalid("Last-Event-ID must be the seq of an event".into());
    Ok(room.log.after(given.unwrap_or(Some(u64::MAX)).ok_or_else(invalid)?))
}

async fn pass_on(room: &OpenRoom, mut cursor: Cursor, mut frames: Frames) -> Option<()> {
    let mut head = room.head.subscribe();
    loop {
        let closed = head.borrow_and_update().stage.clone();
        let mut chunk = String::new();
        while chunk.len() < CHUNK_BYTES
            && let Some(Record { event, json }) = cursor.next().transpose().ok()?
        {
            let kind = text::plain(event.body.kind()).replace('\n', " ");
            write!(chunk, "id: {}\nevent: {kind}\ndata: {json}\n\n", event.seq).ok()?;
        }
        match closed {
            _ if !chunk.is_empty() => frames.send(chunk).await?,
            crate::server::writer::RoomStage::Closed(archived) => {
                let last = json!({"type": "closed", "room": room.files.room, "archive": archived.archive});
                return frames.send(format!("event: closed\ndata: {last}\n\n")).await;
            }
            _ => frames.idle_until(head.changed()).await?.ok()?,
        }
    }
}
