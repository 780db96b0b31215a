//! `send`: posting from a shell, and waiting for the replies.

use std::{path::PathBuf, process::ExitCode, time::Duration};

use agent_room_protocol::{
    Body, Delivery, DeliveryState, Event, Message, ParticipantId, Reason, Request, RequestId, RequestState, Role,
    api::{Envelope, NewMessage, Posted, Registration},
    client::{Client, Update},
};
use anyhow::Result;
use clap::Args;
use serde_json::json;

use crate::{
    app::{files::Files, history, output, render::markdown, requests::OpenRequest, steering},
    cli::{
        args::{NameArgs, RoomArgs, parse_seconds},
        exit, piped,
        progress::{self, Awaited},
        send_room,
    },
};

#[derive(Args)]
pub struct SendArgs {
    /// The message; quote it if a word starts with a hyphen
    #[arg(required_unless_present = "stdin", value_name = "TEXT")]
    words: Vec<String>,
    #[command(flatten)]
    room: RoomArgs,
    #[command(flatten)]
    user: NameArgs,
    /// Add piped text to the message; nothing in that text counts as a mention
    #[arg(long)]
    stdin: bool,
    /// Correct an agent in the middle of its turn; begin the message with its @name
    ///
    /// See docs/steering.md.
    #[arg(long)]
    steer: bool,
    /// Attach a file or a screenshot of up to 16 MB; repeat the flag for up to 10 files
    #[arg(long = "file", value_name = "PATH")]
    files: Vec<PathBuf>,
    /// Wait for the agents' replies, and print them
    ///
    /// One agent's reply is printed as it is. With several agents, each reply starts with `name> `.
    #[arg(short, long)]
    wait: bool,
    /// Stop waiting after this long; the agents carry on
    #[arg(long, value_name = "SECONDS", requires = "wait", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Exit with status 3 if a shell member's command fails
    #[arg(long, requires = "wait")]
    fail: bool,
    /// Use a new or changed team file without asking you first
    #[arg(long)]
    trust: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: SendArgs) -> Result<ExitCode> {
    let mut content = args.words.join(" ");
    // The pipe is read first, because a room that is opened for this message does not wait long for it.
    let piped = if args.stdin { Some(piped::read()?) } else { None };
    let files = Files::read(&args.files)?;
    let client = send_room::client_for(&args.room.choice(), &content, args.trust).await?;
    let mut envelope = Envelope::from_sender(client.room(), &Registration::new(args.user.name(), Role::Human));
    envelope.steer = args.steer;
    if let Some(piped) = piped {
        envelope.quoted_from = Some(content.len());
        content = if content.is_empty() { piped } else { format!("{content}\n\n{piped}") };
    }
    let posted = files.post(&client, NewMessage { envelope, content }).await?;
    output::warnings(&posted.warnings);
    if args.steer && !args.wait {
        output::warnings(&steering::first_news(&client, &posted).await?);
    }

    let mut code = ExitCode::SUCCESS;
    if args.wait {
        code = wait(&client, &posted, &args).await?;
    } else if args.json {
        output::json(&posted)?;
    } else {
        output::say(&format!("sent {}", posted.message.id))?;
    }
    piped::warn_if_unread();
    Ok(code)
}

async fn wait(client: &Client, posted: &Posted, args: &SendArgs) -> Result<ExitCode> {
    let mut waiter = ReplyWaiter::new(client, posted, !args.json).await;
    let following = tokio::time::timeout(args.timeout.unwrap_or(Duration::MAX), waiter.follow());
    let has_timed_out = match progress::show_during(client, Awaited::Agents(&posted.message.to), following).await {
        Ok(followed) => followed.map(|()| false)?,
        Err(_) => true,
    };

    for recipient in waiter.recipients.iter().filter(|recipient| !recipient.is_done()) {
        let how = if has_timed_out { "timed out waiting for" } else { "the room was closed while waiting for" };
        let hold = recipient.receipt.as_ref().and_then(|receipt| receipt.reason);
        let why = hold.map(|reason| format!(": {}", reason.why())).unwrap_or_default();
        output::warn(&format!("{how} @{}{why}", recipient.handle));
    }
    if waiter.recipients.is_empty() {
        output::warn("the message was posted, but it asks no agent, so there is no reply to wait for");
    }
    if args.json {
        let receipts: Vec<&Delivery> = waiter.recipients.iter().flat_map(|recipient| &recipient.receipt).collect();
        output::json(&json!({"message": posted, "replies": waiter.replies, "receipts": receipts}))?;
    }
    let has_failed_command = args.fail && waiter.recipients.iter().any(Recipient::has_failed_command);
    Ok(if has_failed_command {
        exit::FAILED.into()
    } else if !waiter.recipients.is_empty() && waiter.recipients.iter().all(Recipient::has_answered) {
        ExitCode::SUCCESS
    } else if has_timed_out {
        exit::TIMED_OUT.into()
    } else {
        exit::FAILED.into()
    })
}

