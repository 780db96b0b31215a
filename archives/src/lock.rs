//! One server for each room. The lock file also remembers which project the room belongs to.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::PathBuf,
};

use agent_room_protocol::RoomName;
use serde::{Deserialize, Serialize};

use crate::{RoomFiles, create_private_dir, private_file};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Holder {
    pub room: RoomName,
    pub pid: u32,
    pub url: String,
    pub project: Option<PathBuf>,
}

impl Holder {
    /// Whoever holds the room, or held it last.
    pub fn last(files: &RoomFiles) -> Option<Self> {
        serde_json::from_slice(&fs::read(files.lock()).ok()?).ok()
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LockError {
    #[error("room {room} is already open in {}; use that one, or close it with `agent-room stop`", describe(.holder))]
    Held { room: RoomName, holder: Option<Holder> },
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

fn describe(holder: &Option<Holder>) -> String {
    holder
        .as_ref()
        .map_or("another server".into(), |holder| format!("the server at {} (pid {})", holder.url, holder.pid))
}

/// Held until it is dropped or its process ends, however that happens.
pub struct RoomLock(File);

impl RoomLock {
    pub fn acquire(files: &RoomFiles) -> Result<Self, LockError> {
        let path = files.lock();
        create_private_dir(&files.dir.0).map_err(|cause| LockError::Io { path: files.dir.0.clone(), cause })?;
        let file =
            private_file().write(true).open(&path).map_err(|cause| LockError::Io { path: path.clone(), cause })?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => {
                Err(LockError::Held { room: files.room.clone(), holder: Holder::last(files) })
            }
            Err(TryLockError::Error(cause)) => Err(LockError::Io { path, cause }),
        }
    }

    /// Says who has the room. The text is written over the old and cut afterwards, which also works on a full disk.
    pub fn record(&mut self, holder: &Holder) -> io::Result<()> {
        let json = serde_json::to_vec(holder)?;
        self.0.write_all(&json)?;
        self.0.set_len(json.len() as u64)
    }
}
