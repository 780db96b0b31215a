//! The human's actions on tasks.

use agent_room_protocol::{
    Handle, TaskNumber,
    tasks::{BoardEntry, TaskEvent, TaskRequest, TaskSummary},
};
use agent_room_work::{Task, TaskAction, Work};

use crate::{error::RoomError, room::Room};

impl Room {
    pub fn work(&self) -> &Work {
        &self.state.work
    }

    pub fn task_summaries(&self) -> Vec<TaskSummary> {
        self.work().tasks().map(|task| self.summary_with_step(task)).collect()
    }

    pub fn board(&self) -> Vec<BoardEntry> {
        self.work().board.entries().cloned().collect()
    }

    pub fn task(&self, number: TaskNumber) -> Result<&Task, RoomError> {
        self.work().task(number).ok_or_else(|| {
            let newest = self.work().tasks().next_back();
            let hint = newest.map(|task| format!("; the newest is {}", task.number)).unwrap_or_default();
            RoomError::NotFound(format!("room {} has no task {number}{hint}", self.name))
        })
    }

    /// The sandboxed agents that have written for `task`, or before its first run, the one that is to.
    pub fn sandboxed_writers(&self, task: &Task) -> Vec<Handle> {
        let runs = self.work().family_runs(task);
        if runs.iter().all(|run| run.started_at.is_none()) {
            let first = self.agent_named(&task.request.agent).ok().filter(|agent| agent.settings.sandbox);
            return Vec::from_iter(first.map(|agent| agent.identifier.clone()));
        }
        runs.iter().filter(|run| run.sandboxed && !run.read_only).map(|run| run.agent.clone()).collect()
    }

    /// The task that an earlier request with that key has opened.
    pub fn task_opened_with(&self, client_key: &str) -> Option<TaskSummary> {
        self.work().tasks().find(|task| task.request.client_key.as_deref() == Some(client_key)).map(Task::summary)
    }

    pub(crate) fn log_new_task(&mut self, request: TaskRequest) -> Result<TaskNumber, RoomError> {
        let TaskEvent { number, change } = self.work().open(request).map_err(RoomError::Invalid)?;
        self.log_task_change(number, change);
        Ok(number)
    }

    pub fn act_on_task(&mut self, number: TaskNumber, action: TaskAction) -> Result<TaskSummary, RoomError> {
        self.ensure_staying_open()?;
        if let TaskAction::Rerun(Some(agent)) = &action
            && self.task(number)?.runs.last().is_some_and(|run| !run.read_only)
        {
            self.ensure_can_write(agent, "give the task to another agent")?;
        }
        let change = self.work().act_on(self.task(number)?, action, &self.view()).map_err(RoomError::Conflict)?;
        self.log_task_change(number, change);
        self.summary_when_settled(number)
    }

    /// How the task stands once the room has done all that is due.
    pub fn summary_when_settled(&mut self, number: TaskNumber) -> Result<TaskSummary, RoomError> {
        self.reconcile();
        self.task(number).map(Task::summary)
    }
}
