//! Reading server-sent events, and following a room across dropped connections.

use std::{pin::Pin, time::Duration};

use reqwest::RequestBuilder;
use sse_stream::{Sse, SseStream};
use tokio::time::{sleep, timeout};
use tokio_stream::{Stream, StreamExt};

use super::{Client, Error, Method, Result, send};
use crate::{Event, api::Archived};

/// The server sends a comment every 15 seconds, so a longer silence is a dead connection.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(40);
const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// Pauses between tries. They are short at first, because a server restarts quickly.
#[derive(Default)]
pub struct Backoff {
    failures: u32,
}

impl Backoff {
    pub async fn wait(&mut self) {
        let pause = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(self.failures));
        sleep(pause.min(LONGEST_PAUSE)).await;
        self.failures += 1;
    }
}

/// The events of one connection.
pub struct Frames(Pin<Box<dyn Stream<Item = Option<Sse>> + Send>>);

impl Frames {
    pub(super) async fn open(request: RequestBuilder) -> Result<Self> {
        let Ok(response) = timeout(SILENCE_TIMEOUT, send(request)).await else {
            return Err(Error::Unreachable("the room's server does not answer".into()));
        };
        let bytes = response?.bytes_stream();
        // A silence or an error ends the stream.
        Ok(Self::read(bytes.timeout(SILENCE_TIMEOUT).map_while(|chunk| chunk.ok()?.ok().map(Vec::from))))
    }

    fn read(chunks: impl Stream<Item = Vec<u8>> + Send + 'static) -> Self {
        let chunks = chunks.map(|chunk| Ok::<_, std::convert::Infallible>(std::io::Cursor::new(chunk)));
        Self(Box::pin(SseStream::from_bytes_stream(chunks).map(std::result::Result::ok)))
    }

    /// The next event's type and data, or `None` once the connection has ended in any way.
    pub async fn next(&mut self) -> Option<(String, String)> {
        loop {
            if let Sse { event, data: Some(data), .. } = self.0.next().await?? {
                return Some((event.unwrap_or_default(), data));
            }
        }
    }
}

#[derive(Debug)]
pub enum Update {
    /// An event, and its JSON with any fields that this release does not know.
    Event(Box<Event>, String),
    /// The connection dropped. Following goes on, with no gap.
    Lost,
    /// The connection is there again.
    Back,
    Closed(Archived),
}

/// Every event of a room after a given one, once each and in order.
pub struct Follower {
    client: Client,
    after: u64,
    role: Following,
    frames: Option<Frames>,
    is_lost: bool,
}

/// What a follower means for the life of a server that was started on demand.
#[derive(Clone, Copy)]
pub enum Following {
    /// The server takes no notice of it.
    AsReader,
    /// A prompt that the room is there for. The room ends after it, although agents still run in panes.
    AsOwner,
    /// A prompt that has joined. The room stays for it, and can go on without it.
    AsGuest,
}

impl Client {
    pub fn follow(&self, after: u64) -> Follower {
        Follower { client: self.clone(), after, role: Following::AsReader, frames: None, is_lost: false }
    }
}

impl Follower {
    pub fn with_role(self, role: Following) -> Self {
        Self { role, ..self }
    }

    /// Safe to cancel: no event is skipped.
    pub async fn next(&mut self) -> Result<Update> {
        let mut backoff = Backoff::default();
        loop {
            if let Some(frames) = &mut self.frames {
                match frames.next().await {
                    Some((kind, data)) if kind == "closed" => {
                        return Ok(Update::Closed(serde_json::from_str(&data).unwrap_or_default()));
                    }
                    Some((_, data)) => {
                        let Ok(event) = serde_json::from_str::<Event>(&data) else { continue };
                        self.after = event.seq;
                        return Ok(Update::Event(Box::new(event), data));
                    }
                    None => {
                        self.frames = None;
                        self.is_lost = true;
                        return Ok(Update::Lost);
                    }
                }
            }
            match self.connect().await {
                Ok(frames) => self.frames = Some(frames),
                Err(Error::Closed(_)) => return Ok(Update::Closed(Archived::default())),
                Err(Error::Unreachable(_) | Error::Refused { status: 500.., .. }) => backoff.wait().await,
                Err(error) => return Err(error),
            }
            if self.frames.is_some() && std::mem::take(&mut self.is_lost) {
                return Ok(Update::Back);
            }
        }
    }

    async fn connect(&mut self) -> Result<Frames> {
        let path: &[&str] = match self.role {
            Following::AsReader => &["stream"],
            Following::AsOwner => &["prompt"],
            Following::AsGuest => &["prompt", "guest"],
        };
        Frames::open(self.client.untimed(Method::GET, path)?.header("last-event-id", self.after)).await
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn events_survive_any_split_and_a_torn_end(texts in prop::collection::vec("[a-z界👩: ]{0,12}", 0..5), size in 1..20usize) {
            let sent: Vec<_> = texts.iter().map(|text| ("message".to_owned(), format!("\"{text}\""))).collect();
            let wire: String = sent.iter().map(|(kind, data)| format!(": hi\n\nevent: {kind}\ndata: {data}\n\n")).collect();
            let chunks: Vec<_> = (wire + "event: message\ndata: \"to").as_bytes().chunks(size).map(Vec::from).collect();
            let mut frames = Frames::read(tokio_stream::iter(chunks));
            let got = tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
                let mut got = Vec::new();
                while let Some(frame) = frames.next().await {
                    got.push(frame);
                }
                got
            });
            prop_assert_eq!(got, sent);
        }
    }
}
