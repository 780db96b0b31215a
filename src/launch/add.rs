//! `add` and `/add`: one more agent for an open room.

use std::ffi::OsString;

use agent_room_protocol::{Handle, Mode, Name, Participant, PermissionLevel, Redacted, RunnerKind};
use agent_room_relay::{Cli, Program};
use anyhow::{Result, bail, ensure};

use super::{
    agent_start, here,
    tmux::{self, Session},
};
use crate::{
    config::{
        paths,
        team::{Agent, TeamFile},
        trust::Consent,
    },
    discovery::Address,
};

#[derive(Debug, PartialEq)]
pub struct AddAgent {
    /// The name of an agent in the team file, or of a kind of agent.
    pub source: String,
    pub name: Option<Name>,
    pub headless: bool,
    pub resume: bool,
    pub overrides: AgentOverrides,
}

/// What a command says about an agent, on top of the team file or the defaults.
#[derive(Debug, PartialEq)]
pub struct AgentOverrides {
    pub mode: Option<Mode>,
    pub role: Option<Redacted>,
    pub may_call: Vec<Handle>,
    pub args: Vec<OsString>,
    pub permissions: Option<PermissionLevel>,
    pub sandbox: bool,
}

impl AgentOverrides {
    pub fn apply_to(&self, agent: &mut Agent) -> Result<()> {
        agent.mode = self.mode.or(agent.mode);
        if self.role.is_some() {
            agent.settings.role = self.role.clone();
        }
        agent.settings.may_call.extend_from_slice(&self.may_call);
        ensure!(self.args.is_empty() || !agent.program.cli.needs_endpoint(), "a bare model takes no arguments");
        agent.program.args.extend_from_slice(&self.args);
        if self.sandbox {
            agent.program.sandbox.get_or_insert_default();
        }
        agent.program.permissions = self.permissions.or(agent.program.permissions);
        if let Some(level) = agent.program.permissions {
            agent.program.ensure_can_have_level(level)?;
        }
        Ok(())
    }
}

impl AddAgent {
    /// Returns what to tell the human.
    pub async fn run(&self, address: &Address, consent: Consent) -> Result<String> {
        let agent = self.configured_agent(consent)?;
        agent.ensure_installed()?;
        let handle = agent.handle();
        self.ensure_name_is_free(&handle, address, Participant::is_online).await?;
        if agent.needs_terminal() {
            tmux::ensure_installed("run this in another terminal, as `agent-room add` with --here")?;
        }

        let room_session = if address.is_local() { Session::of_room(&address.key()) } else { None };
        let gets_own_session = room_session.is_none();
        let mut report = format!("added @{handle} to room {}", address.room());
        if let Some(session) = agent_start::start(&agent, address, self.resume, room_session).await?
            && gets_own_session
        {
            report += &format!("; attach with: {}", session.how_to_attach());
        }
        Ok(report)
    }

    /// Runs the agent in this terminal until it leaves the room. Returns what to tell the human.
    pub async fn run_here(&self, address: &Address, consent: Consent) -> Result<String> {
        here::ensure_terminal()?;
        let agent = self.configured_agent(consent)?;
        agent.ensure_installed()?;
        // A task or a mention may have brought the agent in with no terminal, before its tab was opened.
        let is_in_the_way = |member: &Participant| member.is_online() && member.runner != RunnerKind::Headless;
        self.ensure_name_is_free(&agent.handle(), address, is_in_the_way).await?;
        here::run(&agent, address, self.resume).await
    }

    async fn ensure_name_is_free(
        &self,
        handle: &Handle,
        address: &Address,
        is_in_the_way: fn(&Participant) -> bool,
    ) -> Result<()> {
        let members = address.client()?.status().await?.participants;
        ensure!(
            !members
                .iter()
                .any(|member| member.participant.identifier == *handle && is_in_the_way(&member.participant)),
            "@{handle} is already in the room; for a second one, give a name after {}",
            self.source
        );
        Ok(())
    }

    fn configured_agent(&self, consent: Consent) -> Result<Agent> {
        let mut agent = find_agent(&Handle::typed(&self.source), consent)?;
        if let Some(name) = &self.name {
            agent.name = name.clone();
        }
        if self.headless {
            ensure!(agent.program.cli.can_be_headless(), "{} always has a pane", agent.program.cli.name());
            agent.program.headless = true;
        }
        self.overrides.apply_to(&mut agent)?;
        Ok(agent)
    }
}

/// The team file's agent of that name, or else a new agent of that kind.
fn find_agent(wanted: &Handle, consent: Consent) -> Result<Agent> {
    let mut known_names = Vec::new();
    let file = TeamFile::find(&paths::project()?)?;
    let mut team_sandbox = None;
    let mut allow = Vec::new();
    if let Some(file) = &file {
        let team = file.team()?;
        team_sandbox = team.sandbox;
        allow = team.allow;
        for agent in team.agents {
            if agent.handle() == *wanted {
                file.trusted(consent)?;
                return Ok(agent);
            }
            known_names.push(agent.handle().to_string());
        }
    }
    for cli in Cli::offered().into_iter().filter(|cli| cli.needs_no_team_file()) {
        if [cli.name(), cli.usual_name()].contains(&&**wanted) {
            let sandbox = team_sandbox.filter(|_| !cli.is_shell());
            if let Some(file) = file.filter(|_| sandbox.is_some() || !allow.is_empty()) {
                file.trusted(consent)?;
            }
            let mut agent =
                Agent::new(cli.usual_name().parse()?, Program { sandbox, ..Program::new(cli, Vec::new()) })?;
            agent.settings.allow = allow;
            return Ok(agent);
        }
        known_names.push(cli.name().into());
    }
    bail!("{wanted} is no CLI and is not in the team file; add one of {}", known_names.join(", "))
}
