//! The list of open rooms: one file each under `~/.agent-room/run`.
//!
//! A server keeps its files locked, and removes them when it closes. So a file that is not locked is that of a server
//! that died, and no pid or port has to be trusted.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use agent_room_protocol::{RoomName, ids};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::{config::paths, discovery::ServerConfig};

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
    pub alive: bool,
}

/// A name for a room that is unique on this machine and safe anywhere.
pub fn key(data_dir: &Path, room: &RoomName) -> String {
    ids::digest(&format!("{}\n{room}", data_dir.display()), 16)
}

impl Entry {
    pub fn key(&self) -> String {
        key(&self.server.data_dir, &self.room)
    }

    /// Whether its server was started for this room, and not only asked for it.
    pub fn is_own(&self) -> bool {
        self.room == self.server.room
    }

    /// Only the holder of the room's lock may do this.
    pub fn list(&self) -> Result<Listed> {
        let folder = paths::folder("run")?;
        let path = folder.join(format!("{}.json", self.key()));
        let write = || -> Result<File> {
            let mut file = tempfile::NamedTempFile::new_in(&folder)?;
            file.write_all(&serde_json::to_vec(self)?)?;
            file.as_file().lock()?;
            Ok(file.persist(&path)?)
        };
        Ok(Listed { _locked: write().with_context(|| format!("cannot write {}", path.display()))?, path })
    }
}

pub struct Listed {
    path: PathBuf,
    _locked: File,
}

impl Listed {
    pub fn remove(self) {
        // If it stays, it reads as a server that has stopped.
        let _ = fs::remove_file(self.path);
    }
}

pub fn get(key: &str) -> Option<Found> {
    read(&path(key)?)
}

pub fn live(key: &str) -> Option<Entry> {
    get(key).filter(|found| found.alive).map(|found| found.entry)
}

pub fn all() -> Vec<Found> {
    let files = paths::dir().ok().and_then(|home| fs::read_dir(home.join("run")).ok()).into_iter().flatten().flatten();
    let paths = files.map(|file| file.path()).filter(|path| path.extension().is_some_and(|ending| ending == "json"));
    let mut found: Vec<Found> = paths.filter_map(|path| read(&path)).collect();
    found.sort_by(|a, b| a.entry.room.cmp(&b.entry.room));
    found
}

/// Drops a dead server's file, which tells the prompt and the relays that still wait for it to end.
pub fn forget(key: &str) -> Result<()> {
    Ok(path(key).filter(|path| read(path).is_some_and(|found| !found.alive)).map_or(Ok(()), fs::remove_file)?)
}

fn path(key: &str) -> Option<PathBuf> {
    Some(paths::dir().ok()?.join("run").join(format!("{key}.json")))
}

fn read(path: &Path) -> Option<Found> {
    let file = File::open(path).ok()?;
    let entry = serde_json::from_str(&std::io::read_to_string(&file).ok()?).ok()?;
    Some(Found { entry, alive: file.try_lock_shared().is_err() })
}
