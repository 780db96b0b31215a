//! Bringing the project's team into a room for a task. Reading and preparing use the disk, so they block.

use agent_room_protocol::{
    Handle,
    api::{ConversationChoice, Registration, RoomStatus},
    team::RoomLimits,
};
use agent_room_room::{Room, RoomError};

use crate::{
    config::{
        saved_environment,
        team::{TaskSettings, TeamFile},
        trust::{Consent, Untrusted},
    },
    discovery::Address,
    launch::{
        enrolment::Enrolment,
        task_agents::{Choice, TaskAgents, Wanted},
    },
    server::{error::ApiError, open_room::OpenRoom},
};

/// The agents that a room could use for a task.
pub struct AvailableTeam {
    pub agents: TaskAgents,
    file: Option<TeamFile>,
    address: Address,
    status: RoomStatus,
}

/// What the room must take in before a task can run.
#[derive(Default)]
pub struct TeamChanges {
    pub preferred_order: Vec<Handle>,
    limits: Option<RoomLimits>,
    newcomers: Vec<Registration>,
    /// Headless agents that are in the room already, with what the team file says of them now.
    renewals: Vec<Registration>,
}

impl OpenRoom {
    /// Without `add_agents`, the team is only those who are in the room. `client_key` is that of the task.
    pub(super) fn read_team(
        &self,
        status: RoomStatus,
        add_agents: bool,
        client_key: Option<&str>,
    ) -> Result<AvailableTeam, ApiError> {
        let address = Address::Local { key: self.key.clone(), room: self.files.room.clone() };
        if !add_agents {
            return Ok(AvailableTeam { agents: TaskAgents::only_members(&status), file: None, address, status });
        }
        let file = TeamFile::find(&self.project).map_err(ApiError::conflict)?;
        let team = file.as_ref().map(TeamFile::team).transpose().map_err(ApiError::conflict)?;
        let environment = saved_environment::for_task(&self.key, client_key).map_err(ApiError::disk)?;
        let agents = TaskAgents::find(&self.project, team, &status, environment.search_path());
        let agents = agents.map_err(ApiError::conflict)?;
        Ok(AvailableTeam { agents, file, address, status })
    }

    /// What the team file says of tasks. A file that says anything of them must be trusted. Also returns a warning.
    pub(super) fn read_task_settings(&self, team: &AvailableTeam) -> Result<(TaskSettings, Option<String>), ApiError> {
        match &team.file {
            Some(file) => Ok((trusted_task_settings(file)?, None)),
            // A request that brings in no agents has never been refused for a mistake in the file.
            None => match TeamFile::find(&self.project)
                .and_then(|file| file.map(|file| file.team().map(|_| file)).transpose())
            {
                Ok(Some(file)) => Ok((trusted_task_settings(&file)?, None)),
                Ok(None) => Ok((TaskSettings::default(), None)),
                Err(error) => Ok((
                    TaskSettings::default(),
                    Some(format!("the team file's check and branch are not used: {error:#}")),
                )),
            },
        }
    }
}

fn trusted_task_settings(file: &TeamFile) -> Result<TaskSettings, ApiError> {
    let settings = file.team().map_err(ApiError::conflict)?.tasks;
    if settings != TaskSettings::default() {
        ensure_trusted(file)?;
    }
    Ok(settings)
}

fn ensure_trusted(file: &TeamFile) -> Result<(), ApiError> {
    file.trusted(Consent::RequireTerminal).map(drop).map_err(|error| match error.downcast::<Untrusted>() {
        Ok(untrusted) => ApiError::UntrustedTeamFile(untrusted.to_string()),
        Err(other) => ApiError::conflict(other),
    })
}

impl AvailableTeam {
    pub fn prepare(&self, wanted: &Wanted) -> Result<TeamChanges, ApiError> {
        self.prepare_choice(self.agents.choose(wanted).map_err(ApiError::conflict)?)
    }

    pub fn prepare_choice(&self, choice: Choice) -> Result<TeamChanges, ApiError> {
        if let Some(file) = &self.file
            && choice.uses_team_file
        {
            ensure_trusted(file)?;
        }
        let mut changes = TeamChanges {
            preferred_order: self.agents.preferred_order(),
            limits: choice.limits,
            ..TeamChanges::default()
        };
        for agent in &choice.to_enrol {
            let enrolment =
                Enrolment::prepare(agent, &self.address, &self.status.participants, ConversationChoice::Unchanged);
            if !self.agents.is_online(&agent.handle()) {
                changes.newcomers.push(enrolment.map_err(ApiError::conflict)?.registration);
            } else if let Ok(enrolment) = enrolment {
                changes.renewals.push(enrolment.registration);
            }
        }
        Ok(changes)
    }
}

impl TeamChanges {
    /// What went wrong while the agents' folders were made.
    pub fn warnings(&self) -> Vec<String> {
        let enrolled = self.newcomers.iter().chain(&self.renewals);
        enrolled.filter_map(|agent| agent.launch.as_ref()?.warning.clone()).collect()
    }

    pub fn apply(&self, room: &mut Room) -> Result<(), RoomError> {
        if let Some(limits) = &self.limits {
            room.set_limits(limits.clone());
        }
        for newcomer in &self.newcomers {
            room.register(newcomer)?;
        }
        for renewal in &self.renewals {
            // The room refuses this for an agent that is in the middle of a reply, which then stays as it is.
            let _ = room.register(renewal);
        }
        Ok(())
    }
}
