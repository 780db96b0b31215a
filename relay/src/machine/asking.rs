//! Turning the agent's dialogs into requests in the room.

use std::time::{Duration, Instant};

use agent_room_protocol::{RelayId, RequestId, RequestKind, RequestState, link::Report};

use super::Activity;

/// A dialog with no details is announced only after this long: they may still come, or it may be a passing frame.
const SETTLE: Duration = Duration::from_secs(1);

pub struct Asking {
    instance: RelayId,
    count: u64,
    shown: Option<Shown>,
}

struct Shown {
    permission: Option<u64>,
    summary: String,
    since: Instant,
    id: Option<RequestId>,
    answered: bool,
}

impl Asking {
    pub fn new(instance: &RelayId) -> Self {
        Self { instance: instance.clone(), count: 0, shown: None }
    }

    pub fn watch(&mut self, activity: &Activity, matters: bool, now: Instant) -> Vec<Report> {
        let dialog = if let Activity::Dialog(dialog) = activity { Some(dialog) } else { None };
        let mut reports = Vec::new();
        let gone = self.shown.take_if(|shown| dialog.is_none_or(|dialog| dialog.permission != shown.permission));
        if let Some(Shown { id: Some(request_id), answered: false, .. }) = gone {
            reports.push(Report::Settle { request_id, state: RequestState::Closed });
        }
        let Some(dialog) = dialog else { return reports };
        let fresh =
            || Shown { permission: dialog.permission, summary: String::new(), since: now, id: None, answered: false };
        let shown = self.shown.get_or_insert_with(fresh);
        if shown.id.is_none() && (shown.permission.is_some() || (matters && now - shown.since >= SETTLE)) {
            self.count += 1;
            shown.id = Some(format!("req_{}_{}", self.instance, self.count).into());
            shown.summary.clone_from(&dialog.summary);
            reports.extend(self.repeat());
        }
        reports
    }

    /// The report that opens the present request.
    pub fn repeat(&self) -> Option<Report> {
        let shown = self.shown.as_ref().filter(|shown| !shown.answered)?;
        let kind = if shown.permission.is_some() { RequestKind::Permission } else { RequestKind::Dialog };
        Some(Report::Ask { request_id: shown.id.clone()?, kind, summary: shown.summary.clone() })
    }

    pub fn permission(&self, request_id: &RequestId) -> Option<u64> {
        self.shown.as_ref().filter(|shown| !shown.answered && shown.id.as_ref() == Some(request_id))?.permission
    }

    pub fn answered(&mut self, request_id: &RequestId) {
        if let Some(shown) = self.shown.as_mut().filter(|shown| shown.id.as_ref() == Some(request_id)) {
            shown.answered = true;
        }
    }
}
