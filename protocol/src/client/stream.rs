//! Reading server-sent events, and following a room across dropped connections.

use std::{pin::Pin, time::Duration};

use reqwest::RequestBuilder;
use sse_stream::{Sse, SseStream};
use tokio::time::{sleep, timeout};
use tokio_stream::{Stream, StreamExt};

use super::{Client, Error, Method, Result, send};
use crate::{Event, api::Archived};

/// The server sends a comment every 15 seconds, so a longer silence is a dead connection.
const SILENCE: Duration = Duration::from_secs(40);

/// Pauses between tries: short at first, for a restart, then a second.
#[derive(Default)]
pub struct Backoff(u32);

impl Backoff {
    pub async fn wait(&mut self) {
        sleep(Duration::from_millis((20 << self.0.min(6)).min(1000))).await;
        self.0 += 1;
    }
}

/// The events of one connection.
pub struct Frames(Pin<Box<dyn Stream<Item = Option<Sse>> + Send>>);

impl Frames {
    pub(super) async fn open(request: RequestBuilder) -> Result<Self> {
        let silent = |_| Error::Unreachable("the room's server does not answer".into());
        let bytes = timeout(SILENCE, send(request)).await.map_err(silent)??.bytes_stream();
        Ok(Self::read(bytes.timeout(SILENCE).map_while(|chunk| chunk.ok()?.ok().map(Vec::from))))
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
    Back,
    Closed(Archived),
}

/// Every event of a room after a given one, once each and in order.
pub struct Follower {
    client: Client,
    after: u64,
    prompt: bool,
    frames: Option<Frames>,
    lost: bool,
}

impl Client {
    pub fn follow(&self, after: u64) -> Follower {
        Follower { client: self.clone(), after, prompt: false, frames: None, lost: false }
    }
}

impl Follower {
    /// Follows as the room's prompt: the room closes when its last prompt has gone.
    pub fn as_prompt(self) -> Self {
        Self { prompt: true, ..self }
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
                        (self.frames, self.lost) = (None, true);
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
            if self.frames.is_some() && std::mem::take(&mut self.lost) {
                return Ok(Update::Back);
            }
        }
    }

    async fn connect(&mut self) -> Result<Frames> {
        let path: &[&str] = if self.prompt { &["prompt"] } else { &["stream"] };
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
