//! The human's actions on tasks.

use std::collections::BTreeMap;

use agent_room_protocol::{
    Handle, Mode, Participant, Redacted, RunnerKind, TaskNumber,
    flows::{Flow, FlowPlan},
    tasks::{BoardEntry, NewTask, TaskEvent, TaskRequest, TaskSummary},
};
use agent_room_work::{Task, TaskAction, Work, flow};

use crate::{error::RoomError, room::Room};

impl Room {
    pub fn work(&self) -> &Work {
        &self.state.work
    }

    pub fn task_summaries(&self) -> Vec<TaskSummary> {
        self.work().tasks().map(Task::summary).collect()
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

    /// The task that an earlier request with that key has opened.
    pub fn task_opened_with(&self, client_key: &str) -> Option<TaskSummary> {
        self.work().tasks().rfind(|task| task.request.client_key.as_deref() == Some(client_key)).map(Task::summary)
    }

    /// `flow` is the flow that `new` names. Work that names no agent goes to those in `preferred` first.
    pub fn open_task(
        &mut self,
        new: &NewTask,
        by: String,
        flow: Option<Flow>,
        preferred: &[Handle],
    ) -> Result<TaskSummary, RoomError> {
        self.ensure_staying_open()?;
        let candidates = self.task_candidates(preferred);
        let mut named_roles = BTreeMap::new();
        for (role, name) in &new.cast {
            named_roles.insert(role.to_lowercase(), self.task_agent_named(name)?);
        }
        let plan = match flow {
            Some(flow) => Some(self.assign_roles(flow, &named_roles, &candidates)?),
            None => None,
        };
        let agent = match (&plan, &new.agent) {
            (Some(plan), _) => first_agent_of(plan),
            (None, Some(name)) => Some(self.task_agent_named(name)?),
            (None, None) => candidates.first().cloned(),
        };
        let agent =
            agent.ok_or_else(|| RoomError::Conflict("no agent in the room can take a task; /add one".into()))?;
        let number = self.log_new_task(TaskRequest {
            text: Redacted::new(new.text.trim()),
            by,
            agent,
            parent: None,
            read_only: new.read_only,
            flow: plan,
            client_key: new.client_key.as_deref().map(Into::into),
        })?;
        self.summary_when_settled(number)
    }

    fn assign_roles(
        &self,
        flow: Flow,
        named_roles: &BTreeMap<String, Handle>,
        candidates: &[Handle],
    ) -> Result<FlowPlan, RoomError> {
        let plan = flow::cast(flow, named_roles, candidates, |handle| self.has_pane(handle));
        let plan = plan.map_err(RoomError::Invalid)?;
        let needed = flow::fewest_runs(&plan);
        let limit = self.state.limits.max_runs;
        if needed > limit {
            return Err(RoomError::Invalid(format!(
                "flow {} needs at least {needed} runs with these agents, and max_runs = {limit}; a team file can raise that",
                plan.flow.name
            )));
        }
        Ok(plan)
    }

    fn has_pane(&self, agent: &Handle) -> bool {
        self.agent_named(agent).is_ok_and(|agent| agent.runner != RunnerKind::Headless)
    }

    pub(crate) fn log_new_task(&mut self, request: TaskRequest) -> Result<TaskNumber, RoomError> {
        let TaskEvent { number, change } = self.work().open(request).map_err(RoomError::Invalid)?;
        self.log_task_change(number, change);
        Ok(number)
    }

    /// The agents that get work which names nobody: those in `preferred`, and then the rest as they joined.
    fn task_candidates(&self, preferred: &[Handle]) -> Vec<Handle> {
        let able = self.agents().filter(|agent| takes_unnamed_work(agent));
        let mut handles: Vec<Handle> = able.map(|agent| agent.identifier.clone()).collect();
        handles.sort_by_key(|handle| preferred.iter().position(|first| first == handle).unwrap_or(usize::MAX));
        handles
    }

    /// The handle of an agent that a person has named for a task.
    pub fn task_agent_named(&self, name: &str) -> Result<Handle, RoomError> {
        let agent = self.agent_named(name)?;
        if agent.is_shell() {
            return Err(RoomError::Invalid(format!("@{} is a shell, and takes no tasks", agent.identifier)));
        }
        Ok(agent.identifier.clone())
    }

    pub fn act_on_task(&mut self, number: TaskNumber, action: TaskAction) -> Result<TaskSummary, RoomError> {
        self.ensure_staying_open()?;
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

fn takes_unnamed_work(agent: &Participant) -> bool {
    agent.is_online() && agent.mode != Mode::Silent && matches!(agent.runner, RunnerKind::Pane | RunnerKind::Headless)
}

fn first_agent_of(plan: &FlowPlan) -> Option<Handle> {
    let first_step = plan.flow.steps.first()?;
    plan.cast.get(&first_step.role)?.first().cloned()
}
