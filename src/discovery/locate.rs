//! Which room a command means, and the way to its server.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use agent_room_archives::DataDir;
use agent_room_protocol::{
    MAX_NAME_CHARS, RoomName,
    client::{self, Client, Endpoint, Error, Server, Url},
    text,
};
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::{
    cli::{RoomArgs, ServerArgs},
    config::{environment, paths, team::TeamFile},
    discovery::{
        DEFAULT_PORT, ServerConfig,
        registry::{self, Entry, Found},
        spawn,
    },
};

/// A room, in a form that can be handed to another process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Address {
    /// On a server that this user started, wherever that listens now.
    Local {
        key: String,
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

    pub fn client(&self) -> Result<Client> {
        self.connect(false)
    }

    /// For those whom a server on demand is there for: they start it again if it dies.
    pub fn reviving_client(&self) -> Result<Client> {
        self.connect(true)
    }

    fn connect(&self, revives: bool) -> Result<Client> {
        let (Self::Local { room, .. } | Self::Remote { room, .. }) = self;
        let server = match self.clone() {
            Self::Remote { url, .. } => remote(&url)?,
            Self::Local { key, room } => {
                spawn::exe()?;
                let reviving = Arc::new(AtomicBool::new(!revives));
                local(move || {
                    let found =
                        registry::get(&key).ok_or_else(|| Error::Closed(format!("room {room} has been closed")))?;
                    if !found.alive && found.entry.server.on_demand {
                        revive(&found.entry.server, &reviving);
                    }
                    Ok(found)
                })?
            }
        };
        Ok(server.room(room.clone()))
    }
}

fn revive(spec: &ServerConfig, reviving: &Arc<AtomicBool>) {
    if !reviving.swap(true, Ordering::Relaxed) {
        let (spec, reviving) = (ServerConfig { any_port: true, ..spec.clone() }, Arc::clone(reviving));
        thread::spawn(move || {
            // Mostly another process was quicker. Whatever the cause, the next request looks again.
            if spawn::server(&spec).is_err() {
                thread::sleep(Duration::from_secs(1));
            }
            reviving.store(false, Ordering::Relaxed);
        });
    }
}

/// The token goes only to a server that is known to be alive and this user's.
fn local(find: impl Fn() -> client::Result<Found> + Send + Sync + 'static) -> Result<Server> {
    let token = paths::token()?;
    let locate = move || match find()? {
        Found { entry, alive: true } => {
            let url = entry.url.parse().map_err(|_| Error::Unreachable(format!("{} is no address", entry.url)))?;
            Ok(Endpoint { url, token: Some(token.clone()) })
        }
        Found { entry, .. } => Err(Error::Unreachable(format!(
            "the server of room {} has stopped; `agent-room trio` opens it again",
            entry.room
        ))),
    };
    Ok(Server::new(Arc::new(locate), environment::request_timeout()?))
}

fn remote(url: &str) -> Result<Server> {
    let url = parse_url(url)?;
    let given = environment::variable("AGENT_ROOM_TOKEN").map(|token| token.trim().to_owned());
    let locate = move || {
        Ok(match listening_at(&url).and_then(|entry| entry.url.parse().ok()) {
            Some(url) => Endpoint { url, token: paths::token().ok() },
            None => Endpoint { url: url.clone(), token: given.clone() },
        })
    };
    Ok(Server::new(Arc::new(locate), environment::request_timeout()?))
}

pub fn parse_url(text: &str) -> Result<Url> {
    let whole = if text.contains("://") { text.trim().into() } else { format!("http://{}", text.trim()) };
    let url = Url::parse(&whole).ok().filter(|url| url.scheme() == "http");
    url.with_context(|| format!("--server {text:?} is not an address such as http://127.0.0.1:{DEFAULT_PORT}"))
}

