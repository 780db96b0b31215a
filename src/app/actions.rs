//! Room actions that take more than one route, or some choosing. The prompt, the page and the shell commands share them.

use agent_room_protocol::{
    Event, Handle, Message, MessageId, Mode, Name, Request, RequestId, RequestKind, Role, TaskNumber,
    api::{MAX_PAGE, Member, Page, PermissionAnswer, RoomStatus},
    client::{Client, Update},
    text,
};
use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{config::trust::Consent, discovery::locate::Address};

/// What a command has to say.
#[derive(Default)]
pub struct CommandOutput {
    pub text: String,
    pub json: Value,
    pub warnings: Vec<String>,
    /// It did only a part of what was asked.
    pub falls_short: bool,
}

impl CommandOutput {
    pub fn new(text: String, json: impl Serialize) -> Self {
        Self { text, json: json!(json), ..Self::default() }
    }
}

/// A person, at one room.
pub struct Actor<'a> {
    pub address: &'a Address,
    pub client: &'a Client,
    pub name: Name,
    pub consent: Consent,
}

fn asker(status: &RoomStatus, request: &Request) -> Handle {
    let member = status.participants.iter().find(|member| member.participant.id == request.participant_id);
    member.map_or_else(|| Handle::of(&request.participant_id), |member| member.participant.identifier.clone())
}

pub async fn set_mode(client: &Client, typed: &str, mode: Mode) -> Result<String> {
    let status = client.status().await?;
    let who = client.set_mode(&agent_called(&status, typed)?.participant.id, mode).await?;
    Ok(format!("@{} is now in mode {}", who.identifier, who.mode))
}

fn agent_called<'a>(status: &'a RoomStatus, typed: &str) -> Result<&'a Member> {
    let handle = Handle::typed(typed);
    let agents = status.participants.iter().filter(|member| member.participant.role == Role::Agent);
    let found = agents.clone().find(|member| member.participant.identifier == handle);
    found.with_context(|| text::unknown_handle("no agent", &handle, agents.map(|member| &member.participant)))
}

/// The human's answer to a permission request.
pub struct Answer {
    pub allow: bool,
    pub agent: Option<String>,
    pub task: Option<TaskNumber>,
    pub reason: Option<String>,
    pub name: Name,
}

impl Answer {
    /// From `[@name] [reason]`.
    pub fn denial(words: &str, name: Name) -> Self {
        let (first, rest) = words.split_once(char::is_whitespace).unwrap_or((words, ""));
        let (agent, reason) = if first.starts_with(['@', '＠']) { (Some(first.into()), rest) } else { (None, words) };
        Self {
            allow: false,
            agent,
            task: None,
            reason: Some(reason.trim().to_owned()).filter(|reason| !reason.is_empty()),
            name,
        }
    }

    /// Gives it to the one request that it can be meant for. `was_shown` says which ids the human has seen.
    pub async fn give(mut self, client: &Client, was_shown: impl Fn(&RequestId) -> bool) -> Result<String> {
        let status = client.status().await?;
        // `/deny cc` names an agent as surely as `/deny @cc` does.
        if let (None, None, Some(words)) = (&self.agent, self.task, &self.reason)
            && words.split_whitespace().next().is_some_and(|first| agent_called(&status, first).is_ok())
        {
            self = Self::denial(&format!("@{words}"), self.name);
        }
        let named = self.agent.as_deref().map(|typed| agent_called(&status, typed)).transpose()?;
        let is_meant = |request: &&Request| {
            named.is_none_or(|named| named.participant.id == request.participant_id)
                && self.task.is_none_or(|task| request.run.is_some_and(|run| run.task == task))
        };
        let open: Vec<_> =
            status.requests.iter().filter(is_meant).map(|request| (asker(&status, request), request)).collect();
        let answerable = || open.iter().filter(|(_, request)| request.kind == RequestKind::Permission);
        let (handle, request) = match (
            &answerable().filter(|(_, request)| was_shown(&request.id)).collect::<Vec<_>>()[..],
            answerable().next(),
            open.first(),
        ) {
            ([only], ..) => *only,
            ([], Some((handle, request)), _) => {
                bail!(
                    "nothing was answered, because @{handle}'s request is a new one: it wants to {}",
                    text::one_line(&request.summary, 200)
                )
            }
            ([], None, Some((handle, _))) => bail!("@{handle}'s question can be answered only in its pane"),
            ([], ..) => {
                let whose = named.map(|named| format!(" from @{}", named.participant.identifier));
                bail!("no request is waiting{}", whose.unwrap_or_default())
            }
            (several, ..) => {
                let way = |(handle, request): &&(Handle, &Request)| match (request.run, self.task) {
                    (Some(run), None) => format!("use `task answer {}`", run.task),
                    _ => format!("add @{handle}"),
                };
                bail!("several agents are asking; {}", several.iter().map(way).collect::<Vec<_>>().join(" or "))
            }
        };
        let verdict = PermissionAnswer { allow: self.allow, reason: self.reason, name: Some(self.name) };
        Ok(client.answer(&request.id, &verdict).await?.outcome(handle).unwrap_or_default())
    }
}

/// The event after which the newest `count` messages come, if there are any.
pub async fn seq_before_last(client: &Client, count: usize) -> Result<Option<u64>> {
    let (mut oldest, mut left) = (None, count);
    while left > 0 {
        let limit = left.min(MAX_PAGE);
        let page = client.messages(&Page { limit: Some(limit), before: oldest.clone() }).await?;
        left = if page.len() < limit { 0 } else { left - limit };
        oldest = page.into_iter().next().map(|message| message.id).or(oldest);
    }
    let Some(oldest) = oldest else { return Ok(None) };
    Ok(Some(client.part(&oldest, u64::MAX, 1).await?.seq - 1))
}

/// The events from the newest `count` messages on, up to `last`.
pub async fn recent_events(client: &Client, count: usize, last: u64) -> Result<Vec<Event>> {
    let mut seq = seq_before_last(client, count).await?.unwrap_or(last);
    let (mut follower, mut events) = (client.follow(seq), Vec::new());
    while seq < last {
        let Update::Event(event, _) = follower.next().await? else { bail!("lost the room's server; try again") };
        seq = events.push_mut(*event).seq;
    }
    Ok(events)
}

/// A message's text with all of its attachment.
pub async fn whole_text(client: &Client, message: &Message) -> Result<String> {
    if message.attachment.is_some() {
        attached_text(client, &message.id).await
    } else {
        Ok(message.content.to_string())
    }
}

pub async fn attached_text(client: &Client, message_id: &MessageId) -> Result<String> {
    let (mut whole, mut next) = (String::new(), Some(0));
    while let Some(offset) = next {
        let part = client.part(message_id, offset, usize::MAX).await?;
        (whole, next) = (whole + &part.text, part.next);
    }
    Ok(whole)
}
