//! A server from its start to its end.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use agent_room_archives::{DataDir, LockError, RoomFiles, RoomLock};
use agent_room_protocol::api::{Archived, Registration};
use anyhow::Result;
use axum::{Extension, serve::ListenerExt};
use rustix::process::Signal;
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
    sync::{Mutex, Semaphore},
    time::{sleep, timeout},
};

use tracing::{info, warn};

use super::{
    app::{self, App, MAX_STREAMS},
    health,
    http::{sockets::OpenSockets, streaming::DRAIN_TIMEOUT},
    lifetime::Lifetime,
    listen,
    open_room::OpenRoom,
    routes,
    typed_commands::TypedCommands,
    writer::LogHead,
};
use crate::{
    config::{environment::Limits, paths, saved_environment::EnvironmentFile},
    diagnostics,
    discovery::{ServerConfig, registry},
    signals::ShutdownSignals,
};

/// How long the holder of a room's lock has to appear in the registry. One under another home folder never does.
const HOLDER_TIMEOUT: Duration = Duration::from_secs(60);

/// A server that holds its room and its port.
pub struct Server {
    app: Arc<App>,
    listener: TcpListener,
    shutdown_signals: ShutdownSignals,
}

impl Server {
    pub async fn start(mut config: ServerConfig, typed_commands: Box<dyn TypedCommands>) -> Result<Self> {
        diagnostics::start(&registry::key(&config.data_dir, &config.room), "server".into());
        health::raise_open_file_limit();
        let limits = Limits::from_env()?;
        let owner_token = paths::token()?;
        // With this signal caught, a limit on file size gives an error, as a full disk does, and ends nothing.
        let _ = signal(SignalKind::from_raw(Signal::XFSZ.as_raw()))?;
        let requested_address = listen::requested_address(&config)?;

        // The lock comes first, so that a second server is told who has the room rather than that a port is taken.
        let files = DataDir(config.data_dir.clone()).room(&config.room);
        let lock = lock_room(&files).await?;
        let shutdown_signals = ShutdownSignals::catch()?;
        let listener = listen::bind(requested_address, &config, &files).await?;
        let address = listener.local_addr()?;
        config.port = address.port();
        let url = listen::local_url(address);

        info!(version = env!("CARGO_PKG_VERSION"), pid = std::process::id(), url, config.on_demand, "server starting");

        let saved_environment = EnvironmentFile::of_room(&registry::key(&config.data_dir, &config.room))?;
        if config.on_demand
            && let Err(error) = saved_environment.save_current(&config.project)
        {
            warn!("a server that takes this one's place will have another environment: {error:#}");
        }
        let app = App {
            own_room: app::open_room(files, lock, &config, &url).await?,
            other_rooms: Mutex::default(),
            is_on_loopback: address.ip().is_loopback(),
            free_streams: Arc::new(Semaphore::new(MAX_STREAMS)),
            config,
            url,
            owner_token,
            limits,
            typed_commands,
        };
        Ok(Self { app: Arc::new(app), listener, shutdown_signals })
    }

    pub fn url(&self) -> &str {
        &self.app.url
    }

    pub async fn register(&self, registration: Registration) -> Result<()> {
        self.app.own_room.writer.act(move |room| room.register(&registration)).await?;
        Ok(())
    }

    /// Serves until the room is closed, a signal comes, or a server on demand has no users left.
    pub async fn run(self) -> Result<Archived> {
        let Self { app, listener, mut shutdown_signals } = self;
        let room = Arc::clone(&app.own_room);
        let listener = listener.tap_io(|connection| {
            // Without this, events only arrive later.
            let _ = connection.set_nodelay(true);
        });
        let sockets = OpenSockets::default();
        let router = routes::router(Arc::clone(&app)).layer(Extension(sockets.clone()));
        let serving = axum::serve(listener, router)
            .with_graceful_shutdown(async move { room.wait_for_head(LogHead::is_closed).await });
        let serving = tokio::spawn(serving.into_future());

        let with_archive = tokio::select! {
            () = shutdown_signals.next() => {
                info!("server stopping, on a signal");
                true
            }
            lifetime = wait_until_idle(&app.own_room), if app.config.on_demand => {
                info!("server stopping, because nothing uses it");
                lifetime.has_had_chat()
            }
            () = app.own_room.wait_for_head(|head| !head.is_open()) => {
                info!("server stopping, because its room was closed");
                true
            }
        };
        let (archived, ()) = tokio::join!(app.own_room.close(with_archive), app.close_other_rooms());
        let _ = timeout(DRAIN_TIMEOUT, async { tokio::join!(serving, sockets.wait_until_closed()) }).await;
        Ok(archived?)
    }
}

/// A server holds its room while it reads the transcript, before it can be found, and for a moment after it has ended.
/// This waits such a server out, so that whoever is refused the room can find the server that has it.
async fn lock_room(files: &RoomFiles) -> Result<RoomLock, LockError> {
    let key = registry::key(&files.dir.0, &files.room);
    let deadline = Instant::now() + HOLDER_TIMEOUT;
    loop {
        match RoomLock::acquire(files) {
            Err(LockError::Held { .. }) if registry::live(&key).is_none() && Instant::now() < deadline => {
                sleep(Duration::from_millis(20)).await;
            }
            outcome => return outcome,
        }
    }
}

/// Feeds the room's users to a `Lifetime`, and returns that once its time has run out.
async fn wait_until_idle(room: &OpenRoom) -> Lifetime {
    let mut users = room.keep_alive.subscribe();
    let mut lifetime = Lifetime::new(Instant::now());
    loop {
        let now = Instant::now();
        let end = lifetime.update(&users.borrow_and_update(), now);
        let time_left = end.map_or(Duration::MAX, |end| end - now);
        if timeout(time_left, users.changed()).await.is_err() {
            return lifetime;
        }
    }
}
