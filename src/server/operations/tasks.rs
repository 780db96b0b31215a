//! Opening a task and acting on one. Where that needs agents, they are chosen and enrolled in the same request.

use std::{path::Path, sync::Arc, time::Duration};

use agent_room_protocol::{
    Handle, Name, ParticipantId, PermissionLevel, Redacted, TaskNumber,
    api::{RoomStatus, SteeredTask},
    flows::{EVERYONE, Flow},
    tasks::{
        Comment, LandingOrder, NewTask, OpenedTask, TaskAnswer, TaskLanding, TaskNote, TaskRerun, TaskSummary,
        TaskUpdate,
    },
};
use agent_room_room::TaskPlan;
use agent_room_work::{Task, TaskAction};
use tokio::time::timeout;

use super::{addressing, team::TeamChanges};
use crate::{
    config::{
        environment, flows,
        saved_environment::Environment,
        trust::{Consent, Untrusted},
    },
    git::branches::Repository,
    launch::task_agents::{TaskAgents, Wanted},
    server::{blocking::blocking, error::ApiError, lifetime::User, open_room::OpenRoom, run_levels},
};

/// How long a request to close a task waits for its worktree to be removed.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(60);

/// A request for a task, with all that has been read from the disk for it.
struct Opening {
    new: NewTask,
    plan: TaskPlan,
    changes: TeamChanges,
    warnings: Vec<String>,
    /// An `@name` in the request that has chosen no agent.
    ignored_name: Option<String>,
}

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
        let ports_in_use = self.writer.run(|room| room.work().ports_in_use()).await?;
        let room = Arc::clone(self);
        let opening = blocking(move || room.prepare_opening(new, status, &ports_in_use)).await?;
        let Opening { new, plan, changes, mut warnings, ignored_name } = opening;
        let opened = self.writer.act(move |room| {
            room.ensure_staying_open()?;
            changes.apply(room)?;
            let task = room.open_task(&new, TaskPlan { by, preferred: changes.preferred_order.clone(), ..plan })?;
            warnings.extend(changes.warnings());
            warnings.extend(ignored_name.and_then(|name| addressing::warning(&name, &new, &task.agent)));
            Ok(OpenedTask { task, warnings })
        });
        let opened = opened.await?;
        let room = Arc::clone(self);
        blocking(move || Ok(room.with_level_warnings(opened))).await
    }

    fn with_level_warnings(&self, mut opened: OpenedTask) -> OpenedTask {
        let task = &opened.task;
        let numbers = if task.attempts.is_empty() { vec![task.number] } else { task.attempts.clone() };
        for warning in numbers.into_iter().flat_map(|number| run_levels::warnings_for_new_task(self, number)) {
            if !opened.warnings.contains(&warning) {
                opened.warnings.push(warning);
            }
        }
        opened
    }

    fn prepare_opening(&self, mut new: NewTask, status: RoomStatus, ports_in_use: &[u16]) -> Result<Opening, ApiError> {
        let mut flow = if new.review.is_some() {
            new.cast.extend(new.agent.take().map(|agent| ("reviewer".into(), agent)));
            if new.text.trim().is_empty() {
                new.text = "Review my change.".into();
            }
            Some(flows::for_own_change().map_err(ApiError::invalid)?)
        } else {
            self.read_flow(new.flow.as_deref())?
        };
        settle_read_only(&mut new, flow.as_mut())?;
        let team = self.read_team(status, new.add_agents, new.client_key.as_deref())?;
        let names = team.agents.names();
        if new.agent.is_none() && flow.is_none() {
            let addressed = addressing::addressed_agent(&new, &names).map_err(ApiError::conflict)?;
            new.agent = addressed.map(|name| name.to_string());
        }
        let ignored_name = addressing::ignored_mention(&new, &names);
        let mut wanted = resolve_names(&mut new, flow.as_ref(), &team.agents).map_err(ApiError::conflict)?;
        let (settings, file_warning) = self.read_task_settings(&team)?;
        let (plan, mut warnings) = self.plan_task(&new, flow, &settings, ports_in_use).map_err(ApiError::conflict)?;
        warnings.extend(file_warning);
        wanted.is_for_anyone = plan.branch.is_some() && plan.flow.is_none() && new.agent.is_none();
        Ok(Opening { new, plan, changes: team.prepare(&wanted)?, warnings, ignored_name })
    }

    fn read_flow(&self, name: Option<&str>) -> Result<Option<Flow>, ApiError> {
        let Some(name) = name else { return Ok(None) };
        let file = flows::find(&self.project, name).map_err(ApiError::invalid)?;
        file.trusted(Consent::RequireTerminal).map(Some).map_err(|error| match error.downcast::<Untrusted>() {
            Ok(untrusted) => ApiError::UntrustedFlow(untrusted.to_string()),
            Err(other) => ApiError::invalid(other),
        })
    }

    pub async fn update_task(
        self: &Arc<Self>,
        number: TaskNumber,
        update: TaskUpdate,
    ) -> Result<TaskSummary, ApiError> {
        let action = match update {
            TaskUpdate::Note(note) => TaskAction::Note(comment(&note.text, note.name)),
            TaskUpdate::Answer(answer) => return self.answer_task(number, answer).await,
            TaskUpdate::Rerun(rerun) => return self.rerun_task(number, rerun).await,
            TaskUpdate::Resume {} => return self.resume_task(number).await,
            TaskUpdate::Cancel {} => TaskAction::Cancel,
            TaskUpdate::Close {} => return self.close_task(number).await,
            TaskUpdate::Land(landing) => return self.land_task(number, landing).await,
        };
        self.writer.act(move |room| room.act_on_task(number, action)).await
    }

    async fn answer_task(self: &Arc<Self>, number: TaskNumber, answer: TaskAnswer) -> Result<TaskSummary, ApiError> {
        if answer.add_agents {
            self.resume_task(number).await?;
        }
        let answered = self.writer.act(move |room| {
            if let Some(need) = &answer.need {
                room.ensure_still_asks(number, need)?;
            }
            room.act_on_task(number, TaskAction::Answer(answer_as_comment(answer)))
        });
        answered.await
    }

    pub async fn steer_task(&self, number: TaskNumber, correction: TaskNote) -> Result<SteeredTask, ApiError> {
        let note = comment(&correction.text, correction.name);
        let sender = ParticipantId::of(&self.files.room, &Handle::of(&note.by));
        self.writer.act(move |room| room.steer_task(number, sender, note)).await
    }

    /// A task on a branch is closed once its worktree has been removed.
    async fn close_task(&self, number: TaskNumber) -> Result<TaskSummary, ApiError> {
        let mut head = self.head.subscribe();
        let mut summary = self.writer.act(move |room| room.act_on_task(number, TaskAction::Close)).await?;
        let closed = async {
            while !summary.state.is_final() && head.changed().await.is_ok() {
                summary = self.task(number).await?.summary();
            }
            Ok::<(), ApiError>(())
        };
        timeout(CLOSE_TIMEOUT, closed).await.unwrap_or(Ok(()))?;
        Ok(summary)
    }

    /// For a task that has landed or is landing, this does nothing more.
    async fn land_task(self: &Arc<Self>, number: TaskNumber, landing: TaskLanding) -> Result<TaskSummary, ApiError> {
        let task = self.task(number).await?;
        if task.landed.is_some() || (task.is_landing() && task.state.is_moving()) {
            return Ok(task.summary());
        }
        if let (Some(branch), Some(worktree)) = (landing.onto.clone(), task.request.worktree.clone()) {
            let repository = move || Repository::open(Path::new(&worktree.project), &Environment::current().0);
            blocking(move || {
                repository().and_then(|found| found.ensure_branch_exists(&branch)).map_err(ApiError::conflict)
            })
            .await?;
        }
        if landing.add_agents && task.branch.is_some() {
            // Most landings need no agent. One that does says so if its agent is missing.
            let _ = self.bring_back_agents(task).await;
        }
        let message = landing.message.as_deref().map(Redacted::new);
        let order = LandingOrder { pull_request: landing.pr, onto: landing.onto, message };
        self.writer.act(move |room| room.act_on_task(number, TaskAction::Land(order))).await
    }

    /// Brings back the agents of an unfinished task. They left when the room was last closed.
    async fn resume_task(self: &Arc<Self>, number: TaskNumber) -> Result<TaskSummary, ApiError> {
        let task = self.task(number).await?;
        if task.state.is_final() { Ok(task.summary()) } else { self.bring_back_agents(task).await }
    }

    async fn bring_back_agents(self: &Arc<Self>, task: Task) -> Result<TaskSummary, ApiError> {
        let _keep_alive = self.add_user(User::SlowRequest);
        let _team_guard = self.team_lock.lock().await;
        let number = task.number;
        let status = self.current_status().await?;
        let room = Arc::clone(self);
        let changes = blocking(move || {
            let team = room.read_team(status, true, task.request.client_key.as_deref())?;
            let wanted = Wanted { named: agents_of(&task), ..Wanted::default() };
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
        let is_from_browser = rerun.is_from_browser;
        let room = Arc::clone(self);
        let (new_agent, changes) = blocking(move || {
            let team = room.read_team(status, rerun.add_agents, task.request.client_key.as_deref())?;
            let new_agent =
                rerun.agent.map(|name| team.agents.resolve(&name)).transpose().map_err(ApiError::conflict)?;
            // A new agent takes the place of a plain task's own, but of only one of a flow's.
            let keeps_agents = new_agent.is_none() || task.request.flow.is_some();
            let mut named = if keeps_agents { agents_of(&task) } else { Vec::new() };
            named.extend(new_agent.clone());
            Ok((new_agent, team.prepare(&Wanted { named, ..Wanted::default() })?))
        })
        .await?;
        let rerun = self.writer.act(move |room| {
            let was_moving = room.summary_when_settled(number)?.state.is_moving();
            changes.apply(room)?;
            let summary = room.summary_when_settled(number)?;
            if !was_moving && summary.state.is_moving() && summary.held_until.is_none() && new_agent.is_none() {
                // The task was only waiting for its agent to come back.
                return Ok(summary);
            }
            let is_on_branch = summary.branch.is_some();
            let new_agent = new_agent.map(|handle| room.agent_for_task(&handle, is_on_branch)).transpose()?;
            if let Some(agent) = new_agent.as_ref().filter(|_| is_from_browser) {
                room.ensure_browser_can_rerun_with(number, agent)?;
            }
            room.act_on_task(number, TaskAction::Rerun(new_agent))
        });
        rerun.await
    }

    pub async fn task(&self, number: TaskNumber) -> Result<Task, ApiError> {
        self.writer.act(move |room| room.task(number).cloned()).await
    }
}

/// The level `read-only` makes a task read-only, or every step of its flow.
fn settle_read_only(new: &mut NewTask, flow: Option<&mut Flow>) -> Result<(), ApiError> {
    match (new.permissions, flow) {
        (Some(PermissionLevel::ReadOnly), Some(flow)) => {
            for step in flow.steps.iter_mut().filter(|step| step.may_write()) {
                step.read_only = true;
            }
        }
        (Some(PermissionLevel::ReadOnly), None) => new.read_only = true,
        (Some(level), _) if new.read_only || new.review.is_some() => {
            return Err(ApiError::Invalid(format!("a read-only task cannot have the level {level}")));
        }
        _ => {}
    }
    Ok(())
}

/// Turns the names in a request into agents' handles, and says which agents the task needs.
fn resolve_names(new: &mut NewTask, flow: Option<&Flow>, agents: &TaskAgents) -> anyhow::Result<Wanted> {
    let unnamed_count = match flow {
        Some(flow) if flow.steps.iter().any(|step| step.role == EVERYONE) => usize::MAX,
        Some(flow) => flow.roles.len(),
        None => usize::from(new.agent.is_none()),
    };
    let mut named = Vec::new();
    for name in new.agent.iter_mut().chain(&mut new.other_agents).chain(new.cast.values_mut()) {
        let handle = agents.resolve(name)?;
        *name = handle.to_string();
        named.push(handle);
    }
    Ok(Wanted { named, unnamed_count, is_for_anyone: false })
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
