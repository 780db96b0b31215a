//! Choosing the agents that must join a room, headless, so that a task can run there.

use std::{ffi::OsStr, path::Path};

use agent_room_protocol::{
    Handle, Mode, Participant, Role, RunnerKind, api::RoomStatus, mentions::Candidates, team::RoomLimits,
};
use agent_room_relay::{Cli, Program};
use anyhow::{Result, bail, ensure};

use crate::config::team::{Agent, Team, Workplace};

/// The agents that could be brought in. Once it is made, it decides without any I/O.
pub struct TaskAgents {
    /// The agents of the team file, or else one for each product. Earlier ones are preferred.
    pub(super) candidates: Vec<Candidate>,
    /// Whether the candidates are those of a team file.
    pub(super) is_users_team: bool,
    /// The limits of the team file, if there is one. A file may have limits and no agents.
    file_limits: Option<RoomLimits>,
    room_limits: RoomLimits,
    participants: Vec<Participant>,
}

pub(super) struct Candidate {
    pub agent: Agent,
    /// Says what is not installed, and how to get it.
    missing: Option<String>,
}

/// The agents that a task needs.
#[derive(Default)]
pub struct Wanted {
    pub named: Vec<Handle>,
    /// How many agents the task needs where it names none.
    pub unnamed_count: usize,
    /// The task goes to whichever agent is free, so all that are installed are wanted.
    pub is_for_anyone: bool,
}

/// What must be done before the task can run.
#[derive(Debug, Default)]
pub struct Choice {
    pub to_enrol: Vec<Agent>,
    pub limits: Option<RoomLimits>,
    /// Whether the choice follows the team file, which the human must then have trusted.
    pub uses_team_file: bool,
}

impl TaskAgents {
    /// `team` is that of the project's team file. This looks up which programs are on the task's `search_path`.
    pub fn find(project: &Path, team: Option<Team>, status: &RoomStatus, search_path: Option<&OsStr>) -> Result<Self> {
        let Self { room_limits, participants, .. } = Self::only_members(status);
        Ok(Self { room_limits, participants, ..Self::of_project(project, team, search_path)? })
    }

    /// The same, for a room that is not open.
    pub fn of_project(project: &Path, team: Option<Team>, search_path: Option<&OsStr>) -> Result<Self> {
        let file_limits = team.as_ref().map(|team| team.limits.clone());
        let Team { mut agents, allow, sandbox, .. } = team.unwrap_or_default();
        let is_users_team = !agents.is_empty();
        if !is_users_team {
            for cli in Cli::products() {
                let program = Program { sandbox: sandbox.clone(), ..Program::new(cli, Vec::new()) };
                let mut agent = Agent::new(cli.usual_name().parse()?, program)?;
                agent.settings.allow = allow.clone();
                agents.push(Agent { workplace: Workplace::Folder(project.into()), ..agent });
            }
        }
        let candidates = agents.into_iter().map(|agent| {
            let missing = agent.ensure_on_path(search_path).err().map(|error| error.to_string());
            Candidate { agent, missing }
        });
        Ok(Self {
            candidates: candidates.collect(),
            is_users_team,
            file_limits,
            room_limits: RoomLimits::default(),
            participants: Vec::new(),
        })
    }

    /// For a task that is to have no agent but those in the room.
    pub fn only_members(status: &RoomStatus) -> Self {
        Self {
            candidates: Vec::new(),
            is_users_team: false,
            file_limits: None,
            room_limits: status.rules.clone(),
            participants: status.participants.iter().map(|member| member.participant.clone()).collect(),
        }
    }

    /// The order in which agents get work that names nobody.
    pub fn preferred_order(&self) -> Vec<Handle> {
        self.candidates.iter().map(|candidate| candidate.agent.handle()).collect()
    }

    /// All that a person can call an agent which the room knows or could have: its handle, or its product's CLI.
    pub fn names(&self) -> Vec<Handle> {
        let members = self.participants.iter().filter(|known| known.role == Role::Agent);
        let mut names: Vec<Handle> = members.map(|member| member.identifier.clone()).collect();
        for Candidate { agent, .. } in &self.candidates {
            names.push(agent.handle());
            if Cli::products().contains(&agent.program.cli) {
                names.push(Handle::of(agent.program.cli.name()));
            }
        }
        names
    }

