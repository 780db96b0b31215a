//! The human's hand on tasks.

use std::collections::BTreeMap;

use agent_room_protocol::{
    Handle, Mode, Participant, Redacted, RunnerKind, TaskNumber,
    flows::Flow,
    tasks::{Change, NewTask, RunId, TaskEvent, TaskRequest, TaskSummary},
};
use agent_room_work::{Task, TaskAction, Work, flow};

use super::{Room, RoomError};

impl Room {
    pub fn work(&self) -> &Work {
        &self.state.work
    }

    pub fn task(&self, number: TaskNumber) -> Result<&Task, RoomError> {
        let last = self.work().tasks().next_back().map(|last| format!("; the newest is {}", last.number));
        let missing =
            || RoomError::NotFound(format!("room {} has no task {number}{}", self.name, last.unwrap_or_default()));
        self.work().task(number).ok_or_else(missing)
    }

    /// Gives its number. `flow` is the one that `new` names.
    pub fn open_task(&mut self, new: NewTask, by: String, flow: Option<Flow>) -> Result<TaskNumber, RoomError> {
        self.ensure_staying()?;
        let team = self.team(&new.team);
        let named = |(role, typed): (&String, &String)| Ok((role.to_lowercase(), self.worker_called(typed)?));
        let cast = new.cast.iter().map(named).collect::<Result<BTreeMap<_, _>, RoomError>>()?;
        let has_pane = |handle: &Handle| self.agent_called(handle).is_ok_and(|who| who.runner != RunnerKind::Headless);
        let flow = flow.map(|flow| flow::cast(flow, &cast, &team, has_pane)).transpose().map_err(RoomError::Invalid)?;
        let agent = match (&flow, &new.agent) {
            (Some(plan), _) => plan.flow.steps.first().and_then(|step| plan.cast.get(&step.role)?.first().cloned()),
            (None, Some(typed)) => Some(self.worker_called(typed)?),
            (None, None) => team.first().cloned(),
        };
        let agent =
            agent.ok_or_else(|| RoomError::Conflict("no agent in the room can take a task; /add one".into()))?;
        let text = Redacted::new(new.text.trim());
        self.open(TaskRequest { text, by, agent, parent: None, read_only: new.read_only, flow })
    }

    pub(crate) fn open(&mut self, opening: TaskRequest) -> Result<TaskNumber, RoomError> {
        let TaskEvent { number, change } = self.work().open(opening).map_err(RoomError::Invalid)?;
        self.log_task(number, change);
        Ok(number)
    }

    /// Those who get work that names nobody: those of `preferred` first, and then in the order in which they joined.
    fn team(&self, preferred: &[Handle]) -> Vec<Handle> {
        let is_free = |who: &&Participant| {
            who.is_online() && matches!(who.runner, RunnerKind::Pane | RunnerKind::Headless) && who.mode != Mode::Silent
        };
        let mut team: Vec<Handle> = self.agents().filter(is_free).map(|who| who.identifier.clone()).collect();
        team.sort_by_key(|handle| preferred.iter().position(|first| first == handle).unwrap_or(usize::MAX));
        team
    }

    pub fn worker_called(&self, typed: &str) -> Result<Handle, RoomError> {
        match self.agent_called(typed)? {
            who if who.is_shell() => {
                Err(RoomError::Invalid(format!("@{} is a shell, and takes no tasks", who.identifier)))
            }
            who => Ok(who.identifier.clone()),
        }
    }

    pub fn order_task(&mut self, number: TaskNumber, order: TaskAction) -> Result<(), RoomError> {
        self.ensure_staying()?;
        let change = self.work().order(self.task(number)?, order, &self.scene()).map_err(RoomError::Conflict)?;
        self.log_task(number, change);
        Ok(())
    }

    /// How the task stands once all that is due has been done.
    pub fn settled(&mut self, number: TaskNumber) -> Result<TaskSummary, RoomError> {
        self.reconcile();
        self.task(number).map(Task::line)
    }

    /// `runs` are those of which nothing is left.
    pub fn undone(&mut self, number: TaskNumber, runs: Vec<RunId>, files: usize) {
        self.log_task(number, Change::Undone { runs, files });
    }
}
