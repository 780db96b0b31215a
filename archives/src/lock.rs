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
pub struct RoomLock(#[expect(dead_code, reason = "closing the file releases the lock")] File);

impl RoomLock {
    /// A holder with no project keeps the one that the room remembers.
    pub fn acquire(files: &RoomFiles, mut holder: Holder) -> Result<Self, LockError> {
        let path = files.lock();
        let failed = |cause| LockError::Io { path: path.clone(), cause };
        create_private_dir(&files.dir.0).map_err(|cause| LockError::Io { path: files.dir.0.clone(), cause })?;
        let mut file = private_file().write(true).open(&path).map_err(failed)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                return Err(LockError::Held { room: holder.room, holder: Holder::last(files) });
            }
            Err(TryLockError::Error(cause)) => return Err(failed(cause)),
        }
        holder.project = holder.project.or_else(|| Holder::last(files)?.project);
        // Written over the old text and cut afterwards, which also works on a full disk.
        let json = serde_json::to_vec(&holder).map_err(|error| failed(error.into()))?;
        file.write_all(&json).and_then(|()| file.set_len(json.len() as u64)).map_err(failed)?;
        Ok(Self(file))
    }
}
