//! Tokens that are good for less than the owner's. Only a digest of each is kept, as the name of a private file.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use agent_room_archives::private_file;
use agent_room_protocol::{Handle, RoomName, ids};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::home;

const FOLDER: &str = "credentials";

/// Lets its holder be one agent in one room.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Grant {
    pub data_dir: PathBuf,
    pub room: RoomName,
    pub agent: Handle,
}

impl Grant {
    /// Makes a token, which takes the place of any earlier one for this agent.
    pub fn issue(&self) -> Result<String> {
        self.revoke()?;
        let token = ids::random_hex(32);
        let path = home::folder(FOLDER)?.join(ids::digest(&token, 64));
        let written =
            private_file().write(true).open(&path).and_then(|mut file| file.write_all(&serde_json::to_vec(self)?));
        written.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(token)
    }

    /// Returns whether there was a token.
    pub fn revoke(&self) -> Result<bool> {
        let paths = fs::read_dir(home::folder(FOLDER)?)?.flatten().map(|file| file.path());
        let own: Vec<PathBuf> = paths.filter(|path| read(path).as_ref() == Some(self)).collect();
        own.iter().try_for_each(fs::remove_file)?;
        Ok(!own.is_empty())
    }

    pub fn of(token: &str) -> Option<Self> {
        read(&home::dir().ok()?.join(FOLDER).join(ids::digest(token, 64)))
    }
}

fn read(path: &Path) -> Option<Grant> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
