//! Commands for one agent: setting its mode, and answering its permission requests.

use agent_room_protocol::{
    Handle, Mode, Participant, RequestId, Role, TaskNumber,
    api::{PermissionAnswer, RoomStatus},
    needs::{Need, NeedKind},
    text,
};
use anyhow::{Context, Result, bail};

use super::{actor::Actor, room_api::RoomApi};

/// An answer to a permission request, as a person gives it. It says which request it is for only loosely.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Approval {
    pub allow: bool,
    pub agent: Option<String>,
    pub task: Option<TaskNumber>,
    pub reason: Option<String>,
}

impl Approval {
    pub fn allow(agent: Option<String>) -> Self {
        Self { allow: true, agent, ..Self::default() }
    }

    /// Reads `[@name] [reason]`.
    pub fn deny(words: &str) -> Self {
        let (first, rest) = words.split_once(char::is_whitespace).unwrap_or((words, ""));
        let (agent, reason) = if first.starts_with(['@', '＠']) { (Some(first.into()), rest) } else { (None, words) };
        let reason = Some(reason.trim()).filter(|reason| !reason.is_empty());
        Self { allow: false, agent, task: None, reason: reason.map(Into::into) }
    }

    /// `/deny cc` names an agent as surely as `/deny @cc` does.
    fn with_agent_from_reason(self, status: &RoomStatus) -> Self {
        if self.agent.is_none()
            && self.task.is_none()
            && let Some(reason) = &self.reason
            && reason.split_whitespace().next().is_some_and(|first| agent_named(status, first).is_ok())
        {
            return Self::deny(&format!("@{reason}"));
        }
        self
    }
}

pub async fn set_mode(room: &impl RoomApi, agent_name: &str, mode: Mode) -> Result<String> {
    let status = room.status().await?;
    let agent = room.set_mode(agent_named(&status, agent_name)?.id.clone(), mode).await?;
    Ok(format!("@{} is now in mode {}", agent.identifier, agent.mode))
}

impl<R: RoomApi> Actor<'_, R> {
    /// Gives the answer to the one request that it can be meant for, and says what came of that.
    pub async fn approve(&self, approval: Approval) -> Result<String> {
        let status = self.room.status().await?;
        let approval = approval.with_agent_from_reason(&status);
        let (agent, request) = choose_request(&status, &approval, self.has_seen)?;
        let answer = PermissionAnswer { allow: approval.allow, reason: approval.reason, name: Some(self.name.clone()) };
        let answered = self.room.answer_request(request.clone(), answer).await?;
        Ok(answered.outcome(agent).unwrap_or_default())
    }
}

fn choose_request<'a>(
    status: &'a RoomStatus,
    approval: &Approval,
    has_seen: &dyn Fn(&RequestId) -> bool,
) -> Result<(&'a Handle, &'a RequestId)> {
    let agent = approval.agent.as_deref().map(|name| agent_named(status, name)).transpose()?;
    let meant = status
        .needs
        .iter()
        .filter(|need| agent.is_none_or(|agent| agent.identifier == need.agent))
        .filter(|need| approval.task.is_none() || need.task == approval.task);
    let mut seen = Vec::new();
    let mut unseen = Vec::new();
    let mut dialogs = Vec::new();
    for need in meant {
        match &need.kind {
            NeedKind::Permission { request, .. } if has_seen(request) => seen.push((need, request)),
            NeedKind::Permission { summary, .. } => unseen.push((&need.agent, summary)),
            NeedKind::Dialog { .. } => dialogs.push(&need.agent),
            NeedKind::Question { .. } | NeedKind::Verdict | NeedKind::Stalled { .. } | NeedKind::Held { .. } => {}
        }
    }
    if let [(need, request)] = seen[..] {
        return Ok((&need.agent, request));
    }
    if !seen.is_empty() {
        let ways: Vec<String> = seen.iter().map(|(need, _)| how_to_single_out(need, approval)).collect();
        bail!("several agents are asking; {}", ways.join(" or "));
    }
    if let Some((asker, summary)) = unseen.first() {
        let summary = text::one_line(summary, 200);
        bail!("nothing was answered, because @{asker}'s request is a new one: it wants to {summary}");
    }
    match (dialogs.first(), agent) {
        (Some(asker), _) => bail!("@{asker}'s question can be answered only in its pane"),
        (None, Some(agent)) => bail!("no request is waiting from @{}", agent.identifier),
        (None, None) => bail!("no request is waiting"),
    }
}

fn how_to_single_out(need: &Need, approval: &Approval) -> String {
    match need.task {
        Some(task) if approval.task.is_none() => format!("use `task answer {task}`"),
        _ => format!("add @{}", need.agent),
    }
}

fn agent_named<'a>(status: &'a RoomStatus, name: &str) -> Result<&'a Participant> {
    let handle = Handle::typed(name);
    let participants = status.participants.iter().map(|member| &member.participant);
    let agents = participants.filter(|participant| participant.role == Role::Agent);
    let found = agents.clone().find(|agent| agent.identifier == handle);
    found.with_context(|| text::unknown_handle("no agent", &handle, agents))
}
