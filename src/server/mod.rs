//! The room server: one process, started for one room, that also opens others on first use.

pub mod auth;
mod effects;
mod error;
mod open;
use agent_room_room as room;
mod routes;
mod web;
mod writer;

use std::{
    collections::HashMap,
    io::{self, ErrorKind, Write},
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs},
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use agent_room_archives::{DataDir, Holder, LockError, RoomFiles, RoomLock};
use agent_room_protocol::{
    RoomName,
    api::{Archived, Registration},
};
use anyhow::{Context, Result, bail, ensure};
use axum::serve::ListenerExt;
use error::ApiError;
use open::{KeepAlive, OpenRoom};
pub use room::SpawnRelay;
use serde::{Deserialize, Serialize};
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
    sync::{Mutex, Semaphore},
    time::{sleep, timeout},
};

use crate::{
    config::{environment::Limits, paths},
    discovery::registry::{self, Entry},
    server::auth::credentials::BrowserSession,
    signals::ShutdownSignals,
};

pub const DEFAULT_PORT: u16 = 43110;
const MAX_STREAMS: usize = 500;

/// How long a server that was started on demand waits for its first user, and for a lost one to come back.
const FIRST_USER: Duration = Duration::from_secs(30);
const USER_GRACE: Duration = Duration::from_secs(2);
/// How long one that has only tasks waits for the next command.
const COMMAND_GRACE: Duration = Duration::from_secs(5);
/// How long the holder of a room has to show itself. One that was started under another home folder never does.
const HOLDER_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a reader that has stalled can delay the exit.
const LAST_WORDS: Duration = Duration::from_millis(500);

/// All that it takes to start a server, or to start it again.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerConfig {
    pub room: RoomName,
    pub data_dir: PathBuf,
    pub project: PathBuf,
    pub host: String,
    pub port: u16,
    /// Whether a free port will do if `port` is taken.
    pub any_port: bool,
    pub no_auth: bool,
    /// Started in the background for a prompt or an agent. It ends when they have gone, and they start it again if
    /// it dies.
    pub on_demand: bool,
}

struct App {
    spec: ServerConfig,
    url: String,
    token: String,
    limits: Limits,
    on_loopback: bool,
    streams: Arc<Semaphore>,
    /// The room that the server was started for. Closing it ends the server.
    own: Arc<OpenRoom>,
    others: Mutex<HashMap<RoomName, Arc<OpenRoom>>>,
}

/// A server that holds its room and its port.
pub struct Server {
    app: Arc<App>,
    listener: TcpListener,
    endings: ShutdownSignals,
}

impl Server {
    pub async fn start(mut spec: ServerConfig) -> Result<Self> {
        let (limits, token) = (Limits::from_env()?, paths::token()?);
        // A limit on file size then gives an error, as a full disk does, and does not end the process.
        drop(signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?);
        let address = address(&spec)?;
        // The lock comes first, so that a second server is told who has the room rather than that a port is taken.
        let files = DataDir(spec.data_dir.clone()).room(&spec.room);
        let (lock, endings) = (claim(&files).await?, ShutdownSignals::catch()?);
        let listener = listen(page_address(&spec, &files, address).unwrap_or(address), spec.any_port).await?;
        let address = listener.local_addr()?;
        spec.port = address.port();
        let url = url(address);
        let own = load(files, lock, &spec, &url).await?;
        let (on_loopback, streams) = (address.ip().is_loopback(), Arc::new(Semaphore::new(MAX_STREAMS)));
        let app = App { spec, url, token, limits, on_loopback, streams, own, others: Mutex::default() };
        Ok(Self { app: Arc::new(app), listener, endings })
    }

    pub fn url(&self) -> &str {
        &self.app.url
    }

    pub async fn register(&self, who: Registration) -> Result<()> {
        Ok(self.app.own.writer.act(move |room| room.register(&who).map(drop)).await?)
    }

    /// Serves until the room is closed, a signal comes, or a server on demand has no users left.
    pub async fn run(self) -> Result<Archived> {
        let Self { app, listener, mut endings } = self;
        let mut head = app.own.head.subscribe();
        let closed = async move { drop(head.wait_for(|head| head.closed.is_some()).await) };
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let serving = axum::serve(listener, routes::router(Arc::clone(&app))).with_graceful_shutdown(closed);
        let serving = tokio::spawn(serving.into_future());

        let mut head = app.own.head.subscribe();
        let with_archive = tokio::select! {
            () = endings.next() => true,
            had_chat = deserted(&app.own), if app.spec.on_demand => had_chat,
            _ = head.wait_for(|head| head.closing) => true,
        };
        let others: Vec<Arc<OpenRoom>> = app.others.lock().await.values().cloned().collect();
        let close_others = async {
            for room in others {
                // With no archive to write, closing cannot fail.
                let _ = room.close(false).await;
            }
        };
        let (archived, ()) = tokio::join!(app.own.close(with_archive), close_others);
        let _ = timeout(LAST_WORDS, serving).await;
        Ok(archived?)
    }
}

impl App {
    /// That of its own room, in the registry.
    fn key(&self) -> String {
        registry::key(&self.spec.data_dir, &self.spec.room)
    }

