//! The relay's three connections to the server: commands down, calls up, and screens up. Each runs as a task of its
//! own, and carries on when the server restarts.

use std::{path::PathBuf, time::Duration};

use agent_room_protocol::{
    DeliveryState, Reason, Redacted, RelayId,
    api::{Envelope, NewMessage},
    client::{Backoff, Client, Error, Frames, Result},
    link::{Batch, Claim, Hello, Receipt, RelayCommand, Report, ScreenContents},
};
use tokio::{
    sync::{mpsc, watch},
    time::{Instant, sleep_until},
};
use tracing::{debug, info, warn};

use crate::{
    copies,
    drivers::VersionCheck,
    events::{Event, EventSender},
    step_outbox::StepOutbox,
};

/// The shortest time between two updates of the screen.
const SCREEN_INTERVAL: Duration = Duration::from_millis(60);
/// The shortest time between two batches of steps in the middle of a turn.
const STEP_INTERVAL: Duration = Duration::from_millis(200);
/// A CLI's error can be longer than the server accepts, so it is cut to this size.
const ERROR_LINES: usize = 20;
const ERROR_BYTES: usize = 1000;

/// Something that the session has for the server.
pub enum ServerCall {
    Report(Report),
    /// A report whose cause may be an old version of the agent's CLI.
    Trouble(Report),
    Claim(Claim),
    /// Posts the agent's words as a reply to the receipt's messages, and then sends the receipt.
    Answer {
        text: String,
        receipt: Receipt,
    },
}

impl ServerCall {
    /// The server takes a run's steps only until the run has ended, so those that wait go before such a call.
    fn may_end_turn(&self) -> bool {
        match self {
            Self::Report(Report::Status { status, .. }) => !status.is_in_turn(),
            Self::Report(Report::Receipt(_)) | Self::Trouble(_) | Self::Answer { .. } => true,
            _ => false,
        }
    }
}

/// Passes the server's commands to the session, and opens the link again whenever it drops.
pub async fn receive_commands(client: Client, hello: Hello, mut frames: Frames, events: EventSender) {
    let hello = Hello { rejoin: true, ..hello };
    loop {
        while let Some(command) = next_command(&mut frames).await {
            let is_close = command == RelayCommand::Close;
            events.send(Event::Command(command));
            if is_close {
                // The link stays open until the agent has exited, because the server waits for it to close.
                return std::future::pending().await;
            }
        }
        warn!("lost the link to the server");
        match retry(|| client.link(&hello)).await {
            Ok(new_frames) => {
                info!("the link to the server is back");
                frames = new_frames;
                events.send(Event::Relinked);
            }
            Err(Error::Closed(_)) => return events.send(Event::Command(RelayCommand::Close)),
            Err(error) => return events.send(Event::Quit(Some(error.into()))),
        }
    }
}

/// Returns `None` once the connection has ended.
async fn next_command(frames: &mut Frames) -> Option<RelayCommand> {
    loop {
        let (_, data) = frames.next().await?;
        match serde_json::from_str(&data) {
            Ok(command) => return Some(command),
            // The error's own text could quote keys that the human typed.
            Err(error) => warn!(kind = ?error.classify(), "ignored an unreadable command from the server"),
        }
    }
}

/// Sends only the newest screen. Screens do not share the queue of calls, so that none delays a receipt.
pub async fn send_screens(client: Client, instance: RelayId, mut screens: watch::Receiver<ScreenContents>) {
    while screens.changed().await.is_ok() {
        let screen = screens.borrow_and_update().clone();
        // There is no retry, because a server that comes back asks for the screen again.
        if let Err(error) = client.show_screen(&instance, &screen).await {
            debug!(%error, "could not send the screen");
        }
        tokio::time::sleep(SCREEN_INTERVAL).await;
    }
}

