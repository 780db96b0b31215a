//! Tokens that are good for less than the owner's. Only a digest of each is kept, as the name of a private file.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    time::Duration,
};

use agent_room_archives::private_file;
use agent_room_protocol::{Handle, Name, RoomName, Time, ids};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::config::paths;

const FOLDER: &str = "credentials";
pub const LINK_LIFE: Duration = Duration::from_secs(10 * 60);
pub const COOKIE_LIFE: Duration = Duration::from_secs(30 * 24 * 3600);

/// Lets its holder be one agent in one room.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AgentToken {
    pub data_dir: PathBuf,
    pub room: RoomName,
    pub agent: Handle,
}

impl AgentToken {
    /// Makes a token, which takes the place of any earlier one for this agent.
    pub fn issue(&self) -> Result<String> {
        self.revoke()?;
        issue(self)
    }

    /// Returns whether there was a token.
    pub fn revoke(&self) -> Result<bool> {
        Ok(!revoke(|grant: &Self| grant == self)?.is_empty())
    }

    pub fn of(token: &str) -> Option<Self> {
        read(&path(token).ok()?)
    }
}

/// Lets a browser be the human in one room. It begins as a one-time link, and goes on as a cookie.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BrowserSession {
    /// The room's, in the registry.
    pub key: String,
    pub name: Name,
    /// The origin of the tunnel that it is for. With none it is for this machine.
    pub public: Option<String>,
    pub is_link: bool,
    pub expires: Time,
}

impl BrowserSession {
    pub fn link(key: String, name: Name, public: Option<String>) -> Result<String> {
        revoke(|old: &Self| !old.is_good())?;
        issue(&Self { key, name, public, is_link: true, expires: Time::now().after(LINK_LIFE) })
    }

    /// Uses a link up, and gives the cookie's token. Of two who try at once, one removes the file.
    pub fn redeem(self, code: &str) -> Result<String> {
        fs::remove_file(path(code)?)?;
        issue(&Self { is_link: false, expires: Time::now().after(COOKIE_LIFE), ..self })
    }

    pub fn of(token: &str) -> Option<Self> {
        read(&path(token).ok()?).filter(Self::is_good)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        stored().map(|(_, pass)| pass).filter(Self::is_good)
    }

    /// Gives how many browsers were signed in.
    pub fn revoke_all() -> Result<usize> {
        Ok(revoke(|_: &Self| true)?.iter().filter(|pass| pass.is_good() && !pass.is_link).count())
    }

    fn is_good(&self) -> bool {
        self.expires > Time::now()
    }
}

fn issue(settings: &impl Serialize) -> Result<String> {
    let token = ids::random_hex(32);
    let path = paths::folder(FOLDER).and_then(|_| path(&token))?;
    let written =
        private_file().write(true).open(&path).and_then(|mut file| file.write_all(&serde_json::to_vec(settings)?));
    written.with_context(|| format!("cannot write {}", path.display()))?;
    Ok(token)
}

fn revoke<T: DeserializeOwned>(which: impl Fn(&T) -> bool) -> Result<Vec<T>> {
    let remove = |(path, settings): (PathBuf, T)| match fs::remove_file(&path) {
        Err(error) if path.exists() => Err(error).with_context(|| format!("cannot remove {}", path.display())),
        _ => Ok(settings),
    };
    stored().filter(|(_, settings)| which(settings)).map(remove).collect()
}

fn stored<T: DeserializeOwned>() -> impl Iterator<Item = (PathBuf, T)> {
    let files = paths::dir().ok().and_then(|home| fs::read_dir(home.join(FOLDER)).ok()).into_iter().flatten().flatten();
    files.filter_map(|file| Some((file.path(), read(&file.path())?)))
}

fn path(token: &str) -> Result<PathBuf> {
    Ok(paths::dir()?.join(FOLDER).join(ids::digest(token, 64)))
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
