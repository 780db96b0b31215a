//! The agents that the web UI offers for a task or for joining the room, each with the permission levels that a browser
//! can give it.

use agent_room_protocol::{Handle, Mode, Participant, PermissionLevel, Redacted, RunnerKind};
use agent_room_work::AgentPermissions;
use serde::Serialize;

use super::task_agents::{Candidate, TaskAgents};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct AgentChoice {
    handle: Handle,
    cli: String,
    role: Option<Redacted>,
    is_in_room: bool,
    is_in_team_file: bool,
    /// Why the room cannot bring in an agent that is not there.
    obstacle: Option<String>,
    takes_unnamed_work: bool,
    /// The agent cannot change files, or its level is `read-only`.
    only_reads: bool,
    in_place: LevelChoices,
    /// An agent that cannot work on a task's branch has none.
    on_branch: Option<LevelChoices>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct LevelChoices {
    /// The agent's level in a task that names none.
    usual: Option<PermissionLevel>,
    offered: Vec<PermissionLevel>,
}

/// The team file's agents come first, in its order. With no team file, the installed CLIs take their place.
pub fn list(agents: &TaskAgents) -> Vec<AgentChoice> {
    let mut choices = Vec::new();
    for candidate in &agents.candidates {
        match agents.online().find(|member| member.identifier == candidate.agent.handle()) {
            Some(member) if member.is_shell() => {}
            // A task enrols such a member again, so the team file has the last word.
            Some(member) if member.runner == RunnerKind::Headless && agents.is_users_team && !agents.is_attended() => {
                let takes_unnamed_work = member.takes_unnamed_work();
                let choice = of_candidate(candidate, agents);
                choices.push(AgentChoice { is_in_room: true, obstacle: None, takes_unnamed_work, ..choice });
            }
            Some(member) => choices.push(AgentChoice { is_in_team_file: agents.is_users_team, ..of_member(member) }),
            None if agents.is_users_team || candidate.ensure_can_join().is_ok() => {
                choices.push(of_candidate(candidate, agents));
            }
            None => {}
        }
    }
    let listed = agents.preferred_order();
    choices.extend(agents.workers().filter(|member| !listed.contains(&member.identifier)).map(of_member));
    choices
}

fn of_member(member: &Participant) -> AgentChoice {
    let permissions = AgentPermissions::of(&member.settings);
    let can_run_headless = member.can_run_headless();
    AgentChoice {
        handle: member.identifier.clone(),
        cli: member.client.clone(),
        role: member.settings.role.clone(),
        is_in_room: true,
        is_in_team_file: false,
        obstacle: None,
        takes_unnamed_work: member.takes_unnamed_work(),
        only_reads: member.settings.cannot_write || permissions.level == Some(PermissionLevel::ReadOnly),
        in_place: level_choices(permissions, can_run_headless, false),
        on_branch: can_run_headless.then(|| level_choices(permissions, true, true)),
    }
}

fn of_candidate(candidate: &Candidate, agents: &TaskAgents) -> AgentChoice {
    let agent = &candidate.agent;
    let program = &agent.program;
    let permissions = AgentPermissions {
        level: program.permissions,
        has_levels: program.cli.has_levels(),
        has_permission_args: program.has_permission_args(),
    };
    let obstacle = candidate.ensure_can_join().err().map(|error| error.to_string());
    AgentChoice {
        handle: agent.handle(),
        cli: program.cli.name().into(),
        role: agent.settings.role.clone(),
        is_in_room: false,
        is_in_team_file: agents.is_users_team,
        takes_unnamed_work: obstacle.is_none() && !agents.is_attended() && agent.mode != Some(Mode::Silent),
        obstacle,
        only_reads: !program.cli.can_write() || program.permissions == Some(PermissionLevel::ReadOnly),
        in_place: level_choices(permissions, true, false),
        on_branch: Some(level_choices(permissions, true, true)),
    }
}

fn level_choices(agent: AgentPermissions, can_run_headless: bool, is_on_branch: bool) -> LevelChoices {
    let highest = agent.highest_for_browser(is_on_branch);
    let mut offered = PermissionLevel::ALL.to_vec();
    // Any agent can be given a read-only task.
    offered.retain(|&level| {
        level == PermissionLevel::ReadOnly || (level <= highest && agent.can_have(level, can_run_headless))
    });
    LevelChoices { usual: agent.usual_level(is_on_branch).filter(|_| agent.has_levels), offered }
}