    /// The room of that name, which is opened on first use.
    async fn room(&self, name: &RoomName) -> Result<Arc<OpenRoom>, ApiError> {
        if *name == self.spec.room {
            return Ok(Arc::clone(&self.own));
        }
        let mut others = self.others.lock().await;
        others.retain(|_, room| !room.is_closed());
        if let Some(room) = others.get(name) {
            return Ok(Arc::clone(room));
        }
        if self.own.head.borrow().closing {
            return Err(ApiError::Closed(self.spec.room.clone()));
        }
        if others.len() + 1 >= self.limits.rooms {
            let limit = self.limits.rooms;
            let message = format!("this server has its limit of {limit} rooms open; raise AGENT_ROOM_MAX_LOADED_ROOMS");
            return Err(ApiError::Unavailable(message));
        }
        let files = self.own.files.dir.room(name);
        let lock = RoomLock::acquire(&files).map_err(|error| match error {
            LockError::Held { .. } => ApiError::Conflict(error.to_string()),
            LockError::Io { .. } => ApiError::Disk(error.to_string()),
        })?;
        let room = load(files, lock, &self.spec, &self.url).await.map_err(ApiError::disk)?;
        others.insert(name.clone(), Arc::clone(&room));
        Ok(room)
    }
}

/// A server holds its room before it can be found, while it reads the transcript, and for a moment after it has
/// ended. Such a one is waited out, so that whoever is refused the room finds the server that has it.
async fn claim(files: &RoomFiles) -> Result<RoomLock, LockError> {
    let (key, start) = (registry::key(&files.dir.0, &files.room), Instant::now());
    loop {
        match RoomLock::acquire(files) {
            Err(LockError::Held { .. }) if registry::live(&key).is_none() && start.elapsed() < HOLDER_TIMEOUT => {
                sleep(Duration::from_millis(20)).await;
            }
            outcome => return outcome,
        }
    }
}

async fn load(files: RoomFiles, mut lock: RoomLock, spec: &ServerConfig, url: &str) -> Result<Arc<OpenRoom>> {
    let (room, pid) = (files.room.clone(), std::process::id());
    // A room that is opened in passing stays with the project that it had.
    let project =
        if room == spec.room { Some(spec.project.clone()) } else { Holder::last(&files).and_then(|last| last.project) };
    let holder = Holder { room: room.clone(), pid, url: url.into(), project };
    lock.record(&holder).with_context(|| format!("cannot write in {}", files.dir.0.display()))?;
    OpenRoom::load(files, lock, Entry { room, url: url.into(), pid, server: spec.clone() }).await
}

/// Returns once no task moves and the room's last prompt and page have gone, or its last relay if it never had a prompt. Says
/// whether it had either: a room that comes and goes for each task would otherwise leave an archive each time.
async fn deserted(room: &OpenRoom) -> bool {
    let mut users = room.users.subscribe();
    let (mut had_prompt, mut had_chat, mut seen, mut deadline) = (false, false, 0, Some(Instant::now() + FIRST_USER));
    loop {
        let KeepAlive { prompts, pages, expected, relays, has_work, calls, .. } = *users.borrow_and_update();
        (had_prompt, had_chat) = (had_prompt || prompts > 0, had_chat || prompts + pages + relays > 0);
        let in_use = prompts + pages > 0 || has_work || (relays > 0 && !had_prompt);
        let grace = Instant::now() + if had_chat { USER_GRACE } else { COMMAND_GRACE };
        let was_called = std::mem::replace(&mut seen, calls) != calls && !had_chat;
        deadline = (!in_use).then(|| deadline.map_or(grace, |old| if was_called { old.max(grace) } else { old }));
        let patience = deadline.and(deadline.max(expected)).map_or(Duration::MAX, |last| last - Instant::now());
        if timeout(patience, users.changed()).await.is_err() {
            return had_chat;
        }
    }
}

fn address(spec: &ServerConfig) -> Result<SocketAddr> {
    let host = spec.host.trim_matches(['[', ']']);
    let found = (host, spec.port).to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    let address = found.with_context(|| format!("--host {host:?} is no address; the default is 127.0.0.1"))?;
    ensure!(
        address.ip().is_loopback() || spec.no_auth,
        "--host {host} is not loopback, and whoever can post can make an agent run commands; \
         use an SSH tunnel, or pass --unsafe-no-auth"
    );
    Ok(address)
}

/// A room that has a browser goes back to its last port, where that browser and its tunnel expect it.
fn page_address(spec: &ServerConfig, files: &RoomFiles, usual: SocketAddr) -> Option<SocketAddr> {
    let key = registry::key(&spec.data_dir, &spec.room);
    let last = Holder::last(files).filter(|_| spec.any_port && BrowserSession::all().any(|pass| pass.key == key))?;
    Some(SocketAddr::new(usual.ip(), last.url.rsplit(':').next()?.parse().ok()?))
}

async fn listen(address: SocketAddr, any_port: bool) -> Result<TcpListener> {
    match TcpListener::bind(address).await {
        Err(error) if error.kind() == ErrorKind::AddrInUse && any_port => {
            Ok(TcpListener::bind((address.ip(), 0)).await?)
        }
        Err(error) if error.kind() == ErrorKind::AddrInUse => {
            bail!("port {} is already in use; choose another, or leave --port out to get a free one", address.port())
        }
        bound => bound.with_context(|| format!("cannot listen on {address}")),
    }
}

fn url(mut address: SocketAddr) -> String {
    match address.ip() {
        IpAddr::V4(ip) if ip.is_unspecified() => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(ip) if ip.is_unspecified() => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    format!("http://{address}")
}

/// A line on stderr, which may be a file on a full disk.
fn log(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}
