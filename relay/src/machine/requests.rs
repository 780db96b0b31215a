//! Turning the agent's dialogs into requests in the room.

use std::time::{Duration, Instant};

use agent_room_protocol::{RelayId, RequestId, RequestState, link::Report};

use super::inputs::Dialog;
use crate::permissions::PendingPermission;

/// A dialog that is no known permission is announced only after this long. Its details may still arrive, or it may
/// be a passing frame.
const SETTLE: Duration = Duration::from_secs(1);

pub struct Requests {
    instance: RelayId,
    announced_count: u64,
    /// The permissions that the agent is waiting for, oldest first.
    permissions: Vec<AnnouncedPermission>,
    question: Option<Question>,
}

struct AnnouncedPermission {
    request_id: RequestId,
    permission: PendingPermission,
    replaces: Option<RequestId>,
    /// The request has been settled from the room, and its dialog has yet to close.
    is_answered: bool,
}

/// A dialog that only the agent's pane can answer.
struct Question {
    since: Instant,
    /// The report that has told the room of it, and the id in that report.
    announced: Option<(RequestId, Report)>,
}

impl Requests {
    pub fn new(instance: &RelayId) -> Self {
        Self { instance: instance.clone(), announced_count: 0, permissions: Vec::new(), question: None }
    }

    /// Returns the reports that bring the room up to date with `dialog`. `is_blocking` says whether the agent's start
    /// or any message waits for the dialog to close.
    pub fn observe(&mut self, dialog: Option<&Dialog>, is_blocking: bool, now: Instant) -> Vec<Report> {
        let waiting = dialog.map_or(&[][..], Dialog::permissions);
        let mut reports = self.close_permissions_not_in(waiting);
        match dialog {
            Some(Dialog::Question(summary)) => reports.extend(self.announce_question_if_due(summary, is_blocking, now)),
            _ => reports.extend(self.close_question()),
        }
        for permission in waiting {
            if !self.permissions.iter().any(|known| known.permission.number == permission.number) {
                reports.push(self.announce_permission(permission.clone(), None));
            }
        }
        reports
    }

    /// The reports that announce the open requests.
    pub fn announcements(&self) -> Vec<Report> {
        let open = self.permissions.iter().filter(|known| !known.is_answered);
        let mut reports: Vec<Report> = open.map(AnnouncedPermission::announcement).collect();
        if let Some(Question { announced: Some((_, report)), .. }) = &self.question {
            reports.push(report.clone());
        }
        reports
    }

    pub fn open_permission(&self, request_id: &RequestId) -> Option<&PendingPermission> {
        let known = self.permissions.iter().find(|known| known.request_id == *request_id)?;
        (!known.is_answered).then_some(&known.permission)
    }

    pub fn mark_answered(&mut self, request_id: &RequestId) {
        if let Some(known) = self.permissions.iter_mut().find(|known| known.request_id == *request_id) {
            known.is_answered = true;
        }
    }

    /// Opens a request for `changed` in the place of the one with that id. An answer to the old id then does nothing.
    pub fn ask_again(&mut self, request_id: &RequestId, changed: PendingPermission) -> Report {
        self.permissions.retain(|known| known.request_id != *request_id);
        self.announce_permission(changed, Some(request_id.clone()))
    }

    fn close_permissions_not_in(&mut self, waiting: &[PendingPermission]) -> Vec<Report> {
        let gone = self.permissions.extract_if(.., |known| !known.is_among(waiting));
        gone.filter(|known| !known.is_answered).map(|known| closed(known.request_id)).collect()
    }

    fn close_question(&mut self) -> Option<Report> {
        let (request_id, _) = self.question.take()?.announced?;
        Some(closed(request_id))
    }

    fn announce_permission(&mut self, permission: PendingPermission, replaces: Option<RequestId>) -> Report {
        let announced = AnnouncedPermission { request_id: self.next_id(), permission, replaces, is_answered: false };
        let report = announced.announcement();
        self.permissions.push(announced);
        report
    }

    fn announce_question_if_due(&mut self, summary: &str, is_blocking: bool, now: Instant) -> Option<Report> {
        let question = self.question.get_or_insert(Question { since: now, announced: None });
        let since = question.since;
        if question.announced.is_some() || !is_blocking || now - since < SETTLE {
            return None;
        }
        let request_id = self.next_id();
        let report = Report::AskInPane { request_id: request_id.clone(), summary: summary.into() };
        self.question = Some(Question { since, announced: Some((request_id, report.clone())) });
        Some(report)
    }

    fn next_id(&mut self) -> RequestId {
        self.announced_count += 1;
        format!("req_{}_{}", self.instance, self.announced_count).into()
    }
}

impl AnnouncedPermission {
    fn is_among(&self, waiting: &[PendingPermission]) -> bool {
        waiting.iter().any(|permission| permission.number == self.permission.number)
    }

    fn announcement(&self) -> Report {
        Report::AskPermission {
            request_id: self.request_id.clone(),
            permission: Box::new(self.permission.shown.as_ref().clone()),
            replaces: self.replaces.clone(),
        }
    }
}

fn closed(request_id: RequestId) -> Report {
    Report::Settle { request_id, state: RequestState::Closed }
}
