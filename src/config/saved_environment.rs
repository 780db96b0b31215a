//! Environments that are kept for later: that of the shell which opened a task, and that of a room's server.
//!
//! They hold secrets, so each is a private file and never part of a request or of the log. That also keeps a browser
//! from choosing a run's `PATH`. A model's API key is left out even of that file, and comes from the memory of the
//! process that loads it.

use std::{
    collections::BTreeSet,
    env,
    ffi::{OsStr, OsString},
    fs,
    io::{self, Write},
    mem,
    path::{Path, PathBuf},
    time::Duration,
};

use agent_room_archives::readable_paths_in;
use agent_room_model::ApiKey;
use agent_room_protocol::{RoomKey, TaskNumber, ids};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::{model_keys, paths};
use crate::git::hook_variables;

const FOLDER: &str = "environments";
/// In a saved environment, each variable with this name names another that was left out.
const LEFT_OUT: &str = "AGENT_ROOM_LEFT_OUT";
/// A command saves a task's environment just before it asks for the task. One that is older and has no task is litter.
const UNCLAIMED_TIMEOUT: Duration = Duration::from_secs(60 * 60);

#[derive(Serialize, Deserialize)]
pub struct Environment(pub Vec<(OsString, OsString)>);

impl Environment {
    /// This process's variables, without those that git sets for a hook.
    pub fn current() -> Self {
        Self(hook_variables::remove_from(env::vars_os().collect()))
    }

    /// Adds the variables of a task, in the place of those of any other.
    pub fn with(mut self, variables: &[(&str, String)]) -> Self {
        self.0.retain(|(name, _)| !name.as_encoded_bytes().starts_with(b"AGENT_ROOM_TASK"));
        self.0.extend(variables.iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    pub fn search_path(&self) -> Option<&OsStr> {
        self.0.iter().find(|(name, _)| name == "PATH").map(|(_, value)| value.as_os_str())
    }

    /// Leaves out the `key_variables`, and any other variable that has one of their values in it.
    fn without_keys(mut self, key_variables: &BTreeSet<String>) -> Self {
        let keys: Vec<ApiKey> = key_variables.iter().filter_map(|name| ApiKey::from_variable(name).ok()).collect();
        for (name, value) in &mut self.0 {
            let has_key = keys.iter().any(|key| key.is_in(&value.to_string_lossy()));
            if has_key || key_variables.contains(&*name.to_string_lossy()) {
                *value = mem::replace(name, LEFT_OUT.into());
            }
        }
        self
    }

    /// Puts this process's values in the place of those that were left out.
    fn with_own_keys(self) -> Self {
        let restored = self.0.into_iter().filter_map(|(name, value)| {
            if name == LEFT_OUT { env::var_os(&value).map(|key| (value, key)) } else { Some((name, value)) }
        });
        Self(restored.collect())
    }
}

pub struct EnvironmentFile(PathBuf);

impl EnvironmentFile {
    /// That of the task which the request with `client_key` opens.
    pub fn of_task(room: &RoomKey, client_key: &str) -> Result<Self> {
        Ok(Self(paths::dir()?.join(FOLDER).join(format!("{room}-task-{}.json", ids::digest(client_key, 32)))))
    }

    /// That of the shell which has asked for a task to land. It has the user's name for git, and their signing agent.
    pub fn of_landing(room: &RoomKey, task: TaskNumber) -> Result<Self> {
        Ok(Self(paths::dir()?.join(FOLDER).join(format!("{room}-task-{task}-landing.json"))))
    }

    /// That of a room's server, for the server that takes its place after a crash.
    pub fn of_room(room: &RoomKey) -> Result<Self> {
        Ok(Self(paths::dir()?.join(FOLDER).join(format!("{room}.json"))))
    }

    /// The team file of `project` says which variables are keys.
    pub fn save_current(&self, project: &Path) -> Result<()> {
        self.save(&Environment::current().without_keys(&model_keys::variables(project)?))
    }

    fn save(&self, environment: &Environment) -> Result<()> {
        self.try_save(environment).with_context(|| format!("cannot write {}", self.0.display()))
    }

    fn try_save(&self, environment: &Environment) -> Result<()> {
        let mut file = NamedTempFile::new_in(paths::folder(FOLDER)?)?;
        file.write_all(&serde_json::to_vec(environment)?)?;
        file.as_file().sync_all()?;
        file.persist(&self.0)?;
        Ok(())
    }

    /// The environment of this process stands in for one that was never saved.
    pub fn load_or_current(&self) -> Result<Environment> {
        Ok(self.load()?.unwrap_or_else(Environment::current))
    }

    pub fn load(&self) -> Result<Option<Environment>> {
        Ok(self.load_as_saved()?.map(Environment::with_own_keys))
    }

    fn load_as_saved(&self) -> Result<Option<Environment>> {
        let loaded = match fs::read(&self.0) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(io::Error::from),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        };
        loaded.with_context(|| format!("cannot read {}", self.0.display()))
    }

    pub fn remove(&self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// The environment of the task that was opened with `client_key`. A task that has none gets the room's.
pub fn for_task(room: &RoomKey, client_key: Option<&str>) -> Result<Environment> {
    match client_key {
        Some(key) => EnvironmentFile::of_task(room, key)?.load_or_current(),
        None => Ok(Environment::current()),
    }
}

/// Keeps a variable out of every environment: those that are saved from now on, and those that were saved before any
/// team file called it a key.
pub fn forget_key(variable: &str) -> Result<()> {
    model_keys::remember(variable)?;
    let mut saved = readable_paths_in(&paths::dir()?.join(FOLDER));
    saved.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    for file in saved.into_iter().map(EnvironmentFile) {
        // A damaged file of another task is no reason to keep the model out of the room.
        if let Ok(Some(environment)) = file.load_as_saved()
            && environment.0.iter().any(|(name, _)| name == variable)
        {
            file.save(&environment.without_keys(&[variable.to_owned()].into()))?;
        }
    }
    Ok(())
}

/// Removes the old environments of a room's tasks, but for those with the `kept_keys`. A crash can leave some.
pub fn remove_unclaimed(room: &RoomKey, kept_keys: &[String]) -> Result<()> {
    let kept = kept_keys.iter().map(|key| Ok(EnvironmentFile::of_task(room, key)?.0)).collect::<Result<Vec<_>>>()?;
    for entry in fs::read_dir(paths::folder(FOLDER)?)?.flatten() {
        let is_the_rooms = entry.file_name().to_string_lossy().starts_with(&format!("{room}-task-"));
        let is_old = entry.metadata()?.modified()?.elapsed().is_ok_and(|age| age > UNCLAIMED_TIMEOUT);
        if is_the_rooms && is_old && !kept.contains(&entry.path()) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
