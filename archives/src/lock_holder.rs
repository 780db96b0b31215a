//! What a room's lock file says. It stays after the server has gone, and so remembers the room's project.

use std::{
    fs,
    path::{Path, PathBuf},
};

use agent_room_protocol::RoomName;
use serde::{Deserialize, Serialize};

/// The server that holds a room's lock, or held it last.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LockHolder {
    pub room: RoomName,
    pub pid: u32,
    pub url: String,
    pub project: Option<PathBuf>,
}

impl LockHolder {
    pub(crate) fn read(lock_file: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(lock_file).ok()?).ok()
    }
}
