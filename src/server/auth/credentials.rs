//! Tokens that are good for less than the owner's. Only a digest of each is kept, as the name of a private file that
//! says what the token is good for.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    time::Duration,
};

use agent_room_archives::private_file;
use agent_room_protocol::{Handle, Name, ParticipantId, RoomKey, RoomName, Time, ids};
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
        let revoked = revoke(|stored: &Self| stored == self)?;
        Ok(!revoked.is_empty())
    }

    pub fn find(token: &str) -> Option<Self> {
        read(&path_of(token).ok()?)
    }

    pub fn participant_id(&self) -> ParticipantId {
        ParticipantId::of(&self.room, &self.agent)
    }
}

/// Stands for a room's key in a session that is for every room. No room has this key, so an older release gives such a
/// session no rights.
pub fn all_rooms() -> RoomKey {
    "all".to_owned().into()
}

/// Lets a browser be the human in one room, or in all. It begins as a one-time link, and goes on as a cookie.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BrowserSession {
    /// The room's key in the registry, or `all_rooms`.
    pub key: RoomKey,
    pub name: Name,
    /// The origin of the tunnel that the session is for. With none, it is for this machine.
    pub public: Option<String>,
    /// The port that the server had when the link was made, which is where the tunnel leads.
    #[serde(default)]
    pub port: Option<u16>,
    pub is_link: bool,
    pub expires: Time,
}

impl BrowserSession {
    /// Returns the code of a new link.
    pub fn issue_link(key: RoomKey, name: Name, public: Option<String>, port: u16) -> Result<String> {
        revoke(Self::has_expired)?;
        issue(&Self { key, name, public, port: Some(port), is_link: true, expires: Time::now().after(LINK_LIFE) })
    }

    /// Uses a link up, and returns the cookie's token. Of two browsers that try at once, only one removes the file.
    pub fn redeem(self, code: &str) -> Result<String> {
        fs::remove_file(path_of(code)?)?;
        issue(&Self { is_link: false, expires: Time::now().after(COOKIE_LIFE), ..self })
    }

    pub fn find(token: &str) -> Option<Self> {
        read(&path_of(token).ok()?).filter(|session: &Self| !session.has_expired())
    }

    /// The sessions of every room that have not expired.
    pub fn all() -> impl Iterator<Item = Self> {
        stored::<Self>().into_iter().map(|(_, session)| session).filter(|session| !session.has_expired())
    }

    /// The room's latest session through a tunnel. A browser that has signed in counts before an unused link.
    pub fn newest_tunnel(room: &RoomKey) -> Option<Self> {
        let tunnels = Self::all().filter(|session| session.key == *room && session.public.is_some());
        tunnels.max_by_key(|session| (!session.is_link, session.expires))
    }

    /// Returns how many browsers were signed in.
    pub fn revoke_all() -> Result<usize> {
        let revoked = revoke(|_: &Self| true)?;
        Ok(revoked.iter().filter(|session| !session.has_expired() && !session.is_link).count())
    }

    fn has_expired(&self) -> bool {
        self.expires <= Time::now()
    }
}

fn issue(credential: &impl Serialize) -> Result<String> {
    let token = ids::random_hex(32);
    paths::folder(FOLDER)?;
    let path = path_of(&token)?;
    let json = serde_json::to_vec(credential)?;
    let written = private_file().write(true).open(&path).and_then(|mut file| file.write_all(&json));
    written.with_context(|| format!("cannot write {}", path.display()))?;
    Ok(token)
}

/// Removes the credentials of one type that are `unwanted`, and returns them.
fn revoke<T: DeserializeOwned>(unwanted: impl Fn(&T) -> bool) -> Result<Vec<T>> {
    let mut revoked = Vec::new();
    for (path, credential) in stored() {
        if !unwanted(&credential) {
            continue;
        }
        // Another process may have removed the file first.
        if let Err(error) = fs::remove_file(&path)
            && path.exists()
        {
            return Err(error).with_context(|| format!("cannot remove {}", path.display()));
        }
        revoked.push(credential);
    }
    Ok(revoked)
}

/// The credentials of one type, each with its file.
fn stored<T: DeserializeOwned>() -> Vec<(PathBuf, T)> {
    let Ok(home) = paths::dir() else { return Vec::new() };
    let Ok(files) = fs::read_dir(home.join(FOLDER)) else { return Vec::new() };
    files.flatten().filter_map(|file| Some((file.path(), read(&file.path())?))).collect()
}

fn path_of(token: &str) -> Result<PathBuf> {
    Ok(paths::dir()?.join(FOLDER).join(ids::digest(token, 64)))
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
