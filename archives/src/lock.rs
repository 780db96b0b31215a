//! The lock that lets only one server open a room.

use std::{
    fs::{File, TryLockError},
    io::{self, Write},
    path::PathBuf,
};

use agent_room_protocol::RoomName;

use crate::{
    layout::RoomFiles,
    lock_holder::LockHolder,
    private_files::{create_private_dir, private_file},
};

#[derive(Debug, thiserror::Error)]
pub enum LockError {
    #[error("room {room} is already open in {}; use that one, or close it with `agent-room stop`", describe(.holder))]
    Held { room: RoomName, holder: Option<LockHolder> },
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

fn describe(holder: &Option<LockHolder>) -> String {
    match holder {
        Some(holder) => format!("the server at {} (pid {})", holder.url, holder.pid),
        None => "another server".into(),
    }
}

/// The lock is held until this is dropped or its process ends, however that happens.
pub struct RoomLock {
    file: File,
}

impl RoomLock {
    pub fn acquire(files: &RoomFiles) -> Result<Self, LockError> {
        create_private_dir(&files.dir.0).map_err(|cause| LockError::Io { path: files.dir.0.clone(), cause })?;
        let path = files.lock();
        let file = match private_file().write(true).open(&path) {
            Ok(file) => file,
            Err(cause) => return Err(LockError::Io { path, cause }),
        };
        match file.try_lock() {
            Ok(()) => Ok(Self { file }),
            Err(TryLockError::WouldBlock) => {
                Err(LockError::Held { room: files.room.clone(), holder: files.last_lock_holder() })
            }
            Err(TryLockError::Error(cause)) => Err(LockError::Io { path, cause }),
        }
    }

    /// Writes down who has the room. The text goes over the old one and the file is cut afterwards, which also works on
    /// a full disk.
    pub fn record(&mut self, holder: &LockHolder) -> io::Result<()> {
        let json = serde_json::to_vec(holder)?;
        self.file.write_all(&json)?;
        self.file.set_len(json.len() as u64)
    }
}
