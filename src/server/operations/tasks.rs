//! Opening a task and acting on one. Where that needs agents, they are chosen and enrolled in the same request.

use std::sync::Arc;

use agent_room_protocol::{
    Handle, Name, Redacted, TaskNumber,
    flows::{EVERYONE, Flow},
    tasks::{Comment, NewTask, OpenedTask, TaskAnswer, TaskRerun, TaskSummary, TaskUpdate},
};
use agent_room_work::{Task, TaskAction};

use super::{addressing, team::TeamChanges};
use crate::{
    config::{environment, flows, trust::Consent},
    launch::task_agents::{TaskAgents, Wanted},
    server::{blocking::blocking, error::ApiError, lifetime::User, open_room::OpenRoom},
};

impl OpenRoom {
    /// A request that repeats an earlier one's key gets that one's task, and does nothing else.
    pub async fn open_task(self: &Arc<Self>, new: NewTask) -> Result<OpenedTask, ApiError> {
        let _keep_alive = self.add_user(User::SlowRequest);
        let _team_guard = self.team_lock.lock().await;
        let by = author(new.name.clone());
        if let Some(key) = new.client_key.clone()
            && let Some(earlier) = self.writer.run(move |room| room.task_opened_with(&key)).await?
        {
            return Ok(OpenedTask { task: earlier, warnings: Vec::new() });
        }

        let status = self.current_status().await?;
        let room = Arc::clone(self);
        let (new, flow, changes, ignored) = blocking(move || {
            let flow = room.read_flow(new.flow.as_deref())?;
            let team = room.read_team(status, new.add_agents, new.client_key.as_deref())?;
            let mut new = new;
            let names = team.agents.names();
            if new.agent.is_none() && flow.is_none() {
                let addressed = addressing::addressed_agent(&new, &names).map_err(ApiError::conflict)?;
                new.agent = addressed.map(|name| name.to_string());
            }
            let ignored = addressing::ignored_mention(&new, &names);
            let wanted = resolve_names(&mut new, flow.as_ref(), &team.agents).map_err(ApiError::conflict)?;
            Ok((new, flow, team.prepare(&wanted)?, ignored))
        })
        .await?;
        let opened = self.writer.act(move |room| {
            room.ensure_staying_open()?;
            changes.apply(room)?;
            let task = room.open_task(&new, by, flow, &changes.preferred_order)?;
            let mut warnings = changes.warnings();
            warnings.extend(ignored.and_then(|name| addressing::warning(&name, &new, &task.agent)));
            Ok(OpenedTask { task, warnings })
        });
        opened.await
    }

    fn read_flow(&self, name: Option<&str>) -> Result<Option<Flow>, ApiError> {
        let Some(name) = name else { return Ok(None) };
        let file = flows::find(&self.project, name).map_err(ApiError::invalid)?;
        file.trusted(Consent::RequireTerminal).map(Some).map_err(ApiError::invalid)
    }

    pub async fn update_task(
        self: &Arc<Self>,
        number: TaskNumber,
        update: TaskUpdate,
    ) -> Result<TaskSummary, ApiError> {
        let action = match update {
            TaskUpdate::Note(note) => TaskAction::Note(comment(&note.text, note.name)),
            TaskUpdate::Answer(answer) => {
                if answer.add_agents {
                    self.resume_task(number).await?;
                }
                TaskAction::Answer(answer_as_comment(answer))
            }
            TaskUpdate::Rerun(rerun) => return self.rerun_task(number, rerun).await,
            TaskUpdate::Resume {} => return self.resume_task(number).await,
            TaskUpdate::Cancel {} => TaskAction::Cancel,
            TaskUpdate::Close {} => TaskAction::Close,
        };
        self.writer.act(move |room| room.act_on_task(number, action)).await
    }

