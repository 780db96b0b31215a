//! Turning the agent's dialogs into requests in the room.

use std::time::{Duration, Instant};

use agent_room_protocol::{RelayId, RequestId, RequestKind, RequestState, link::Report};

use super::inputs::Dialog;

/// A dialog that is no known permission is announced only after this long. Its details may still arrive, or it may
/// be a passing frame.
const SETTLE: Duration = Duration::from_secs(1);

pub struct Requests {
    instance: RelayId,
    announced_count: u64,
    shown: Option<ShownDialog>,
}

/// The dialog that the agent is showing.
struct ShownDialog {
    permission: Option<u64>,
    since: Instant,
    state: DialogState,
}

enum DialogState {
    /// The room has not been told of the dialog.
    Unannounced,
    Open {
        request_id: RequestId,
        summary: String,
    },
    /// The request has been settled from the room, and the dialog has yet to close.
    Answered,
}

impl Requests {
    pub fn new(instance: &RelayId) -> Self {
        Self { instance: instance.clone(), announced_count: 0, shown: None }
    }

    /// Returns the reports that bring the room up to date with `dialog`. `is_blocking` says whether the agent's start
    /// or any message waits for the dialog to close.
    pub fn observe(&mut self, dialog: Option<&Dialog>, is_blocking: bool, now: Instant) -> Vec<Report> {
        let mut reports = Vec::new();
        reports.extend(self.close_if_gone(dialog));
        if let Some(dialog) = dialog {
            reports.extend(self.announce_if_due(dialog, is_blocking, now));
        }
        reports
    }

    /// The report that announces the open request, if there is one.
    pub fn announcement(&self) -> Option<Report> {
        let shown = self.shown.as_ref()?;
        let DialogState::Open { request_id, summary } = &shown.state else { return None };
        let kind = if shown.permission.is_some() { RequestKind::Permission } else { RequestKind::Dialog };
        Some(Report::Ask { request_id: request_id.clone(), kind, summary: summary.clone() })
    }

    pub fn open_permission(&self, request_id: &RequestId) -> Option<u64> {
        let shown = self.shown.as_ref()?;
        if shown.is_open_as(request_id) { shown.permission } else { None }
    }

    pub fn mark_answered(&mut self, request_id: &RequestId) {
        if let Some(shown) = &mut self.shown
            && shown.is_open_as(request_id)
        {
            shown.state = DialogState::Answered;
        }
    }

    fn close_if_gone(&mut self, dialog: Option<&Dialog>) -> Option<Report> {
        let gone = self.shown.take_if(|shown| dialog.is_none_or(|dialog| dialog.permission != shown.permission))?;
        match gone.state {
            DialogState::Open { request_id, .. } => Some(Report::Settle { request_id, state: RequestState::Closed }),
            DialogState::Unannounced | DialogState::Answered => None,
        }
    }

    fn announce_if_due(&mut self, dialog: &Dialog, is_blocking: bool, now: Instant) -> Option<Report> {
        let new = ShownDialog { permission: dialog.permission, since: now, state: DialogState::Unannounced };
        let shown = self.shown.get_or_insert(new);
        let is_due = shown.permission.is_some() || (is_blocking && now - shown.since >= SETTLE);
        if !is_due || !matches!(shown.state, DialogState::Unannounced) {
            return None;
        }
        self.announced_count += 1;
        let request_id = format!("req_{}_{}", self.instance, self.announced_count).into();
        shown.state = DialogState::Open { request_id, summary: dialog.summary.clone() };
        self.announcement()
    }
}

impl ShownDialog {
    fn is_open_as(&self, id: &RequestId) -> bool {
        matches!(&self.state, DialogState::Open { request_id, .. } if request_id == id)
    }
}
