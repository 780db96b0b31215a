//! Which permission level a run has.

use agent_room_protocol::{PermissionLevel, tasks::Outcome, team::AgentSettings};

use crate::{flow, room_view::AgentPermissions, run::Run, state::Work, task::Task};

impl AgentPermissions {
    pub fn of(settings: &AgentSettings) -> Self {
        Self {
            level: settings.permissions,
            has_levels: settings.has_levels,
            has_permission_args: settings.has_permission_args,
        }
    }

    /// Whether a task can give the agent `level`. A pane keeps the level that it was launched with.
    pub fn can_have(self, level: PermissionLevel, can_run_headless: bool) -> bool {
        self.has_levels && (can_run_headless || self.level == Some(level))
    }

    /// The agent's level in a task that names none. With no level, its CLI's own settings decide.
    pub fn usual_level(self, is_on_branch: bool) -> Option<PermissionLevel> {
        self.level.or((is_on_branch && !self.has_permission_args).then_some(PermissionLevel::Edit))
    }

    /// The highest level that a browser can give the agent.
    pub fn highest_for_browser(self, is_on_branch: bool) -> PermissionLevel {
        self.usual_level(is_on_branch).unwrap_or(PermissionLevel::Ask)
    }
}

impl Work {
    /// The level that `run` has if it is headless.
    pub(crate) fn level_for(&self, run: &Run, agent: AgentPermissions) -> Option<PermissionLevel> {
        let task = self.task(run.id.task).filter(|_| agent.has_levels)?;
        if run.read_only {
            return Some(PermissionLevel::ReadOnly);
        }
        self.level_for_writing(task, agent)
    }

    /// The level that `agent` would have if a rerun gave it `task`. There is none if the agent would only read.
    pub fn level_after_rerun(&self, task: &Task, agent: AgentPermissions) -> Option<PermissionLevel> {
        self.level_for_writing(task, agent).filter(|_| agent.has_levels && rerun_may_write(task))
    }

    fn level_for_writing(&self, task: &Task, agent: AgentPermissions) -> Option<PermissionLevel> {
        let request = &self.root(task).request;
        let is_on_branch = request.worktree.is_some();
        let Some(wanted) = request.permissions else { return agent.usual_level(is_on_branch) };
        Some(match agent.level {
            _ if request.only_lowers_level => wanted.min(agent.highest_for_browser(is_on_branch)),
            // It is an agent that chose this one, and not the human.
            Some(own) if task.request.parent.is_some() => wanted.min(own),
            _ => wanted,
        })
    }

    /// A pane keeps the level that it was launched with, so a run that needs another is headless. A flow's read-only
    /// step that judges nothing, such as a plan, stays in the conversation of its pane.
    pub(crate) fn must_leave_pane(&self, run: &Run, agent: AgentPermissions) -> bool {
        let Some(task) = self.task(run.id.task) else { return false };
        let is_discussion = run.read_only && run.turn.is_some() && !task.is_at_gate(run);
        let may_stay = is_discussion && task.request.permissions.is_none();
        !may_stay && self.level_for(run, agent).is_some_and(|level| Some(level) != agent.level)
    }
}

/// Whether the agent that a rerun names could change files. In a flow that has stopped at an error, the agent takes
/// over a role of the steps that failed. In any other flow, it may get any role.
fn rerun_may_write(task: &Task) -> bool {
    let Some(plan) = &task.request.flow else { return !task.request.read_only };
    let mut writing_steps = plan.flow.steps.iter().filter(|step| step.may_write());
    let unanswered = task.flow_runs().last().filter(|run| run.outcome() != Some(Outcome::Answered));
    let Some(last) = unanswered.filter(|_| !flow::has_ended(task)) else { return writing_steps.next().is_some() };
    let last_runs = task.flow_runs().iter().filter(|run| run.id == last.id || flow::are_side_by_side(run, last));
    let roles: Vec<&str> = last_runs.filter_map(|run| task.step_of(run)).map(|step| step.role.as_str()).collect();
    writing_steps.any(|step| roles.contains(&step.role.as_str()))
}