    /// Brings back the agents of an unfinished task. They left when the room was last closed.
    async fn resume_task(self: &Arc<Self>, number: TaskNumber) -> Result<TaskSummary, ApiError> {
        let _keep_alive = self.add_user(User::SlowRequest);
        let _team_guard = self.team_lock.lock().await;
        let task = self.task(number).await?;
        if task.state.is_final() {
            return Ok(task.summary());
        }
        let status = self.current_status().await?;
        let room = Arc::clone(self);
        let changes = blocking(move || {
            let team = room.read_team(status, true, task.request.client_key.as_deref())?;
            let wanted = Wanted { named: agents_of(&task), unnamed_count: 0 };
            let is_anyone_absent = wanted.named.iter().any(|agent| !team.agents.is_online(agent));
            if is_anyone_absent { team.prepare(&wanted) } else { Ok(TeamChanges::default()) }
        })
        .await?;
        let resumed = self.writer.act(move |room| {
            changes.apply(room)?;
            room.summary_when_settled(number)
        });
        resumed.await
    }

    async fn rerun_task(self: &Arc<Self>, number: TaskNumber, rerun: TaskRerun) -> Result<TaskSummary, ApiError> {
        let _keep_alive = self.add_user(User::SlowRequest);
        let _team_guard = self.team_lock.lock().await;
        let task = self.task(number).await?;
        let status = self.current_status().await?;
        let room = Arc::clone(self);
        let (new_agent, changes) = blocking(move || {
            let team = room.read_team(status, rerun.add_agents, task.request.client_key.as_deref())?;
            let new_agent =
                rerun.agent.map(|name| team.agents.resolve(&name)).transpose().map_err(ApiError::conflict)?;
            // A new agent takes the place of a plain task's own, but of only one of a flow's.
            let keeps_agents = new_agent.is_none() || task.request.flow.is_some();
            let mut named = if keeps_agents { agents_of(&task) } else { Vec::new() };
            named.extend(new_agent.clone());
            Ok((new_agent, team.prepare(&Wanted { named, unnamed_count: 0 })?))
        })
        .await?;
        let rerun = self.writer.act(move |room| {
            let was_moving = room.summary_when_settled(number)?.state.is_moving();
            changes.apply(room)?;
            let summary = room.summary_when_settled(number)?;
            if !was_moving && summary.state.is_moving() && new_agent.is_none() {
                // The task was only waiting for its agent to come back.
                return Ok(summary);
            }
            let new_agent = new_agent.map(|handle| room.task_agent_named(&handle)).transpose()?;
            room.act_on_task(number, TaskAction::Rerun(new_agent))
        });
        rerun.await
    }

    pub async fn task(&self, number: TaskNumber) -> Result<Task, ApiError> {
        self.writer.act(move |room| room.task(number).cloned()).await
    }
}

/// Turns the names in a request into agents' handles, and says which agents the task needs.
fn resolve_names(new: &mut NewTask, flow: Option<&Flow>, agents: &TaskAgents) -> anyhow::Result<Wanted> {
    let unnamed_count = match flow {
        Some(flow) if flow.steps.iter().any(|step| step.role == EVERYONE) => usize::MAX,
        Some(flow) => flow.roles.len(),
        None => usize::from(new.agent.is_none()),
    };
    let mut named = Vec::new();
    for name in new.agent.iter_mut().chain(new.cast.values_mut()) {
        let handle = agents.resolve(name)?;
        *name = handle.to_string();
        named.push(handle);
    }
    Ok(Wanted { named, unnamed_count })
}

/// The agent of the task's latest run, and all that have a role in its flow.
fn agents_of(task: &Task) -> Vec<Handle> {
    let mut agents = vec![task.summary().agent];
    if let Some(plan) = &task.request.flow {
        agents.extend(plan.cast.values().flatten().cloned());
    }
    agents
}

fn author(name: Option<Name>) -> String {
    name.unwrap_or_else(environment::user_name).to_string()
}

fn comment(text: &str, name: Option<Name>) -> Comment {
    Comment { text: Redacted::new(text.trim()), by: author(name) }
}

/// The log keeps a human's verdict as the first word of their answer.
fn answer_as_comment(answer: TaskAnswer) -> Comment {
    match answer.verdict {
        Some(verdict) => comment(&format!("{verdict} {}", answer.text), answer.name),
        None => comment(&answer.text, answer.name),
    }
}