/// The own room of this user's live server at `url`.
fn listening_at(url: &Url) -> Option<Entry> {
    let is_there = |entry: &Entry| {
        let Ok(own) = Url::parse(&entry.url) else { return false };
        let is_alias = url.host_str() == Some("localhost") && own.host_str() == Some("127.0.0.1");
        own.port_or_known_default() == url.port_or_known_default() && (own.host_str() == url.host_str() || is_alias)
    };
    registry::all()
        .into_iter()
        .filter(|found| found.alive)
        .map(|found| found.entry)
        .find(|entry| entry.is_own() && is_there(entry))
}

impl RoomArgs {
    /// The room that is meant, which must be open. An agent gets its own, through its relay.
    pub async fn client(&self) -> Result<Client> {
        let Some(socket) = environment::relay_socket() else { return self.address().await?.client() };
        ensure!(self.server.is_none(), "an agent can reach only its own room; leave --server out");
        let relay = Server::through_relay(socket, environment::request_timeout()?);
        let room = relay.info().await?.room;
        ensure!(self.room.as_ref().is_none_or(|named| *named == room), "an agent can reach only its own room, {room}");
        Ok(relay.room(room))
    }

    /// A client that looks for the room at each request, and so can be made before the room opens.
    pub async fn patient_client(&self) -> Result<Client> {
        if self.server.is_some() {
            return self.client().await;
        }
        let (named, project) = (self.room.is_some(), paths::project()?);
        let room = self.room.clone().map_or_else(|| default_room(&project, None), Ok)?;
        let wanted = room.clone();
        let find = move || find(&wanted, named, &project).map_err(|error| Error::Unreachable(error.to_string()));
        Ok(local(find)?.room(room))
    }

    pub async fn address(&self) -> Result<Address> {
        let Some(url) = self.server.clone() else {
            let project = paths::project()?;
            let room = self.room.clone().map_or_else(|| default_room(&project, None), Ok)?;
            return Ok(Address::of(&find(&room, self.room.is_some(), &project)?.entry));
        };
        Ok(match (listening_at(&parse_url(&url)?), self.room.clone()) {
            (Some(entry), room) if room.as_ref().is_none_or(|room| *room == entry.room) => Address::of(&entry),
            (_, Some(room)) => Address::Remote { url, room },
            (_, None) => Address::Remote { room: remote(&url)?.info().await?.room, url },
        })
    }
}

/// The room that is open in `project`, or else the one that its team file names, or else its folder's name.
pub fn default_room(project: &Path, data_dir: Option<&Path>) -> Result<RoomName> {
    let is_here = |Found { entry, .. }: &Found| {
        entry.is_own() && entry.server.project == project && data_dir.is_none_or(|dir| dir == entry.server.data_dir)
    };
    let (open, dead): (Vec<Found>, Vec<Found>) =
        registry::all().into_iter().filter(is_here).partition(|found| found.alive);
    // A server that has just died may be on its way back.
    if let ([only], _) | ([], [only]) = (&open[..], &dead[..]) {
        return Ok(only.entry.room.clone());
    }
    let folder = text::one_line(&project.file_name().unwrap_or_default().to_string_lossy(), MAX_NAME_CHARS);
    let in_file = TeamFile::find(project)?.map(|file| file.room()).transpose()?.flatten();
    let usual = in_file.map_or_else(|| folder.parse().or_else(|_| "main".parse()), Ok)?;
    let is_clear = open.is_empty() || open.iter().any(|found| found.entry.room == usual);
    ensure!(is_clear, "several rooms are open in this project ({}); choose one with --room", names(&open));
    Ok(usual)
}

/// Another project's room is found only if it was `named`.
fn find(room: &RoomName, named: bool, project: &Path) -> Result<Found> {
    let all = registry::all();
    let rank = |found: &Found| (found.alive, found.entry.server.project == project);
    let matches = || all.iter().filter(|found| found.entry.room == *room && (named || rank(found).1));
    let best = matches().map(rank).max();
    let open: Vec<Found> = all.iter().filter(|found| found.alive).cloned().collect();
    let others =
        if open.is_empty() { String::new() } else { format!(", or choose one with --room (open: {})", names(&open)) };
    match matches().filter(|found| Some(rank(found)) == best).collect::<Vec<_>>()[..] {
        [] if named => bail!("room {room} is not open; open it with `agent-room trio` or `agent-room host`{others}"),
        [] => bail!("no room is open in this project; open one with `agent-room trio` or `agent-room host`{others}"),
        [first, second, ..] if first.alive => {
            bail!(
                "two rooms called {room} are open; choose with --server {} or --server {}",
                first.entry.url,
                second.entry.url
            )
        }
        [found, ..] => Ok(found.clone()),
    }
}

