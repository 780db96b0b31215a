//! One of the user's rooms, whether it is open or not.

use std::{
    env,
    path::{Path, PathBuf},
};

use agent_room_archives::RoomFiles;
use agent_room_protocol::{RoomKey, client::Client};
use anyhow::{Context, Result};
use tokio::{runtime::Handle, task::spawn_blocking};

use crate::{
    config::paths,
    discovery::{Address, locate, open, open_and_stay, registry, stored_room},
    room_snapshot::RoomSnapshot,
};

#[derive(Clone)]
pub struct Source {
    pub key: RoomKey,
    pub files: RoomFiles,
    /// The project that the dashboard was started in, if this is its room.
    current_project: Option<PathBuf>,
}

impl Source {
    /// The room of the project that this process runs in. It need not exist yet.
    pub fn current() -> Option<Self> {
        let (dir, room) = locate::stored_room(None, None).ok()?;
        Some(Self { current_project: paths::project().ok(), ..Self::of(dir.room(&room)) })
    }

    /// Those that `status --all` looks at.
    pub fn all() -> Result<Vec<Self>> {
        Ok(stored_room::all(None)?.into_iter().map(Self::of).collect())
    }

    fn of(files: RoomFiles) -> Self {
        Self { key: registry::key(&files.dir.0, &files.room), files, current_project: None }
    }

    pub fn project(&self) -> Result<PathBuf> {
        let room = &self.files.room;
        let project = self.current_project.clone().or_else(|| stored_room::project_of(&self.files));
        project.with_context(|| format!("room {room} has no known project; run `agent-room host --room {room}` in it"))
    }

    /// A snapshot with only the room's names.
    pub fn blank_snapshot(&self) -> RoomSnapshot {
        RoomSnapshot {
            key: self.key.clone(),
            name: self.files.room.to_string(),
            folder: self.project().ok().map(|project| with_tilde(&project)),
            is_current: self.current_project.is_some(),
            ..RoomSnapshot::default()
        }
    }

    /// A client that starts no server.
    pub fn client(&self) -> Result<Client> {
        Address::Local { key: self.key.clone(), room: self.files.room.clone() }.client()
    }

    /// Opens the room if need be. Starting a server blocks, so that has a thread.
    pub async fn open(&self) -> Result<Client> {
        let files = self.files.clone();
        let project = self.project()?;
        let opening = move || Handle::current().block_on(open_and_stay(|| open::open_in_project(&files, &project)));
        spawn_blocking(opening).await??.client()
    }
}

fn with_tilde(folder: &Path) -> String {
    match env::home_dir().and_then(|home| folder.strip_prefix(home).ok()) {
        Some(rest) => Path::new("~").join(rest).display().to_string(),
        None => folder.display().to_string(),
    }
}