/// Makes the calls one at a time and in order, repeating each until the server has accepted or refused it.
pub async fn make_calls(
    client: Client,
    hello: Hello,
    relay_folder: PathBuf,
    mut calls: mpsc::UnboundedReceiver<ServerCall>,
    steps: StepOutbox,
    mut version_check: VersionCheck,
    events: EventSender,
) {
    let mut steps = StepSender { client: &client, instance: &hello.instance, outbox: steps, next_due: Instant::now() };
    while let Some(call) = steps.send_until_next(&mut calls).await {
        if call.may_end_turn() {
            steps.send().await;
        }
        match call {
            ServerCall::Report(report) => send_report(&client, &hello.instance, report).await,
            ServerCall::Trouble(report) => {
                for report in version_check.explain(report).await {
                    send_report(&client, &hello.instance, report).await;
                }
            }
            ServerCall::Claim(claim) => {
                let mut batch = send_claim(&client, &hello.instance, &claim).await;
                for notice in copies::fetch(&client, &relay_folder, &mut batch).await {
                    send_report(&client, &hello.instance, Report::Notice(notice)).await;
                }
                events.send(Event::Claimed(batch));
            }
            ServerCall::Answer { text, receipt } => {
                let receipt = post_answer(&client, &hello, text, receipt).await;
                send_report(&client, &hello.instance, Report::Receipt(receipt)).await;
            }
        }
    }
}

struct StepSender<'a> {
    client: &'a Client,
    instance: &'a RelayId,
    outbox: StepOutbox,
    next_due: Instant,
}

impl StepSender<'_> {
    /// Sends steps only while no call waits.
    async fn send_until_next(&mut self, calls: &mut mpsc::UnboundedReceiver<ServerCall>) -> Option<ServerCall> {
        loop {
            tokio::select! {
                biased;
                call = calls.recv() => return call,
                () = self.wait_until_due() => self.send().await,
            }
        }
    }

    async fn wait_until_due(&self) {
        sleep_until(self.next_due).await;
        self.outbox.wait_for_step().await;
    }

    async fn send(&mut self) {
        for batch in self.outbox.take() {
            if let Err(error) = retry(|| self.client.report_steps(self.instance, &batch)).await {
                debug!(%error, "the server refused some steps");
            }
            self.next_due = Instant::now() + STEP_INTERVAL;
        }
    }
}

/// A refused claim gives an empty batch.
async fn send_claim(client: &Client, instance: &RelayId, claim: &Claim) -> Batch {
    match retry(|| client.claim(instance, claim)).await {
        Ok(batch) => batch,
        Err(error) => {
            warn!(%error, "the server refused a claim");
            Batch::default()
        }
    }
}

/// Returns the receipt to send. An answer that the server refuses is a failure.
async fn post_answer(client: &Client, hello: &Hello, text: String, receipt: Receipt) -> Receipt {
    let reply_to = receipt.message_ids.last().and_then(|id| id.parse().ok());
    let envelope = Envelope { reply_to, ..Envelope::from_sender(client.room(), &hello.agent) };
    let message = NewMessage { envelope, content: text };
    match retry(|| client.post(&message)).await {
        Ok(_) => receipt,
        Err(error) => {
            warn!(%error, "the server refused the agent's answer");
            if receipt.state != DeliveryState::Answered {
                return receipt;
            }
            let detail = Some(error.to_string());
            Receipt { state: DeliveryState::Failed, reason: Some(Reason::NoAnswer), detail, ..receipt }
        }
    }
}

async fn send_report(client: &Client, instance: &RelayId, report: Report) {
    let report = match report {
        Report::Receipt(receipt) => Report::Receipt(Receipt {
            detail: receipt.detail.map(shorten),
            final_text: receipt.final_text.map(shorten),
            ..receipt
        }),
        Report::Notice(text) => Report::Notice(shorten(text)),
        report => report,
    };
    crate::log::report(&report);
    // A refusal is final: the room has closed, or another relay has the agent's name. The link will say which.
    if let Err(error) = retry(|| client.report(instance, &report)).await {
        warn!(%error, "the server refused a report");
    }
}

/// The text is redacted before it is cut, so that no half of a key is left.
fn shorten(text: String) -> String {
    Redacted::new(&text).first_lines(ERROR_LINES, ERROR_BYTES).to_string()
}

/// Repeats `attempt` until it gives a result that waiting would not change. A server that has just restarted, or whose
/// disk is full, replies with a 5xx status.
async fn retry<T, F: Future<Output = Result<T>>>(attempt: impl Fn() -> F) -> Result<T> {
    let mut backoff = Backoff::default();
    let mut has_logged = false;
    loop {
        match attempt().await {
            Err(error @ (Error::Unreachable(_) | Error::Refused { status: 500.., .. })) => {
                if !has_logged {
                    warn!(%error, "the server is unavailable; retrying");
                    has_logged = true;
                }
                backoff.wait().await;
            }
            result => return result,
        }
    }
}
