//! The list of open rooms: one file for each, under `~/.agent-room/run`.
//!
//! A server keeps its files locked, and removes them when it closes. So a file that is not locked is that of a server
//! that has died.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use agent_room_protocol::{RoomKey, RoomName, ids};
use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{locked_file, server_config::ServerConfig};
use crate::config::paths;

pub(super) const FOLDER: &str = "run";

/// What a room's file says.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub room: RoomName,
    pub url: String,
    pub pid: u32,
    pub server: ServerConfig,
}

#[derive(Clone)]
pub struct Found {
    pub entry: Entry,
    pub is_alive: bool,
}

/// A room's file, which its server keeps locked.
pub struct Listed {
    path: PathBuf,
    _locked_file: File,
}

pub fn key(data_dir: &Path, room: &RoomName) -> RoomKey {
    ids::digest(&format!("{}\n{room}", data_dir.display()), 16).into()
}

impl Entry {
    pub fn key(&self) -> RoomKey {
        key(&self.server.data_dir, &self.room)
    }

    /// Whether the server was started for this room, and not only asked for it later.
    pub fn is_own(&self) -> bool {
        self.room == self.server.room
    }

    /// Adds the room to the list. Only the holder of the room's lock may do this.
    pub fn list(&self) -> Result<Listed> {
        paths::folder(FOLDER)?;
        let path = path_of(&self.key())?;
        Ok(Listed { _locked_file: locked_file::write(&path, self)?, path })
    }
}

impl Listed {
    pub fn remove(self) {
        // If the file stays, it reads as that of a server that has stopped.
        let _ = fs::remove_file(self.path);
    }
}

pub fn get(key: &RoomKey) -> Option<Found> {
    read(&path_of(key).ok()?)
}

pub fn live(key: &RoomKey) -> Option<Entry> {
    get(key).filter(|found| found.is_alive).map(|found| found.entry)
}

/// Every room in the list, by name.
pub fn all() -> Vec<Found> {
    let Ok(home) = paths::dir() else { return Vec::new() };
    let Ok(files) = fs::read_dir(home.join(FOLDER)) else { return Vec::new() };
    let mut rooms: Vec<Found> = files
        .flatten()
        .map(|file| file.path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "json"))
        .filter_map(|path| read(&path))
        .collect();
    rooms.sort_by(|a, b| a.entry.room.cmp(&b.entry.room));
    rooms
}

/// Removes a dead server's file. That tells the prompt and the relays which still wait for the server to end.
pub fn forget(key: &RoomKey) -> Result<()> {
    if get(key).is_some_and(|found| !found.is_alive) {
        fs::remove_file(path_of(key)?)?;
    }
    Ok(())
}

fn path_of(key: &RoomKey) -> Result<PathBuf> {
    Ok(paths::dir()?.join(FOLDER).join(format!("{key}.json")))
}

fn read(path: &Path) -> Option<Found> {
    let (entry, is_alive) = locked_file::read(path)?;
    Some(Found { entry, is_alive })
}