fn names(rooms: &[Found]) -> String {
    rooms.iter().map(|found| &*found.entry.room).collect::<Vec<_>>().join(", ")
}

/// That of the room that is open in this project.
pub fn open_data_dir() -> Option<PathBuf> {
    let project = paths::project().ok()?;
    let found = find(&default_room(&project, None).ok()?, false, &project).ok()?;
    found.alive.then_some(found.entry.server.data_dir)
}

/// The data directory and the room that these flags mean, open or not. Another project's room must be named.
pub fn stored(named: Option<RoomName>, data_dir: Option<&Path>) -> Result<(DataDir, RoomName)> {
    let project = paths::project()?;
    let given = data_dir.map(|given| paths::data_dir(Some(given))).transpose()?;
    let room = named.clone().map_or_else(|| default_room(&project, given.as_deref()), Ok)?;
    let open_here =
        find(&room, false, &project).ok().filter(|found| found.alive).map(|found| found.entry.server.data_dir);
    let dir = DataDir(given.or(open_here).map_or_else(|| paths::data_dir(None), Ok)?);
    let room = if named.is_some() { room } else { unclaimed(room, Some(&dir.0))? };
    Ok((dir, room))
}

/// `room`, unless it is another project's.
pub fn unclaimed(room: RoomName, data_dir: Option<&Path>) -> Result<RoomName> {
    let project = paths::project()?;
    let owner = DataDir(paths::data_dir(data_dir)?).room(&room).last_lock_holder().and_then(|holder| holder.project);
    if let Some(other) = owner.filter(|owner| *owner != project && owner.exists()) {
        bail!("room {room} belongs to the project in {}; give this one its own with --room NAME", other.display());
    }
    Ok(room)
}

impl ServerArgs {
    /// The server that these flags ask for.
    pub fn spec(&self, on_demand: bool) -> Result<ServerConfig> {
        let ((DataDir(data_dir), room), project) =
            (stored(self.room.clone(), self.data_dir.as_deref())?, paths::project()?);
        let (port, any_port) = (self.port.unwrap_or(DEFAULT_PORT), self.port.is_none());
        Ok(ServerConfig {
            room,
            data_dir,
            project,
            host: self.host.clone(),
            port,
            any_port,
            no_auth: self.unsafe_no_auth,
            on_demand,
        })
    }
}

/// A room that a command has opened, or found open.
pub struct Opened {
    pub entry: Entry,
    /// Whether this command started its server.
    pub is_new: bool,
}

/// Starts a server in the place of one that has died.
pub fn reopen(dead: Entry) -> Result<Entry> {
    Ok(open(&ServerConfig { any_port: true, on_demand: true, ..dead.server })?.entry)
}

pub fn open(spec: &ServerConfig) -> Result<Opened> {
    let key = registry::key(&spec.data_dir, &spec.room);
    let (entry, is_new) = match registry::live(&key) {
        Some(entry) => (entry, false),
        None => match (spawn::server(spec), registry::live(&key)) {
            (started, Some(entry)) => (entry, started.is_ok()),
            (started, None) => bail!(started.err().unwrap_or_else(|| anyhow::anyhow!("the server ended at once"))),
        },
    };
    let Entry { room, url, pid, server } = &entry;
    ensure!(
        server.project == spec.project,
        "room {room} is open in another project, {}, at {url} (pid {pid}); give this one its own with --room NAME",
        server.project.display()
    );
    ensure!(
        is_new || ((spec.any_port || spec.port == 0 || spec.port == server.port) && (server.no_auth || !spec.no_auth)),
        "room {room} is already open at {url} (pid {pid}); join it with no server flags, or close it with `agent-room stop`"
    );
    Ok(Opened { entry, is_new })
}
