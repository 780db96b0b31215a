//! Making a room ready for tasks with no terminal: its limits, and its members, headless.

use agent_room_protocol::{
    Handle, Participant, Role, RunnerKind,
    api::{ConversationChoice, RoomStatus},
    client::Client,
    team::RoomLimits,
};
use agent_room_relay::{Cli, Program};
use anyhow::{Result, bail, ensure};

use crate::{
    config::{
        paths,
        team::{self, Agent, TeamFile, Workplace},
        trust::Consent,
    },
    discovery::{locate::Address, registry},
    launch::enrol,
};

/// Those who could be called on: the team file's agents, or else one for each CLI that is installed.
pub struct TaskAgents {
    address: Address,
    client: Client,
    status: RoomStatus,
    file: Option<TeamFile>,
    roster: Vec<Agent>,
    /// Whether the roster is the team file's.
    is_chosen: bool,
    named: Vec<Handle>,
}

impl TaskAgents {
    pub async fn of(address: &Address) -> Result<Self> {
        let client = address.client()?;
        // This project's team is not another's.
        let entry = if let Address::Local { key, .. } = address { registry::get(key) } else { None };
        let project =
            Some(paths::project()?).filter(|own| entry.is_some_and(|found| found.entry.server.project == *own));
        let file = project.as_deref().map(TeamFile::find).transpose()?.flatten();
        let mut roster = file.as_ref().map(TeamFile::team).transpose()?.unwrap_or_default().agents;
        let is_chosen = !roster.is_empty();
        if let Some(project) = project.filter(|_| !is_chosen) {
            for cli in Cli::products() {
                let agent = Agent::new(cli.usual_name().parse()?, Program::new(cli, Vec::new()))?;
                roster.push(Agent { workplace: Workplace::Folder(project.clone()), ..agent });
            }
        }
        Ok(Self {
            address: address.clone(),
            status: client.status().await?,
            client,
            file,
            roster,
            is_chosen,
            named: Vec::new(),
        })
    }

    fn member(&self, handle: &Handle) -> Option<&Participant> {
        self.status.participants.iter().map(|member| &member.participant).find(|who| who.identifier == *handle)
    }

    fn is_here(&self, handle: &Handle) -> bool {
        self.member(handle).is_some_and(Participant::is_online)
    }

    /// The `@name` with which a request begins, if that is an agent's.
    pub fn addressee(&self, request: &str) -> Option<String> {
        let word = request.split_whitespace().next().filter(|word| word.starts_with(['@', '＠']))?;
        let handle = Handle::typed(word.trim_end_matches([',', ':']));
        let is_member = self.member(&handle).is_some_and(|who| who.role == Role::Agent);
        (is_member || self.roster.iter().any(|agent| agent.handle() == handle)).then(|| handle.to_string())
    }

    /// The handle of an agent that is wanted. It may be named by its CLI, as `claude` names `cc`.
    pub fn name(&mut self, typed: &str) -> Result<String> {
        let typed = Handle::typed(typed);
        let by_cli = self.roster.iter().find(|agent| agent.program.cli.name() == &*typed);
        let listed =
            self.roster.iter().find(|agent| agent.handle() == typed).or(by_cli).filter(|_| !self.is_here(&typed));
        let handle = listed.map_or(typed, Agent::handle);
        if let Some(agent) = listed.filter(|agent| !self.is_here(&handle) && !agent.program.cli.is_shell()) {
            agent.ensure_installed()?;
            ensure!(can_be_headless(agent), "@{handle} needs a terminal; `agent-room up` brings it in");
        }
        self.named.push(handle.clone());
        Ok(handle.to_string())
    }

    /// For a task that is to go on: it is wanted if it can be had.
    pub fn recall(&mut self, handles: impl IntoIterator<Item = Handle>) {
        self.named.extend(handles);
    }

    pub fn lacks_anyone(&self) -> bool {
        self.named.iter().any(|handle| !self.is_here(handle))
    }

    /// Enrols those who were named, and others until there are `count`. Gives the team's order.
    pub async fn call(self, count: usize, consent: Consent) -> Result<Vec<Handle>> {
        let here = || self.status.participants.iter().map(|member| &member.participant).filter(|who| who.is_online());
        let workers = here().filter(|who| who.role == Role::Agent && !who.is_shell()).count();
        // While the human has the room open, its team is as they have made it.
        let is_attended = workers > 0 && here().any(|who| who.runner != RunnerKind::Headless);
        let mut able: Vec<&Agent> = self.roster.iter().filter(|agent| can_be_headless(agent)).collect();
        if self.is_chosen && !is_attended {
            // Work never goes to another than the team file says.
            able.iter().take(count).try_for_each(|agent| agent.ensure_installed())?;
        }
        able.retain(|agent| agent.ensure_installed().is_ok());
        let is_due = |(place, agent): &(usize, &Agent)| {
            let (handle, is_usual) = (agent.handle(), !is_attended && (self.file.is_some() || *place < count));
            let is_taken =
                self.member(&handle).is_some_and(|who| who.is_online() && who.runner != RunnerKind::Headless);
            !is_taken && (is_usual || (self.named.contains(&handle) && !self.is_here(&handle)))
        };
        let due: Vec<&Agent> = able.iter().copied().enumerate().filter(is_due).map(|(_, agent)| agent).collect();
        if due.is_empty() && workers == 0 && count > 0 && !self.roster.is_empty() {
            let missing = self.roster.iter().filter_map(|agent| team::install_hint(agent.program.cli));
            let advice = missing.reduce(|all, line| format!("{all}\n{line}"));
            bail!(
                "no agent can take it:\n{}",
                advice.unwrap_or("the team has none that works with no terminal".into())
            );
        }
        let rules = match &self.file {
            Some(file) if !due.is_empty() || file.team()?.limits != self.status.rules => {
                Some(file.trusted(consent)?.0.limits)
            }
            Some(_) => None,
            None => (!due.is_empty() && !is_attended).then(RoomLimits::default),
        };
        if let Some(rules) = rules {
            self.client.set_rules(&rules).await?;
        }
        for agent in due {
            let agent = Agent { program: Program { headless: true, ..agent.program.clone() }, ..agent.clone() };
            let enrolled = enrol::enrol(&agent, &self.client, &self.address, ConversationChoice::Unchanged).await;
            // One that is in the middle of a reply stays as it is.
            if !self.is_here(&agent.handle()) {
                enrolled?;
            }
        }
        Ok(self.roster.iter().map(Agent::handle).collect())
    }
}

fn can_be_headless(agent: &Agent) -> bool {
    agent.program.cli.can_be_headless() && agent.workplace != Workplace::Remote
}
