//! Opening a task: choosing its agent, and naming its branch.

use std::collections::{BTreeMap, BTreeSet};

use agent_room_protocol::{
    Handle, Redacted, RunnerKind, TaskNumber,
    flows::{Flow, FlowPlan, Step},
    tasks::{NewTask, ReviewedChange, TaskRequest, TaskSummary, Worktree},
    text,
};
use agent_room_work::flow;

use crate::{error::RoomError, room::Room};

const MAX_BRANCH_WORDS_BYTES: usize = 40;

/// What the server has read from the disk for a new task.
#[derive(Default)]
pub struct TaskPlan {
    pub by: String,
    pub flow: Option<Flow>,
    /// Work that names no agent goes to these first.
    pub preferred: Vec<Handle>,
    pub check: Option<Redacted>,
    pub branch: Option<BranchPlan>,
    pub reviews: Option<ReviewedChange>,
    pub reverts: Option<TaskNumber>,
}

#[derive(Default)]
pub struct BranchPlan {
    /// The task's own name is yet to be added to its `branch` and its `folder`, and it has no port.
    pub worktree: Worktree,
    /// The names that branches and folders have there already.
    pub taken_names: BTreeSet<String>,
    /// A free port for each attempt.
    pub ports: Vec<u16>,
}

impl Room {
    /// Opens a task for each agent that `new` names, or for one that the room chooses. Returns the first.
    pub fn open_task(&mut self, new: &NewTask, plan: TaskPlan) -> Result<TaskSummary, RoomError> {
        self.ensure_staying_open()?;
        let is_on_branch = plan.branch.is_some();
        let mut candidates = self.task_candidates(&plan.preferred, is_on_branch);
        if plan.flow.is_none() && !new.read_only {
            // An agent that is less able stays only if no better one is there, so that the human is told what is wrong.
            keep_if_any(&mut candidates, |agent| self.can_write(agent));
            keep_if_any(&mut candidates, |agent| !self.has_read_only_level(agent));
        }
        let flow = plan.flow.map(|flow| self.assign_roles(flow, new, &candidates, is_on_branch)).transpose()?;
        let first_agent = match (&flow, &new.agent) {
            (Some(flow), _) => first_agent_of(flow),
            (None, Some(name)) => Some(self.agent_for_task(name, is_on_branch)?),
            (None, None) if is_on_branch => candidates.iter().min_by_key(|agent| self.task_count_of(agent)).cloned(),
            (None, None) => candidates.first().cloned(),
        };
        let mut agents = vec![first_agent.ok_or_else(|| nobody_can_work(is_on_branch))?];
        for name in &new.other_agents {
            agents.push(self.agent_for_task(name, is_on_branch)?);
        }

        let first = self.work().next_number();
        let numbers: Vec<TaskNumber> = (first.0..).take(agents.len()).map(TaskNumber).collect();
        let request = TaskRequest {
            text: Redacted::new(new.text.trim()),
            by: plan.by,
            read_only: new.read_only,
            flow,
            client_key: new.client_key.as_deref().map(Into::into),
            check: plan.check,
            land: new.land,
            attempts: if numbers.len() > 1 { numbers.clone() } else { Vec::new() },
            reverts: plan.reverts,
            reviews: plan.reviews,
            permissions: new.permissions,
            only_lowers_level: new.is_from_browser && new.permissions.is_some(),
            ..TaskRequest::default()
        };
        let writers = request.flow.as_ref().map_or(agents.clone(), |plan| plan.agents_of_steps(Step::may_write));
        let advice = match &request.flow {
            Some(_) => "give it a role that only reads, and the others to another agent",
            None => "give the task to another agent, or make it --read-only",
        };
        for writer in writers.iter().filter(|_| request.flow.is_some() || !request.read_only) {
            self.ensure_can_write(writer, advice)?;
            self.ensure_can_have_level(writer, &request, is_on_branch)?;
        }
        for (index, agent) in agents.into_iter().enumerate() {
            let worktree = plan.branch.as_ref().map(|branch| branch.worktree_for(numbers[index], index, &request.text));
            self.log_new_task(TaskRequest { agent, worktree, ..request.clone() })?;
        }
        self.summary_when_settled(first)
    }