    /// The agents that work with no terminal, and that a person's message with these words would prompt. One that
    /// is not installed counts only if the message names it.
    pub fn prompted_by(&self, words: &str) -> Vec<Handle> {
        let handles = self.preferred_order();
        let mentions = Candidates::in_text(words).resolve(&handles.iter().collect::<Vec<_>>());
        let mut prompted = Vec::new();
        for candidate in self.candidates.iter().filter(|candidate| candidate.can_be_headless()) {
            let handle = candidate.agent.handle();
            let is_listening = mentions.all || matches!(candidate.agent.mode, Some(Mode::People | Mode::Everyone));
            if mentions.named.contains(&handle) || (is_listening && candidate.missing.is_none()) {
                prompted.push(handle);
            }
        }
        prompted
    }

    /// The handle of the agent that a person has named. The name of a CLI will do, so `claude` names `cc`.
    pub fn resolve(&self, name: &str) -> Result<Handle> {
        let typed = Handle::typed(name);
        let by_handle = self.candidates.iter().find(|candidate| candidate.agent.handle() == typed);
        let by_cli = self.candidates.iter().find(|candidate| candidate.agent.program.cli.name() == &*typed);
        let Some(candidate) = by_handle.or(by_cli).filter(|_| !self.is_online(&typed)) else { return Ok(typed) };
        let handle = candidate.agent.handle();
        // The room itself refuses a task for a shell, in better words.
        if !self.is_online(&handle) && candidate.agent.program.runner() != RunnerKind::Shell {
            candidate.ensure_installed()?;
            ensure!(candidate.can_be_headless(), "@{handle} needs a terminal; `agent-room up` brings it in");
        }
        Ok(handle)
    }

    pub fn choose(&self, wanted: &Wanted) -> Result<Choice> {
        let to_enrol = self.agents_to_enrol(wanted)?;
        if to_enrol.is_empty() && !self.has_worker() && wanted.unnamed_count > 0 && !self.candidates.is_empty() {
            bail!("no agent can take it:\n{}", self.why_nobody_can_work());
        }
        let limits = match &self.file_limits {
            Some(limits) if !to_enrol.is_empty() || *limits != self.room_limits => Some(limits.clone()),
            None if !to_enrol.is_empty() && !self.is_attended() => Some(RoomLimits::default()),
            _ => None,
        };
        Ok(Choice { uses_team_file: self.file_limits.is_some() && limits.is_some(), to_enrol, limits })
    }

    /// Chooses the team file's agent with that handle, and no other. The name of a CLI will not do.
    pub fn choose_from_team_file(&self, handle: &Handle) -> Result<Choice> {
        let found = self.candidates.iter().find(|candidate| self.is_users_team && candidate.agent.handle() == *handle);
        let Some(candidate) = found else { bail!("the team file has no agent called @{handle}") };
        candidate.ensure_can_join()?;
        let mut agent = candidate.agent.clone();
        agent.program.headless = true;
        Ok(Choice { to_enrol: vec![agent], limits: self.file_limits.clone(), uses_team_file: true })
    }

    fn agents_to_enrol(&self, wanted: &Wanted) -> Result<Vec<Agent>> {
        let able = self.candidates.iter().filter(|candidate| candidate.can_be_headless());
        if self.is_users_team && !self.is_attended() {
            // Work never goes to another agent than the team file says.
            for candidate in able.clone().take(wanted.unnamed_count) {
                candidate.ensure_installed()?;
            }
        }
        let mut to_enrol = Vec::new();
        for (index, candidate) in able.filter(|candidate| candidate.missing.is_none()).enumerate() {
            let handle = candidate.agent.handle();
            let member = self.online().find(|member| member.identifier == handle);
            // A headless member is enrolled again, so that it follows a team file that has changed.
            let may_enrol = member.is_none_or(|member| member.runner == RunnerKind::Headless);
            let is_default = !self.is_attended()
                && (self.file_limits.is_some() || wanted.is_for_anyone || index < wanted.unnamed_count);
            let is_named_and_absent = member.is_none() && wanted.named.contains(&handle);
            if may_enrol && (is_default || is_named_and_absent) {
                let mut agent = candidate.agent.clone();
                agent.program.headless = true;
                to_enrol.push(agent);
            }
        }
        Ok(to_enrol)
    }

    fn why_nobody_can_work(&self) -> String {
        let products = self.candidates.iter().filter(|candidate| candidate.agent.program.cli.product().is_some());
        let missing: Vec<&str> = products.filter_map(|candidate| candidate.missing.as_deref()).collect();
        if missing.is_empty() { "the team has none that works with no terminal".into() } else { missing.join("\n") }
    }

