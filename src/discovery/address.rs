//! A room's address, and the client that reaches it there.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use agent_room_protocol::{
    RoomKey, RoomName,
    client::{self, Client, Endpoint, Error, Server, Url},
    ids,
};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{
    registry::{self, Entry, Found},
    server_config::{DEFAULT_PORT, ServerConfig},
    spawn,
};
use crate::config::{environment, paths};

/// A room, in a form that can be stored or handed to another process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Address {
    /// The room is on a server that this user started, wherever that listens now.
    Local {
        key: RoomKey,
        room: RoomName,
    },
    Remote {
        url: String,
        room: RoomName,
    },
}

impl Address {
    pub fn of(entry: &Entry) -> Self {
        Self::Local { key: entry.key(), room: entry.room.clone() }
    }

    pub fn room(&self) -> &RoomName {
        let (Self::Local { room, .. } | Self::Remote { room, .. }) = self;
        room
    }

    /// The key of a room on a server that this user has started.
    pub fn local_key(&self) -> Option<RoomKey> {
        if let Self::Local { key, .. } = self { Some(key.clone()) } else { None }
    }

    pub fn is_local(&self) -> bool {
        matches!(self, Self::Local { .. })
    }

    /// Tells the room from others of the same name.
    pub fn key(&self) -> RoomKey {
        match self {
            Self::Local { key, .. } => key.clone(),
            Self::Remote { url, .. } => ids::digest(url, 16).into(),
        }
    }

    /// The room's entry in the registry, if it is a local room that has not been closed.
    pub fn registered(&self) -> Option<Found> {
        if let Self::Local { key, .. } = self { registry::get(key) } else { None }
    }

    /// Whether this process runs in the room's own project.
    pub fn is_of_this_project(&self) -> Result<bool> {
        let project = paths::project()?;
        Ok(self.registered().is_some_and(|found| found.entry.server.project == project))
    }

    /// The scheme, host and port of the room's server.
    pub fn origin(&self) -> Result<String> {
        match self {
            Self::Local { .. } => Ok(self.registered().context("the room has been closed")?.entry.url),
            Self::Remote { url, .. } => Ok(parse_url(url)?.origin().ascii_serialization()),
        }
    }

    pub fn client(&self) -> Result<Client> {
        self.connect(None)
    }

    /// A client that starts a server on demand again if that dies. It is for those whom such a server is there for.
    pub fn reviving_client(&self) -> Result<Client> {
        self.connect(Some(Reviver::default()))
    }

    fn connect(&self, reviver: Option<Reviver>) -> Result<Client> {
        let server = match self.clone() {
            Self::Remote { url, .. } => remote_server(&url)?,
            Self::Local { key, room } => local_server(move || {
                let found = registry::get(&key).ok_or_else(|| Error::Closed(format!("room {room} has been closed")))?;
                if let Some(reviver) = &reviver
                    && !found.is_alive
                    && found.entry.server.on_demand
                {
                    reviver.start_server(&found.entry.server);
                }
                Ok(found)
            })?,
        };
        Ok(server.room(self.room().clone()))
    }
}

/// Starts a server in the background, with at most one attempt under way.
#[derive(Default)]
struct Reviver {
    is_starting: Arc<AtomicBool>,
}

impl Reviver {
    fn start_server(&self, config: &ServerConfig) {
        if self.is_starting.swap(true, Ordering::Relaxed) {
            return;
        }
        let config = ServerConfig { any_port: true, ..config.clone() };
        let is_starting = Arc::clone(&self.is_starting);
        thread::spawn(move || {
            // Mostly a start fails because another process was quicker. Whatever the cause, the next request looks again.
            if spawn::server_again(&config).is_err() {
                thread::sleep(Duration::from_secs(1));
            }
            is_starting.store(false, Ordering::Relaxed);
        });
    }
}

/// `find` is asked before each request, so the owner's token goes only to a server that is alive and this user's.
pub(super) fn local_server(find: impl Fn() -> client::Result<Found> + Send + Sync + 'static) -> Result<Server> {
    let token = paths::token()?;
    let locate = Arc::new(move || {
        let Found { entry, is_alive } = find()?;
        if !is_alive {
            let message = format!("the server of room {} has stopped; `agent-room trio` opens it again", entry.room);
            return Err(Error::Unreachable(message));
        }
        let url = entry.url.parse().map_err(|_| Error::Unreachable(format!("{} is no address", entry.url)))?;
        Ok(Endpoint { url, token: Some(token.clone()) })
    });
    Ok(Server::new(locate, environment::request_timeout()?))
}

/// The server gets the owner's token if it is this user's own, and otherwise the one in `AGENT_ROOM_TOKEN`.
pub(super) fn remote_server(url: &str) -> Result<Server> {
    let url = parse_url(url)?;
    let given_token = environment::variable("AGENT_ROOM_TOKEN").map(|token| token.trim().to_owned());
    let locate = Arc::new(move || {
        Ok(match own_server_at(&url).and_then(|entry| entry.url.parse().ok()) {
            Some(own_url) => Endpoint { url: own_url, token: paths::token().ok() },
            None => Endpoint { url: url.clone(), token: given_token.clone() },
        })
    });
    Ok(Server::new(locate, environment::request_timeout()?))
}

pub(super) fn parse_url(text: &str) -> Result<Url> {
    let with_scheme = if text.contains("://") { text.trim().into() } else { format!("http://{}", text.trim()) };
    let url = Url::parse(&with_scheme).ok().filter(|url| url.scheme() == "http");
    url.with_context(|| format!("--server {text:?} is not an address such as http://127.0.0.1:{DEFAULT_PORT}"))
}

/// The entry of the room that this user's live server at `url` was started for.
pub(super) fn own_server_at(url: &Url) -> Option<Entry> {
    let mut live = registry::all().into_iter().filter(|found| found.is_alive).map(|found| found.entry);
    live.find(|entry| entry.is_own() && Url::parse(&entry.url).is_ok_and(|own_url| is_same_server(url, &own_url)))
}

fn is_same_server(given: &Url, own: &Url) -> bool {
    let is_alias = given.host_str() == Some("localhost") && own.host_str() == Some("127.0.0.1");
    given.port_or_known_default() == own.port_or_known_default() && (given.host_str() == own.host_str() || is_alias)
}