    /// Opens the task that takes back a landed one, unless such a task is under way. Returns its number.
    pub fn open_revert(
        &mut self,
        landed: TaskNumber,
        by: String,
        branch: &BranchPlan,
    ) -> Result<TaskNumber, RoomError> {
        if let Some(earlier) = self.work().unfinished().find(|task| task.request.reverts == Some(landed)) {
            return Ok(earlier.number);
        }
        let task = self.task(landed)?;
        let commit = task.landed.as_deref().unwrap_or_default();
        let text = format!("Revert \"{}\"\n\nThis reverts commit {commit}.", task.subject());
        self.log_new_task(TaskRequest {
            worktree: Some(branch.worktree_for(self.work().next_number(), 0, &text)),
            text: Redacted::new(&text),
            by,
            agent: task.request.agent.clone(),
            check: task.request.check.clone(),
            land: true,
            reverts: Some(landed),
            ..TaskRequest::default()
        })
    }

    fn assign_roles(
        &self,
        flow: Flow,
        new: &NewTask,
        candidates: &[Handle],
        is_on_branch: bool,
    ) -> Result<FlowPlan, RoomError> {
        let mut named_roles = BTreeMap::new();
        for (role, name) in &new.cast {
            named_roles.insert(role.to_lowercase(), self.agent_for_task(name, is_on_branch)?);
        }
        let plan = flow::cast(
            flow,
            &named_roles,
            candidates,
            |handle| !is_on_branch && self.has_pane(handle),
            |handle| self.can_write(handle),
        );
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

    /// The agents that get work which names nobody: those in `preferred`, and then the rest as they joined.
    fn task_candidates(&self, preferred: &[Handle], is_on_branch: bool) -> Vec<Handle> {
        let able =
            self.agents().filter(|agent| agent.takes_unnamed_work() && (!is_on_branch || agent.can_run_headless()));
        let mut handles: Vec<Handle> = able.map(|agent| agent.identifier.clone()).collect();
        handles.sort_by_key(|handle| preferred.iter().position(|first| first == handle).unwrap_or(usize::MAX));
        handles
    }

    /// How many tasks the agent is at work on, or has waiting for it.
    fn task_count_of(&self, agent: &Handle) -> usize {
        self.work()
            .unfinished()
            .filter(|task| task.runs.last().map_or(&task.request.agent, |run| &run.agent) == agent)
            .count()
    }

    /// The handle of an agent that has been named for a task.
    pub fn agent_for_task(&self, name: &str, is_on_branch: bool) -> Result<Handle, RoomError> {
        let agent = self.agent_named(name)?;
        let handle = &agent.identifier;
        if agent.is_shell() {
            return Err(RoomError::Invalid(format!("@{handle} is a shell, and takes no tasks")));
        }
        if is_on_branch && !agent.can_run_headless() {
            return Err(RoomError::Invalid(format!(
                "@{handle} works only in its own terminal, so it cannot work on a task's branch; --no-branch works in place"
            )));
        }
        Ok(handle.clone())
    }
}

impl BranchPlan {
    fn worktree_for(&self, number: TaskNumber, attempt: usize, request: &str) -> Worktree {
        let branch = self.free_name(format!("task-{number}{}", first_words(request)));
        let folder = self.free_name(format!("task-{number}"));
        Worktree {
            branch: format!("{}/{branch}", self.worktree.branch),
            folder: format!("{}/{folder}", self.worktree.folder),
            port: self.ports.get(attempt).copied().unwrap_or_default(),
            ..self.worktree.clone()
        }
    }

    fn free_name(&self, wanted: String) -> String {
        let mut name = wanted.clone();
        let mut count = 1;
        while self.taken_names.contains(&name) {
            count += 1;
            name = format!("{wanted}-{count}");
        }
        name
    }
}

/// The first ASCII words of a request, each after a dash. Any such text is valid in the name of a branch.
fn first_words(request: &str) -> String {
    let first_line = text::head(request, 1000).lines().next().unwrap_or_default().to_ascii_lowercase();
    let mut words = String::new();
    for word in first_line.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        if words.len() + word.len() >= MAX_BRANCH_WORDS_BYTES {
            break;
        }
        words += &format!("-{word}");
    }
    words
}

fn keep_if_any(agents: &mut Vec<Handle>, is_wanted: impl Fn(&Handle) -> bool) {
    if agents.iter().any(&is_wanted) {
        agents.retain(is_wanted);
    }
}

fn nobody_can_work(is_on_branch: bool) -> RoomError {
    let work = if is_on_branch { "a task on a branch" } else { "a task" };
    RoomError::Conflict(format!("no agent in the room can take {work}; /add one"))
}

fn first_agent_of(plan: &FlowPlan) -> Option<Handle> {
    plan.flow.steps.iter().find_map(|step| plan.cast.get(&step.role)?.first().cloned())
}
