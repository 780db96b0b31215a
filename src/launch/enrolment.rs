//! Taking an agent's name in a room before the agent runs, so that a mention finds it from the first second.

use std::{env, path::Path};

use agent_room_protocol::{
    PermissionLevel, Role, RunnerKind,
    api::{ConversationChoice, Launch, Member, Registration},
};
use agent_room_relay::Surroundings;
use anyhow::{Result, ensure};

use super::{jobs::RelayJob, level_warnings};
use crate::{
    config::{saved_environment, team::Agent},
    discovery::Address,
};

pub struct Enrolment {
    /// What to register in the room.
    pub registration: Registration,
    /// What the agent's pane is to run. A headless or remote agent has no pane.
    pub pane_job: Option<RelayJob>,
}

impl Enrolment {
    /// Makes the agent's worktree if it is to have one, and saves its job for the server to find. An agent
    /// with a pane has one too, for the tasks that it does on a branch.
    /// `members` are those that the room has now.
    pub fn prepare(
        agent: &Agent,
        address: &Address,
        members: &[Member],
        conversation: ConversationChoice,
    ) -> Result<Self> {
        let handle = agent.handle();
        let mut people = members.iter().map(|member| &member.participant).filter(|known| known.role == Role::Human);
        ensure!(
            !people.any(|person| person.identifier == handle && person.is_online()),
            "@{handle} is a person in this room; give the agent another name"
        );
        let runner = agent.program.runner();
        ensure!(
            address.is_local() || runner != RunnerKind::Headless,
            "a headless agent runs on the machine of the room's server"
        );

        if let Some(variable) = agent.program.endpoint.as_ref().and_then(|endpoint| endpoint.api_key_env.as_ref()) {
            saved_environment::forget_key(variable)?;
        }

        let identity =
            Registration { identifier: agent.identifier.clone(), ..Registration::new(agent.name.clone(), Role::Agent) };
        let mut launch = Launch { settings: agent.settings.clone(), conversation, warning: None };
        let Some(folder) = agent.ensure_folder(address.room(), &address.key())? else {
            launch.conversation = ConversationChoice::Unchanged;
            let registration =
                Registration { runner: RunnerKind::Remote, mode: agent.mode, launch: Some(launch), ..identity };
            return Ok(Self { registration, pane_job: None });
        };
        // A folder on this machine means nothing to a server on another.
        launch.settings.folder = address.is_local().then(|| folder.path.display().to_string());
        launch.settings.sandbox = agent.program.sandbox.is_some();
        launch.settings.permissions = agent.program.permissions;
        launch.settings.has_levels = agent.program.cli.has_levels();
        launch.settings.cannot_write = !agent.program.cli.can_write();
        launch.settings.has_permission_args = agent.program.has_permission_args();
        let warnings: Vec<String> = folder.warning.into_iter().chain(level_warning(agent, &folder.path)).collect();
        launch.warning = (!warnings.is_empty()).then(|| warnings.join("\n"));
        launch.settings.can_run_headless =
            runner == RunnerKind::Pane && address.is_local() && agent.program.cli.can_be_headless();
        let has_headless_runs = runner == RunnerKind::Headless || launch.settings.can_run_headless;

        let identity = Registration { client: agent.program.cli.name().parse().ok(), runner, ..identity };
        let awaits_tools = runner == RunnerKind::Pane && agent.program.cli.has_tools();
        let registration = Registration {
            mode: agent.mode,
            confirmed: awaits_tools.then_some(false),
            launch: Some(launch),
            ..identity.clone()
        };
        let job = RelayJob {
            address: address.clone(),
            agent: identity,
            program: agent.program.clone(),
            folder: folder.path,
            resume: None,
            run: None,
        };
        // The grants of a sandbox are also those of the checks on its work.
        if has_headless_runs || agent.program.sandbox.is_some() {
            job.save()?;
        }
        Ok(Self { registration, pane_job: (runner != RunnerKind::Headless).then_some(job) })
    }
}

/// What the human should know of the agent's permission level.
fn level_warning(agent: &Agent, folder: &Path) -> Option<String> {
    let program = &agent.program;
    let handle = agent.handle();
    match program.permissions? {
        PermissionLevel::ReadOnly => {
            let environment: Vec<_> = env::vars_os().collect();
            let surroundings = Surroundings { folder, environment: &environment, is_headless: program.headless };
            let gap = program.cli.read_only_gap(&surroundings)?;
            Some(level_warnings::cannot_keep_from_writing(&handle, &gap))
        }
        PermissionLevel::All if program.sandbox.is_none() => Some(level_warnings::has_no_sandbox(&handle)),
        PermissionLevel::Ask | PermissionLevel::Edit | PermissionLevel::All => None,
    }
}