/// An agent that the message prompts.
struct Recipient {
    id: ParticipantId,
    handle: String,
    /// Its newest receipt for the message.
    receipt: Option<Delivery>,
}

impl Recipient {
    fn is_done(&self) -> bool {
        self.receipt.as_ref().is_some_and(|receipt| receipt.state.is_final())
    }

    fn has_answered(&self) -> bool {
        self.receipt.as_ref().is_some_and(|receipt| receipt.state == DeliveryState::Answered)
    }

    fn has_failed_command(&self) -> bool {
        self.receipt.as_ref().and_then(|receipt| receipt.exit_status).is_some_and(|status| status != 0)
    }
}

/// What has come of one message so far.
struct ReplyWaiter<'a> {
    client: &'a Client,
    posted: &'a Posted,
    prints_replies: bool,
    recipients: Vec<Recipient>,
    /// All that the recipients have said since. A final receipt says which of these are replies.
    later_messages: Vec<Message>,
    replies: Vec<Message>,
    shown_requests: Vec<RequestId>,
}

impl<'a> ReplyWaiter<'a> {
    async fn new(client: &'a Client, posted: &'a Posted, prints_replies: bool) -> Self {
        let (members, requests) =
            client.status().await.map(|status| (status.participants, status.requests)).unwrap_or_default();
        let mut recipients = Vec::new();
        for id in &posted.message.to {
            let member = members.iter().find(|member| member.participant.id == *id);
            let handle = member.map_or(id.to_string(), |member| member.participant.identifier.to_string());
            recipients.push(Recipient { id: id.clone(), handle, receipt: None });
        }
        let mut waiter = Self {
            client,
            posted,
            prints_replies,
            recipients,
            later_messages: Vec::new(),
            replies: Vec::new(),
            shown_requests: Vec::new(),
        };
        // A request of the chat that was open before the message was posted holds the message up.
        for request in requests.iter().filter(|request| request.run.is_none()) {
            waiter.show_request(request);
        }
        waiter
    }

    fn recipient(&self, id: &ParticipantId) -> Option<&Recipient> {
        self.recipients.iter().find(|recipient| recipient.id == *id)
    }

    /// Returns when every recipient is done, or the room has closed.
    async fn follow(&mut self) -> Result<()> {
        let mut follower = self.client.follow(self.posted.seq);
        while !self.recipients.iter().all(Recipient::is_done) {
            match follower.next().await? {
                Update::Event(event, _) => self.on_event(*event).await?,
                Update::Closed(_) => break,
                Update::Lost => output::warn("lost the room's server; waiting for it to come back"),
                Update::Back => {}
            }
        }
        Ok(())
    }

    async fn on_event(&mut self, event: Event) -> Result<()> {
        match event.body {
            Body::Message(message) if self.recipient(&message.sender_id).is_some() => self.later_messages.push(message),
            Body::Delivery(receipt) if receipt.message_id == self.posted.message.id => self.on_receipt(receipt).await?,
            Body::Request(request) => self.show_request(&request),
            _ => {}
        }
        Ok(())
    }

    /// Shows an open request of an agent that is being waited for, once.
    fn show_request(&mut self, request: &Request) {
        let Some(asker) = self.recipient(&request.participant_id).filter(|asker| !asker.is_done()) else { return };
        if request.state == RequestState::Open && !self.shown_requests.contains(&request.id) {
            output::warn(&OpenRequest { request, agent: &asker.handle }.whole());
            self.shown_requests.push(request.id.clone());
        }
    }

    async fn on_receipt(&mut self, receipt: Delivery) -> Result<()> {
        if receipt.state.is_final() {
            for reply in self.later_messages.iter().filter(|message| receipt.reply_ids.contains(&message.id)) {
                if self.prints_replies {
                    self.print_reply(reply).await?;
                }
                self.replies.push(reply.clone());
            }
        }
        let recipient = self.recipients.iter_mut().find(|recipient| recipient.id == receipt.participant_id);
        let Some(recipient) = recipient else { return Ok(()) };
        // These holds end by themselves, or have a line of their own.
        let is_routine = matches!(receipt.reason, Some(Reason::Busy | Reason::Starting | Reason::Dialog));
        if !is_routine && let Some(explanation) = receipt.explain(&recipient.handle) {
            output::warn(&explanation);
        }
        recipient.receipt = Some(receipt);
        Ok(())
    }

    async fn print_reply(&self, reply: &Message) -> Result<()> {
        let mut text = reply.content.to_string();
        if reply.attachment.is_some() {
            text = history::whole_text(self.client, &reply.id).await?;
        }
        if self.recipients.len() > 1 {
            text = markdown::signed(&reply.speaker(), &text);
        }
        Ok(output::say(&text)?)
    }
}
