//! What commands can ask of a room. The shell and the prompt ask over HTTP. The web UI's commands run inside the
//! server, and call the same operations that the routes do.

use std::sync::Arc;

use agent_room_protocol::{
    Message, MessageId, Mode, Participant, ParticipantId, Request, RequestId, TaskNumber,
    activity::{TaskLog, TaskLogQuery},
    agent_commands::NewAgentCommand,
    allow_rules::AllowRule,
    api::{
        ActionSummary, AgentTarget, Archived, ControlAction, NewMessage, Part, PermissionAnswer, Posted, RoomStatus,
        SteeredTask,
    },
    changes::{Diff, DiffRequest, RedoRequest, Undo, UndoRequest},
    client::Client,
    tasks::{BoardEntry, NewTask, OpenedTask, TaskNote, TaskSummary, TaskUpdate},
};
use agent_room_room::Draft;
use agent_room_work::Task;
use anyhow::{Result, ensure};

use crate::server::{ApiError, OpenRoom};

pub trait RoomApi {
    async fn status(&self) -> Result<RoomStatus>;
    async fn control(&self, action: ControlAction, target: AgentTarget) -> Result<ActionSummary>;
    async fn post(&self, message: NewMessage) -> Result<Posted>;
    async fn set_mode(&self, agent: ParticipantId, mode: Mode) -> Result<Participant>;
    async fn answer_request(&self, id: RequestId, answer: PermissionAnswer) -> Result<Request>;
    async fn allow_rules(&self) -> Result<Vec<AllowRule>>;
    async fn revoke_rule(&self, label: String) -> Result<AllowRule>;
    /// As much of a message's whole text as one request gives, from `offset` on.
    async fn read_part(&self, id: MessageId, offset: u64) -> Result<Part>;
    async fn queue_agent_command(&self, new: NewAgentCommand) -> Result<Message>;
    async fn archive(&self) -> Result<Archived>;
    async fn board(&self) -> Result<Vec<BoardEntry>>;
    async fn tasks(&self) -> Result<Vec<TaskSummary>>;
    async fn task(&self, number: TaskNumber) -> Result<Task>;
    async fn task_log(&self, number: TaskNumber, query: TaskLogQuery) -> Result<TaskLog>;
    async fn open_task(&self, new: NewTask) -> Result<OpenedTask>;
    async fn update_task(&self, number: TaskNumber, update: TaskUpdate) -> Result<TaskSummary>;
    async fn steer_task(&self, number: TaskNumber, correction: TaskNote) -> Result<SteeredTask>;
    async fn diff(&self, number: TaskNumber, request: DiffRequest) -> Result<Diff>;
    async fn undo(&self, number: TaskNumber, request: UndoRequest) -> Result<Undo>;
    async fn redo(&self, number: TaskNumber, request: RedoRequest) -> Result<Undo>;
}

impl RoomApi for Client {
    async fn status(&self) -> Result<RoomStatus> {
        Ok(Client::status(self).await?)
    }

    async fn control(&self, action: ControlAction, target: AgentTarget) -> Result<ActionSummary> {
        Ok(Client::control(self, action, &target).await?)
    }

    async fn post(&self, message: NewMessage) -> Result<Posted> {
        Ok(Client::post(self, &message).await?)
    }

    async fn set_mode(&self, agent: ParticipantId, mode: Mode) -> Result<Participant> {
        Ok(Client::set_mode(self, &agent, mode).await?)
    }

    async fn answer_request(&self, id: RequestId, answer: PermissionAnswer) -> Result<Request> {
        Ok(Client::answer_request(self, &id, &answer).await?)
    }

    async fn allow_rules(&self) -> Result<Vec<AllowRule>> {
        Ok(Client::allow_rules(self).await?)
    }

    async fn revoke_rule(&self, label: String) -> Result<AllowRule> {
        Ok(Client::revoke_rule(self, &label).await?)
    }

    async fn read_part(&self, id: MessageId, offset: u64) -> Result<Part> {
        Ok(Client::part(self, &id, offset, usize::MAX).await?)
    }

    async fn queue_agent_command(&self, new: NewAgentCommand) -> Result<Message> {
        Ok(Client::queue_agent_command(self, &new).await?)
    }

    async fn archive(&self) -> Result<Archived> {
        Ok(Client::archive(self).await?)
    }

    async fn board(&self) -> Result<Vec<BoardEntry>> {
        Ok(Client::board(self).await?)
    }

    async fn tasks(&self) -> Result<Vec<TaskSummary>> {
        Ok(Client::tasks(self).await?)
    }

    async fn task(&self, number: TaskNumber) -> Result<Task> {
        Ok(Client::task(self, number).await?)
    }

