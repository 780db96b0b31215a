//! Opening a room: starting its server in the background, unless one has it already.

use std::path::{Path, PathBuf};

use agent_room_archives::{DataDir, RoomFiles};
use agent_room_protocol::{RoomKey, RoomName};
use anyhow::{Result, bail, ensure};

use super::{
    locate,
    registry::{self, Entry},
    server_config::{DEFAULT_HOST, DEFAULT_PORT, ServerConfig},
    spawn,
};
use crate::config::{paths, saved_environment::Environment};

pub struct Opened {
    pub entry: Entry,
    /// Whether this command started the room's server.
    pub is_new: bool,
}

/// A server on demand with no special settings, for the room that a command means.
pub fn default_config(room: Option<RoomName>, data_dir: Option<&Path>) -> Result<ServerConfig> {
    let (DataDir(data_dir), room) = locate::stored_room(room, data_dir)?;
    Ok(config_on_demand(room, data_dir, paths::project()?))
}

fn config_on_demand(room: RoomName, data_dir: PathBuf, project: PathBuf) -> ServerConfig {
    ServerConfig {
        room,
        data_dir,
        project,
        host: DEFAULT_HOST.into(),
        port: DEFAULT_PORT,
        any_port: true,
        no_auth: false,
        on_demand: true,
    }
}

pub fn open(config: &ServerConfig) -> Result<Opened> {
    let opened = find_or_start(config)?;
    let Entry { room, url, pid, server: running } = &opened.entry;
    ensure!(
        running.project == config.project,
        "room {room} is open in another project, {}, at {url} (pid {pid}); give this one its own with --room NAME",
        running.project.display()
    );
    let has_wanted_port = config.any_port || config.port == 0 || config.port == running.port;
    let has_wanted_auth = running.no_auth || !config.no_auth;
    ensure!(
        opened.is_new || (has_wanted_port && has_wanted_auth),
        "room {room} is already open at {url} (pid {pid}); join it with no server flags, or close it with `agent-room stop`"
    );
    Ok(opened)
}

/// Starts a server in the place of one that has died.
pub fn reopen(dead: Entry) -> Result<Entry> {
    let config = ServerConfig { any_port: true, on_demand: true, ..dead.server };
    Ok(open(&config)?.entry)
}

/// Opens a room in its own project, wherever this process runs.
pub fn open_in_project(files: &RoomFiles, project: &Path) -> Result<Entry> {
    let key = registry::key(&files.dir.0, &files.room);
    match registry::get(&key) {
        Some(found) if found.is_alive => Ok(found.entry),
        Some(dead) if dead.entry.is_own() => {
            let started = spawn::server_again(&ServerConfig { any_port: true, on_demand: true, ..dead.entry.server });
            Ok(find_started(&key, started)?.entry)
        }
        _ => Ok(open(&config_on_demand(files.room.clone(), files.dir.0.clone(), project.into()))?.entry),
    }
}

fn find_or_start(config: &ServerConfig) -> Result<Opened> {
    let key = registry::key(&config.data_dir, &config.room);
    if let Some(entry) = registry::live(&key) {
        return Ok(Opened { entry, is_new: false });
    }
    find_started(&key, spawn::server(config, Environment::current()))
}

fn find_started(key: &RoomKey, started: Result<()>) -> Result<Opened> {
    // A start also fails when another command's server was quicker, and then that one will do.
    if let Some(entry) = registry::live(key) {
        return Ok(Opened { entry, is_new: started.is_ok() });
    }
    started?;
    bail!("the server ended at once")
}
