//! What the web UI can start: the choices in the form for a new task, and the team file's agents.

use std::path::Path;

use agent_room_protocol::{Handle, Name, Redacted, api::ActionSummary};
use anyhow::Result;
use axum::Json;
use serde::{Deserialize, Serialize};

use crate::{
    config::{
        saved_environment::Environment,
        team::{TaskSettings, TeamFile},
    },
    git::branches::Repository,
    launch::agent_choices::AgentChoice,
    server::{
        blocking::blocking,
        http::extract::{InRoom, JsonBody, JsonResult},
    },
};

pub async fn list_agents(InRoom(room): InRoom) -> JsonResult<Vec<AgentChoice>> {
    room.agent_choices().await.map(Json)
}

/// A browser gives only a name. A request that tries to say more about the agent is refused.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewMember {
    agent: Name,
}

pub async fn add_agent(InRoom(room): InRoom, JsonBody(new): JsonBody<NewMember>) -> JsonResult<ActionSummary> {
    room.add_from_team_file(Handle::typed(&new.agent)).await.map(Json)
}

/// What a new task gets from the team file and from git.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct TaskDefaults {
    check: Option<Redacted>,
    /// Whether a task that may write gets a branch.
    branch: bool,
    /// The branch that a task would land on. A detached HEAD has none.
    target: Option<String>,
    /// Why a task cannot have a branch.
    branch_obstacle: Option<String>,
    /// Why the team file cannot be read.
    team_file_error: Option<String>,
}

pub async fn task_defaults(InRoom(room): InRoom) -> JsonResult<TaskDefaults> {
    blocking(move || {
        let mut defaults = match read_task_settings(&room.project) {
            Ok(TaskSettings { check, branch, .. }) => TaskDefaults { check, branch, ..TaskDefaults::default() },
            Err(error) => TaskDefaults { team_file_error: Some(format!("{error:#}")), ..TaskDefaults::default() },
        };
        match find_target(&room.project) {
            Ok(target) => defaults.target = target,
            Err(error) => defaults.branch_obstacle = Some(format!("{error:#}")),
        }
        Ok(Json(defaults))
    })
    .await
}

/// The settings are only shown, so the file need not have been confirmed.
fn read_task_settings(project: &Path) -> Result<TaskSettings> {
    match TeamFile::find(project)? {
        Some(file) => Ok(file.team()?.tasks),
        None => Ok(TaskSettings::default()),
    }
}

fn find_target(project: &Path) -> Result<Option<String>> {
    Ok(Repository::open(project, &Environment::current().0)?.find_start(None)?.target)
}
