//! `send`: posting from a shell, and waiting for the replies.

use std::{process::ExitCode, time::Duration};

use agent_room_protocol::{
    Body, Delivery, DeliveryState, Message, ParticipantId, Reason, Role,
    api::{Envelope, NewMessage, Posted, Registration},
    client::{Client, Update},
};
use anyhow::Result;
use serde_json::json;

use super::piped;
use crate::app::render::markdown;
use crate::{
    app::{actions, output},
    cli::Send,
};

pub const NOT_ANSWERED: u8 = 3;
pub const TIMED_OUT: u8 = 4;

pub async fn run(args: Send) -> Result<ExitCode> {
    let client = args.place.client().await?;
    let mut content = args.words.join(" ");
    let mut envelope = Envelope::from_sender(client.room(), &Registration::new(args.speaker.name(), Role::Human));
    if args.stdin {
        envelope.quoted_from = Some(content.len());
        let piped = piped::read()?;
        content = if content.is_empty() { piped } else { format!("{content}\n\n{piped}") };
    }
    let posted = client.post(&NewMessage { envelope, content }).await?;
    posted.warnings.iter().for_each(|warning| output::warn(&format!("warning: {warning}")));
    match (args.wait, args.json) {
        (true, _) => return wait(&client, posted, args.timeout.unwrap_or(Duration::MAX), args.json).await,
        (false, true) => output::json(&posted)?,
        (false, false) => output::say(&format!("sent {}", posted.message.id))?,
    }
    Ok(ExitCode::SUCCESS)
}

/// What has come of one message so far.
struct Waiting<'a> {
    client: &'a Client,
    posted: &'a Posted,
    /// The id and handle of each agent that it triggers.
    agents: Vec<(ParticipantId, String)>,
    /// The newest for each agent.
    receipts: Vec<Delivery>,
    /// What those agents have said since, of which a final receipt names the replies.
    heard: Vec<Message>,
    replies: Vec<Message>,
    json: bool,
}

async fn wait(client: &Client, posted: Posted, patience: Duration, json: bool) -> Result<ExitCode> {
    let members = client.status().await.map(|status| status.participants).unwrap_or_default();
    let named = |id: &ParticipantId| {
        let member = members.iter().find(|member| member.participant.id == *id);
        (id.clone(), member.map_or(id.to_string(), |member| member.participant.identifier.to_string()))
    };
    let agents = posted.message.to.iter().map(named).collect();
    let mut waiting =
        Waiting { client, posted: &posted, agents, receipts: vec![], heard: vec![], replies: vec![], json };
    let timed_out =
        tokio::time::timeout(patience, waiting.follow()).await.map_or(Ok(true), |ended| ended.map(|()| false))?;

    for (id, handle) in waiting.agents.iter().filter(|(id, _)| !waiting.is_done(id)) {
        let hold = waiting.receipt(id).and_then(|receipt| receipt.reason).map(|reason| format!(": {}", reason.why()));
        let how = if timed_out { "timed out waiting for" } else { "the room was closed while waiting for" };
        output::warn(&format!("{how} @{handle}{}", hold.unwrap_or_default()));
    }
    if waiting.agents.is_empty() {
        output::warn("the message was posted, but it prompts no agent, so there is no reply to wait for");
    }
    if json {
        output::json(&json!({"message": posted, "replies": waiting.replies, "receipts": waiting.receipts}))?;
    }
    let answered = waiting.receipts.iter().filter(|receipt| receipt.state == DeliveryState::Answered).count();
    Ok(match answered > 0 && answered == waiting.agents.len() {
        true => ExitCode::SUCCESS,
        false => (if timed_out { TIMED_OUT } else { NOT_ANSWERED }).into(),
    })
}

impl Waiting<'_> {
    fn receipt(&self, agent: &ParticipantId) -> Option<&Delivery> {
        self.receipts.iter().find(|receipt| receipt.participant_id == *agent)
    }

    fn is_done(&self, agent: &ParticipantId) -> bool {
        self.receipt(agent).is_some_and(|receipt| receipt.state.is_final())
    }

    fn handle(&self, agent: &ParticipantId) -> Option<&str> {
        self.agents.iter().find(|(id, _)| id == agent).map(|(_, handle)| handle.as_str())
    }

    async fn follow(&mut self) -> Result<()> {
        let mut follower = self.client.follow(self.posted.seq);
        while !self.agents.iter().all(|(id, _)| self.is_done(id)) {
            match follower.next().await? {
                Update::Event(event, _) => match event.body {
                    Body::Message(message) if self.handle(&message.sender_id).is_some() => self.heard.push(message),
                    Body::Delivery(receipt) if receipt.message_id == self.posted.message.id => {
                        self.take(receipt).await?
                    }
                    Body::Request(request) if !self.is_done(&request.participant_id) => {
                        let line = self.handle(&request.participant_id).and_then(|handle| request.asks(handle));
                        line.inspect(|line| output::warn(line));
                    }
                    _ => {}
                },
                Update::Closed(_) => break,
                Update::Lost => output::warn("lost the room's server; waiting for it to come back"),
                Update::Back => {}
            }
        }
        Ok(())
    }

    async fn take(&mut self, receipt: Delivery) -> Result<()> {
        if receipt.state.is_final() {
            for reply in self.heard.iter().filter(|message| receipt.reply_ids.contains(&message.id)) {
                if !self.json {
                    let whole = actions::whole_text(self.client, reply).await?;
                    output::say(&if self.agents.len() == 1 {
                        whole
                    } else {
                        markdown::signed(&reply.speaker(), &whole)
                    })?;
                }
                self.replies.push(reply.clone());
            }
        }
        // These holds end by themselves, or have a line of their own.
        if !matches!(receipt.reason, Some(Reason::Busy | Reason::Starting | Reason::Dialog)) {
            self.handle(&receipt.participant_id)
                .and_then(|handle| receipt.explain(handle))
                .inspect(|line| output::warn(line));
        }
        self.receipts.retain(|earlier| earlier.participant_id != receipt.participant_id);
        self.receipts.push(receipt);
        Ok(())
    }
}