    pub(super) fn online(&self) -> impl Iterator<Item = &Participant> {
        self.participants.iter().filter(|participant| participant.is_online())
    }

    pub fn is_online(&self, handle: &Handle) -> bool {
        self.online().any(|member| member.identifier == *handle)
    }

    /// The members that can be given a task.
    pub(super) fn workers(&self) -> impl Iterator<Item = &Participant> {
        self.online().filter(|member| member.role == Role::Agent && !member.is_shell())
    }

    fn has_worker(&self) -> bool {
        self.workers().next().is_some()
    }

    /// Whether the human has the room open with a team of their making, to which nobody is added unasked.
    pub(super) fn is_attended(&self) -> bool {
        self.has_worker() && self.online().any(|member| member.runner != RunnerKind::Headless)
    }
}

impl Candidate {
    fn can_be_headless(&self) -> bool {
        self.agent.program.cli.can_be_headless() && self.agent.workplace != Workplace::Remote
    }

    /// Fails if the agent cannot join headless.
    pub fn ensure_can_join(&self) -> Result<()> {
        let handle = self.agent.handle();
        ensure!(self.agent.workplace != Workplace::Remote, "@{handle} joins from its own machine");
        self.ensure_installed()?;
        ensure!(self.can_be_headless(), "@{handle} needs a terminal; `agent-room add {handle}` brings it in");
        Ok(())
    }

    fn ensure_installed(&self) -> Result<()> {
        match &self.missing {
            Some(missing) => bail!("{missing}"),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// `team` is the agents cc, codex and gemini, of which cc is not installed if `cc_is_missing`.
    fn agents(has_team_file: bool, cc_is_missing: bool, online: &[(&str, RunnerKind)]) -> TaskAgents {
        let candidates = [Cli::Claude, Cli::Codex, Cli::Gemini].map(|cli| Candidate {
            agent: Agent::new(cli.usual_name().parse().unwrap(), Program::new(cli, Vec::new())).unwrap(),
            missing: (cc_is_missing && cli == Cli::Claude).then(|| "cc is missing".into()),
        });
        let participants = online.iter().map(|(name, runner)| {
            let time = "2026-01-01T00:00:00Z";
            let stored = json!({"id": name, "room": "r", "name": name, "identifier": name, "type": "agent",
                "client": "x", "mode": "mentioned", "joinedAt": time, "lastSeenAt": time, "status": "online"});
            Participant { runner: *runner, ..serde_json::from_value(stored).unwrap() }
        });
        TaskAgents {
            candidates: candidates.into(),
            is_users_team: has_team_file,
            file_limits: has_team_file.then(RoomLimits::default),
            room_limits: RoomLimits::default(),
            participants: participants.collect(),
        }
    }

    fn check(agents: &TaskAgents, named: &[&str], unnamed_count: usize, expected: &str) {
        let named = named.iter().map(|name| agents.resolve(name).unwrap()).collect();
        let outcome = match agents.choose(&Wanted { named, unnamed_count, ..Wanted::default() }) {
            Ok(choice) => agent_room_protocol::text::handles(choice.to_enrol.iter().map(Agent::handle)),
            Err(error) => error.to_string(),
        };
        assert_eq!(outcome, expected);
    }

    #[test]
    fn with_no_team_file_only_as_many_join_as_the_task_needs() {
        check(&agents(false, false, &[]), &[], 1, "@cc");
        check(&agents(false, true, &[]), &[], 2, "@codex, @gemini");
        check(&agents(false, false, &[]), &["gemini"], 0, "@gemini");
        check(&agents(false, false, &[]), &["claude"], 0, "@cc");
    }

    #[test]
    fn a_team_file_brings_in_its_whole_team_and_work_goes_to_nobody_else() {
        check(&agents(true, false, &[]), &[], 1, "@cc, @codex, @gemini");
        check(&agents(true, true, &[]), &[], 1, "cc is missing");
        check(&agents(true, true, &[]), &["codex"], 0, "@codex, @gemini");
    }

    #[test]
    fn a_room_that_the_human_has_open_gets_only_the_agents_that_are_named() {
        let attended = agents(true, false, &[("cc", RunnerKind::Pane)]);
        check(&attended, &[], 2, "");
        check(&attended, &["cc", "codex"], 2, "@codex");
        assert!(!attended.choose(&Wanted::default()).unwrap().uses_team_file);
    }
}
