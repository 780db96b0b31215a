//! Agents' permission requests and dialogs, and the human's answers to them.

use agent_room_protocol::{
    Body, Handle, Redacted, Request, RequestId, RequestKind, RequestState,
    link::RelayCommand,
    tasks::{Change, Comment},
    text,
};

use crate::{error::RoomError, mailbox::Mailbox, room::Room};

impl Room {
    /// A mailbox has at most one open request, so a new one closes the last.
    pub(crate) fn open_request(
        &mut self,
        mailbox: &Mailbox,
        id: RequestId,
        kind: RequestKind,
        summary: &str,
    ) -> Result<(), RoomError> {
        if self.state.open_requests.iter().any(|open| open.id == id) {
            return Ok(());
        }
        self.close_requests(mailbox);
        let (summary, secrets) = Redacted::with_findings(summary);
        // Nobody should allow a command of which redaction may have hidden a part. A pane shows all of it.
        let is_partly_hidden = secrets.iter().any(|kind| kind.may_hide_words());
        if is_partly_hidden && self.spawns_relay_for(mailbox) {
            let handle = self.handle_of(&mailbox.agent);
            self.notice(&format!("@{handle} asked for something that redaction hides a part of, so it was denied"));
            return self.send_command(mailbox, RelayCommand::Answer { request_id: id, allow: false });
        }
        self.emit(Body::Request(Request {
            id,
            participant_id: mailbox.agent.clone(),
            kind: if is_partly_hidden { RequestKind::Dialog } else { kind },
            summary,
            state: RequestState::Open,
            run: self.run_in_flight(mailbox),
        }));
        Ok(())
    }

    /// Sends the human's answer to the relay, whose report then settles the request. Returns the agent's handle.
    pub fn answer_request(
        &mut self,
        id: &RequestId,
        allow: bool,
        reason: Option<Comment>,
    ) -> Result<Handle, RoomError> {
        let Some(request) = self.state.open_requests.iter().find(|open| open.id == *id).cloned() else {
            return Err(RoomError::Conflict("that request is no longer open, so nothing was answered".into()));
        };
        let handle = self.handle_of(&request.participant_id);
        if request.kind != RequestKind::Permission {
            return Err(RoomError::Conflict(format!("that question can be answered only in @{handle}'s pane")));
        }
        let mailbox = self.state.mailbox(&request.participant_id, request.run);
        self.send_command(&mailbox, RelayCommand::Answer { request_id: request.id, allow })?;
        if let Some(live_run) = request.run.and_then(|run| self.live_runs.get_mut(&run)) {
            live_run.denial_reason = reason;
        }
        Ok(handle)
    }

    pub(crate) fn settle_request(&mut self, mailbox: &Mailbox, id: &RequestId, state: RequestState) {
        if let Some(request) = self.requests_of(mailbox).into_iter().find(|request| request.id == *id) {
            self.log_request_state(request, state);
        }
    }

    pub(crate) fn close_requests(&mut self, mailbox: &Mailbox) {
        for request in self.requests_of(mailbox) {
            self.log_request_state(request, RequestState::Closed);
        }
    }

    fn requests_of(&self, mailbox: &Mailbox) -> Vec<Request> {
        let open = self.state.open_requests.iter();
        open.filter(|request| self.state.mailbox(&request.participant_id, request.run) == *mailbox).cloned().collect()
    }

    fn log_request_state(&mut self, request: Request, state: RequestState) {
        self.emit(Body::Request(Request { state, ..request.clone() }));
        let Some(run) = request.run else { return };
        let reason = self.live_runs.get_mut(&run).and_then(|live_run| live_run.denial_reason.take());
        // A run cannot be sent a message, so the reason for a denial goes into its task, as a question and its answer.
        if state == RequestState::Denied
            && let Some(Comment { text: reason, by }) = reason
        {
            let question = Redacted::new(&format!("May I {}", text::one_line(&request.summary, 500)));
            let answer = Comment { text: Redacted::new(&format!("No. {reason}")), by };
            self.log_task_change(run.task, Change::Denied { run: run.run, text: question, answer });
        }
    }
}
