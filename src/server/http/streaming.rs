//! Responses that are produced only as fast as their reader takes them. A reader that stalls holds up no writer, costs
//! one chunk of memory, and misses nothing.

use std::{io, mem, pin::pin, time::Duration};

use axum::{
    body::Body,
    response::{IntoResponse, Response},
};
use serde::Serialize;
use tokio::{
    sync::mpsc,
    time::{Instant, Interval, interval_at},
};
use tokio_stream::wrappers::ReceiverStream;

pub const CHUNK_BYTES: usize = 64 * 1024;
pub const EVENT_STREAM: &str = "text/event-stream";
/// How long a reader that has stalled can delay a server's exit.
pub const DRAIN_TIMEOUT: Duration = Duration::from_millis(500);
const HEARTBEAT: Duration = Duration::from_secs(15);

type ChunkSender = mpsc::Sender<io::Result<String>>;

fn streamed_response(content_type: &'static str) -> (ChunkSender, Response) {
    let (chunks, body) = mpsc::channel(1);
    // Unless it is told not to, nginx holds a response back until its buffer is full.
    let headers = [("content-type", content_type), ("cache-control", "no-cache"), ("x-accel-buffering", "no")];
    (chunks, (headers, Body::from_stream(ReceiverStream::new(body))).into_response())
}

/// JSON `items` with commas between them, after `opening` and before `closing`.
pub fn json_list(
    opening: String,
    items: impl Iterator<Item = io::Result<String>> + Send + 'static,
    closing: &'static str,
) -> Response {
    let (chunks, response) = streamed_response("application/json");
    tokio::spawn(async move {
        let mut chunk = opening;
        for (index, item) in items.enumerate() {
            if index > 0 {
                chunk.push(',');
            }
            match item {
                Ok(item) => chunk += &item,
                Err(error) => return chunks.send(Err(error)).await,
            }
            if chunk.len() >= CHUNK_BYTES {
                chunks.send(Ok(mem::take(&mut chunk))).await?;
            }
        }
        chunks.send(Ok(chunk + closing)).await
    });
    response
}

/// One server-sent event.
pub fn data_frame(data: &impl Serialize) -> io::Result<String> {
    Ok(format!("data: {}\n\n", serde_json::to_string(data)?))
}

/// The sending end of a stream of server-sent events. Its methods return `None` once the reader has gone.
pub struct EventStream {
    chunks: ChunkSender,
    heartbeat: Interval,
}

impl EventStream {
    pub fn open() -> (Self, Response) {
        let (chunks, response) = streamed_response(EVENT_STREAM);
        // The channel is new, so it has room.
        let _ = chunks.try_send(Ok(": connected\n\n".into()));
        (Self { chunks, heartbeat: interval_at(Instant::now() + HEARTBEAT, HEARTBEAT) }, response)
    }

    pub async fn send(&self, frames: String) -> Option<()> {
        self.chunks.send(Ok(frames)).await.ok()
    }

    /// Keeps the connection alive until `next` is ready.
    pub async fn idle_until<T>(&mut self, next: impl Future<Output = T>) -> Option<T> {
        let mut next = pin!(next);
        loop {
            tokio::select! {
                value = &mut next => return Some(value),
                () = self.chunks.closed() => return None,
                _ = self.heartbeat.tick() => {
                    // A reader that has not taken the last chunk needs no heartbeat.
                    let _ = self.chunks.try_send(Ok(": still here\n\n".into()));
                }
            }
        }
    }
}
