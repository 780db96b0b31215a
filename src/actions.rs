//! Room actions that take more than one route, or some choosing. The prompt and the shell commands share them.

use agent_room_protocol::{
    Handle, Message, Mode, Name, RequestKind, Role, Time,
    api::{MAX_PAGE, Member, Page, RoomStatus, Verdict},
    client::Client,
    text,
};
use anyhow::{Context, Result, bail};

/// One line for each participant: who, and what it is doing.
pub fn roster(status: &RoomStatus, now: Time) -> Vec<String> {
    let cells = |Member { participant: who, agent, waiting, held, .. }: &Member| {
        let mut doing = match (agent, waiting) {
            (Some(agent), _) => agent.glance(*waiting, now),
            (None, 0) => who.status.to_string(),
            (None, _) => format!("{} · {waiting} waiting", who.status),
        };
        doing.extend(held.map(|reason| format!(" · held: {}", reason.why())));
        doing.extend(
            (!who.terms.may_call.is_empty()).then(|| format!(" · may call {}", text::handles(&who.terms.may_call))),
        );
        let mode = if who.role == Role::Agent { who.mode.to_string() } else { String::new() };
        [format!("@{}", who.identifier), text::one_line(&who.client, 20), mode, doing]
    };
    let members = status.participants.iter().filter(|member| !member.participant.removed);
    crate::console::table(&members.map(cells).collect::<Vec<_>>())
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
    found.with_context(|| text::no_such_agent(&handle, agents.map(|member| &*member.participant.identifier)))
}

/// The human's answer to a permission request.
pub struct Answer {
    pub allow: bool,
    pub agent: Option<String>,
    pub reason: Option<String>,
    pub name: Name,
}

impl Answer {
    /// From `[@name] [reason]`.
    pub fn denial(words: &str, name: Name) -> Self {
        let (first, rest) = words.split_once(char::is_whitespace).unwrap_or((words, ""));
        let (agent, reason) = if first.starts_with(['@', '＠']) { (Some(first.into()), rest) } else { (None, words) };
        Self { allow: false, agent, reason: Some(reason.trim().to_owned()).filter(|reason| !reason.is_empty()), name }
    }

    /// Gives it to the one request that it can be meant for. `was_shown` says which ids the human has seen.
    pub async fn give(mut self, client: &Client, was_shown: impl Fn(&str) -> bool) -> Result<String> {
        let status = client.status().await?;
        // `/deny cc` names an agent as surely as `/deny @cc` does.
        if let (None, Some(words)) = (&self.agent, &self.reason)
            && words.split_whitespace().next().is_some_and(|first| agent_called(&status, first).is_ok())
        {
            self = Self::denial(&format!("@{words}"), self.name);
        }
        let named = self.agent.as_deref().map(|typed| agent_called(&status, typed)).transpose()?;
        let members =
            status.participants.iter().filter(|member| named.is_none_or(|named| std::ptr::eq(named, *member)));
        let open: Vec<_> =
            members.filter_map(|member| Some((&member.participant.identifier, member.request.as_ref()?))).collect();
        let answerable = || open.iter().filter(|(_, request)| request.kind == RequestKind::Permission);
        let (handle, request) = match (
            &answerable().filter(|(_, request)| was_shown(&request.id)).collect::<Vec<_>>()[..],
            answerable().next(),
            open.first(),
        ) {
            ([only], ..) => **only,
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
                let names: Vec<String> = several.iter().map(|(handle, _)| format!("@{handle}")).collect();
                bail!("several agents are asking; add {}", names.join(" or "))
            }
        };
        let verdict = Verdict { allow: self.allow, reason: self.reason, name: Some(self.name) };
        let request = client.answer(&request.id, &verdict).await?;
        Ok(format!("{}: @{handle} wanted to {}", request.state, text::one_line(&request.summary, 200)))
    }
}

/// The newest `count` messages, oldest first.
pub async fn last_messages(client: &Client, count: usize) -> Result<Vec<Message>> {
    let mut messages: Vec<Message> = Vec::new();
    while messages.len() < count {
        let limit = (count - messages.len()).min(MAX_PAGE);
        let before = messages.first().map(|oldest| oldest.id.clone());
        let page = client.messages(&Page { limit: Some(limit), before }).await?;
        let is_last = page.len() < limit;
        messages.splice(..0, page);
        if is_last {
            break;
        }
    }
    Ok(messages)
}

/// A message's text with all of its attachment.
pub async fn whole_text(client: &Client, message: &Message) -> Result<String> {
    if message.attachment.is_none() {
        return Ok(message.content.to_string());
    }
    let (mut whole, mut next) = (String::new(), Some(0));
    while let Some(offset) = next {
        let part = client.part(&message.id, offset, usize::MAX).await?;
        (whole, next) = (whole + &part.text, part.next);
    }
    Ok(whole)
}
