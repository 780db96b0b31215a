//! The relay's lines to the server. They outlast the server's restarts.

use std::time::Duration;

use agent_room_protocol::{
    DeliveryState, MessageId, Reason, Redacted, RelayId,
    api::{Envelope, NewMessage},
    client::{Backoff, Client, Error, Frames, Result},
    link::{Claim, Hello, Receipt, RelayCommand, Report, ScreenContents},
};
use tokio::sync::{mpsc, watch};

use crate::session::{Event, Events};

/// The least time between two pictures of the screen.
const PICTURE_PAUSE: Duration = Duration::from_millis(60);

/// Passes on the server's orders, and links again whenever the connection drops.
pub async fn listen(client: Client, hello: Hello, mut frames: Frames, events: Events) {
    let hello = Hello { rejoin: true, ..hello };
    loop {
        while let Some((_, data)) = frames.next().await {
            match serde_json::from_str(&data) {
                // The link stays up until the agent has gone: the server waits for that.
                Ok(RelayCommand::Close) => {
                    events.send(Event::Order(RelayCommand::Close));
                    return std::future::pending().await;
                }
                Ok(order) => events.send(Event::Order(order)),
                Err(_) => {}
            }
        }
        match persist(|| client.link(&hello)).await {
            Ok(again) => frames = again,
            Err(Error::Closed(_)) => return events.send(Event::Order(RelayCommand::Close)),
            Err(error) => return events.send(Event::Quit(Some(error.into()))),
        }
        events.send(Event::Relinked);
    }
}

/// Sends only the newest picture, on a line of its own, so that none delays a receipt.
pub async fn show_screens(client: Client, instance: RelayId, mut pictures: watch::Receiver<ScreenContents>) {
    while pictures.changed().await.is_ok() {
        let picture = pictures.borrow_and_update().clone();
        // A server that comes back asks afresh.
        let _ = client.show_screen(&instance, &picture).await;
        tokio::time::sleep(PICTURE_PAUSE).await;
    }
}

pub enum ServerCall {
    Report(Report),
    Claim(Claim),
    Answer { text: String, message_ids: Vec<MessageId> },
}

/// Runs errands one at a time and in order, each until the server has taken or refused it.
pub async fn run_errands(
    client: Client,
    hello: Hello,
    mut errands: mpsc::UnboundedReceiver<ServerCall>,
    events: Events,
) {
    while let Some(errand) = errands.recv().await {
        let report = match errand {
            ServerCall::Report(report) => report,
            ServerCall::Claim(claim) => {
                let batch = persist(|| client.claim(&hello.instance, &claim)).await;
                events.send(Event::Claimed(batch.unwrap_or_default()));
                continue;
            }
            ServerCall::Answer { text, message_ids } => {
                let reply_to = message_ids.last().and_then(|id| id.parse().ok());
                let envelope = Envelope { reply_to, ..Envelope::from_sender(client.room(), &hello.agent) };
                let message = NewMessage { envelope, content: text };
                let (state, reason, detail) = match persist(|| client.post(&message)).await {
                    Ok(_) => (DeliveryState::Answered, None, None),
                    Err(error) => (DeliveryState::Failed, Some(Reason::NoAnswer), Some(error.to_string())),
                };
                Report::Receipt(Receipt { message_ids, state, reason, detail })
            }
        };
        let report = bounded(report);
        // A refusal is final: the room has closed, or another relay has the name. The link says which.
        let _ = persist(|| client.report(&hello.instance, &report)).await;
    }
}

/// A CLI's error can be longer than the server takes. It is redacted before it is cut, so that no half key is left.
fn bounded(report: Report) -> Report {
    let cut = |text: String| Redacted::new(&text).opening(20, 1000).to_string();
    match report {
        Report::Receipt(receipt) => Report::Receipt(Receipt { detail: receipt.detail.map(cut), ..receipt }),
        Report::Notice(text) => Report::Notice(cut(text)),
        report => report,
    }
}

/// Tries until the answer is one that waiting will not change. A server that has just restarted, or whose disk is
/// full, answers with a 5xx.
async fn persist<T, F: Future<Output = Result<T>>>(attempt: impl Fn() -> F) -> Result<T> {
    let mut backoff = Backoff::default();
    loop {
        match attempt().await {
            Err(Error::Unreachable(_) | Error::Refused { status: 500.., .. }) => backoff.wait().await,
            outcome => return outcome,
        }
    }
}
