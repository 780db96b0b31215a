//! The one place that works out what waits for the human.

use agent_room_protocol::{
    Participant, Reason, Request, RequestKind, TaskNumber, ids,
    needs::{Need, NeedAction, NeedKind},
    tasks::{TaskState, TaskSummary},
    text,
};

use crate::{
    error::RoomError,
    mailbox::{Mailbox, PendingDelivery},
    room::Room,
};

impl Room {
    /// Open requests come first, then tasks, then mentions that wait. `tasks` are those that have not ended.
    pub(crate) fn needs(&self, tasks: &[TaskSummary]) -> Vec<Need> {
        let mut needs: Vec<Need> = self.state.open_requests.iter().map(|request| self.request_need(request)).collect();
        for task in tasks {
            let is_waiting_for_child = task.waits_for.is_some();
            let has_open_request = needs.iter().any(|need| need.task == Some(task.number));
            if task.state == TaskState::NeedsYou && !is_waiting_for_child && !has_open_request {
                needs.push(task_need(task));
            }
        }
        needs.extend(self.agents().filter_map(|agent| self.held_mentions_need(agent)));
        needs.extend(self.agents().filter_map(|agent| self.absent_agent_need(agent)));
        needs
    }

    /// Fails unless the question that an answer to the task would go to is the need with that id.
    pub fn ensure_still_asks(&self, number: TaskNumber, need_id: &str) -> Result<(), RoomError> {
        if task_need(&self.task(number)?.summary()).id == need_id {
            return Ok(());
        }
        Err(RoomError::Conflict(format!("task {number} no longer asks that, so your answer was not sent")))
    }

    fn request_need(&self, request: &Request) -> Need {
        let agent = self.handle_of(&request.participant_id);
        let summary = request.summary.clone();
        let kind = match request.kind {
            RequestKind::Permission => NeedKind::Permission { request: request.id.clone(), summary },
            RequestKind::Dialog => NeedKind::Dialog { request: request.id.clone(), summary },
        };
        let mut actions = kind.actions();
        if request.cannot_allow().is_some() {
            actions.retain(|action| *action != NeedAction::Allow);
        }
        Need {
            id: request.id.to_string(),
            task: request.run.map(|run| run.task),
            description: request.asks(&agent).unwrap_or_default(),
            actions,
            agent,
            kind,
        }
    }

    pub(crate) fn held_mentions_need(&self, agent: &Participant) -> Option<Need> {
        let held = self.select(&Mailbox::for_chat(&agent.id), PendingDelivery::needs_release);
        let reason = held.first()?.reason?;
        let handle = &agent.identifier;
        let kind = NeedKind::Held { count: held.len(), reason };
        Some(Need {
            id: format!("held_{}_{}", agent.id, held.last()?.message_seq),
            agent: handle.clone(),
            task: None,
            description: format!("messages for @{handle} are held: {}", reason.explain(handle)),
            actions: kind.actions(),
            kind,
        })
    }

    fn absent_agent_need(&self, agent: &Participant) -> Option<Need> {
        let waiting = self.select(&Mailbox::for_chat(&agent.id), PendingDelivery::is_due);
        let reason = waiting.first()?.reason.filter(|reason| matches!(reason, Reason::Exited | Reason::Away))?;
        let handle = &agent.identifier;
        let count = text::count(waiting.len(), "mention");
        let kind = NeedKind::Absent { count: waiting.len(), reason };
        Some(Need {
            id: format!("absent_{}_{}", agent.id, waiting.last()?.message_seq),
            agent: handle.clone(),
            task: None,
            description: format!("@{handle} has {count} waiting, but {}", reason.explain(handle)),
            actions: kind.actions(),
            kind,
        })
    }
}

fn task_need(task: &TaskSummary) -> Need {
    let reason = task.reason.clone().unwrap_or_default();
    let description = reason.to_string();
    let kind = match &task.question {
        Some(_) if task.is_verdict => NeedKind::Verdict,
        Some(question) => NeedKind::Question { question: question.clone() },
        None if task.can_land => NeedKind::Landing { reason },
        None => NeedKind::Stalled { reason },
    };
    Need {
        id: format!("task_{}_{}", task.number, ids::digest(&description, 8)),
        agent: task.agent.clone(),
        task: Some(task.number),
        description,
        actions: kind.actions(),
        kind,
    }
}