    async fn task_log(&self, number: TaskNumber, query: TaskLogQuery) -> Result<TaskLog> {
        Ok(Client::task_log(self, number, query).await?)
    }

    async fn open_task(&self, new: NewTask) -> Result<OpenedTask> {
        Ok(Client::open_task(self, &new).await?)
    }

    async fn update_task(&self, number: TaskNumber, update: TaskUpdate) -> Result<TaskSummary> {
        Ok(Client::update_task(self, number, &update).await?)
    }

    async fn steer_task(&self, number: TaskNumber, correction: TaskNote) -> Result<SteeredTask> {
        Ok(Client::steer_task(self, number, &correction).await?)
    }

    async fn diff(&self, number: TaskNumber, request: DiffRequest) -> Result<Diff> {
        Ok(Client::diff(self, number, request).await?)
    }

    async fn undo(&self, number: TaskNumber, request: UndoRequest) -> Result<Undo> {
        Ok(Client::undo(self, number, request).await?)
    }

    async fn redo(&self, number: TaskNumber, request: RedoRequest) -> Result<Undo> {
        Ok(Client::redo(self, number, request).await?)
    }
}

/// A room that this very process serves, as a browser may use it.
pub struct ServedRoom(pub Arc<OpenRoom>);

impl RoomApi for ServedRoom {
    async fn status(&self) -> Result<RoomStatus> {
        Ok(self.0.current_status().await?)
    }

    async fn control(&self, action: ControlAction, target: AgentTarget) -> Result<ActionSummary> {
        Ok(self.0.writer.act(move |room| room.control(action, &target)).await?)
    }

    async fn post(&self, message: NewMessage) -> Result<Posted> {
        Ok(self.0.post(Draft::new(message).map_err(ApiError::from)?).await?)
    }

    async fn set_mode(&self, agent: ParticipantId, mode: Mode) -> Result<Participant> {
        Ok(self.0.writer.act(move |room| room.set_mode(&agent, mode)).await?)
    }

    async fn answer_request(&self, id: RequestId, answer: PermissionAnswer) -> Result<Request> {
        Ok(self.0.answer_request(id, answer).await?)
    }

    async fn allow_rules(&self) -> Result<Vec<AllowRule>> {
        Ok(self.0.writer.run(|room| room.allow_rules()).await?)
    }

    async fn revoke_rule(&self, label: String) -> Result<AllowRule> {
        Ok(self.0.writer.act(move |room| room.revoke_rule(&label)).await?)
    }

    async fn read_part(&self, id: MessageId, offset: u64) -> Result<Part> {
        Ok(self.0.read_part(id, offset, usize::MAX).await?)
    }

    async fn queue_agent_command(&self, new: NewAgentCommand) -> Result<Message> {
        Ok(self.0.writer.act(move |room| room.queue_agent_command(new)).await?)
    }

    async fn archive(&self) -> Result<Archived> {
        self.0.archive().await
    }

    async fn board(&self) -> Result<Vec<BoardEntry>> {
        Ok(self.0.writer.run(|room| room.board()).await?)
    }

    async fn tasks(&self) -> Result<Vec<TaskSummary>> {
        Ok(self.0.writer.run(|room| room.task_summaries()).await?)
    }

    async fn task(&self, number: TaskNumber) -> Result<Task> {
        Ok(self.0.task(number).await?)
    }

    async fn task_log(&self, number: TaskNumber, query: TaskLogQuery) -> Result<TaskLog> {
        Ok(self.0.task_log(number, query).await?)
    }

    async fn open_task(&self, new: NewTask) -> Result<OpenedTask> {
        ensure!(!new.needs_owner(), ApiError::only_owner_names_commands());
        Ok(self.0.open_task(NewTask { is_from_browser: true, ..new }).await?)
    }

    async fn update_task(&self, number: TaskNumber, mut update: TaskUpdate) -> Result<TaskSummary> {
        if let TaskUpdate::Rerun(rerun) = &mut update {
            rerun.is_from_browser = true;
        }
        Ok(self.0.update_task(number, update).await?)
    }

    async fn steer_task(&self, number: TaskNumber, correction: TaskNote) -> Result<SteeredTask> {
        Ok(self.0.steer_task(number, correction).await?)
    }

    async fn diff(&self, number: TaskNumber, request: DiffRequest) -> Result<Diff> {
        Ok(self.0.diff(number, request).await?)
    }

    async fn undo(&self, number: TaskNumber, request: UndoRequest) -> Result<Undo> {
        Ok(self.0.undo(number, request).await?)
    }

    async fn redo(&self, number: TaskNumber, request: RedoRequest) -> Result<Undo> {
        Ok(self.0.redo(number, request).await?)
    }
}
