//! The hub from its start to its end.

use std::{fs::File, io::ErrorKind, net::Ipv4Addr, sync::Arc};

use agent_room_protocol::Time;
use anyhow::{Context, Result, bail};
use axum::{Extension, serve::ListenerExt};
use tokio::{
    net::TcpListener,
    sync::watch,
    time::{sleep, timeout},
};

use super::{
    forward::Forwarder,
    room_list::RoomListWatcher,
    routes::{self, HubState},
};
use crate::{
    discovery::hub::{self, HubAddress},
    server::{
        auth::credentials::{BrowserSession, LINK_LIFE, all_rooms},
        health,
        http::{sockets::OpenSockets, streaming::DRAIN_TIMEOUT},
    },
    signals::ShutdownSignals,
};

const DEFAULT_PORT: u16 = 43100;

/// A hub that holds its port, and can be found.
pub struct Hub {
    listener: TcpListener,
    shutdown_signals: ShutdownSignals,
    _address_file: File,
}

impl Hub {
    pub async fn start(port: Option<u16>) -> Result<Self> {
        health::raise_open_file_limit();
        let shutdown_signals = ShutdownSignals::catch()?;
        let listener = bind(port).await?;
        let address = HubAddress { port: listener.local_addr()?.port(), pid: std::process::id() };
        Ok(Self { listener, shutdown_signals, _address_file: address.publish()? })
    }

    /// Serves until a signal comes, or no browser is signed in any more.
    pub async fn run(mut self) -> Result<()> {
        let (stop, mut stopping) = watch::channel(());
        let state =
            HubState { rooms: RoomListWatcher::start()?, forwarder: Forwarder::new()?, stopping: stopping.clone() };
        let sockets = OpenSockets::default();
        let router = routes::router(Arc::new(state)).layer(Extension(sockets.clone()));
        let listener = self.listener.tap_io(|connection| {
            // Without this, events only arrive later.
            let _ = connection.set_nodelay(true);
        });
        let serving = axum::serve(listener, router).with_graceful_shutdown(async move {
            let _ = stopping.changed().await;
        });
        let serving = tokio::spawn(serving.into_future());
        tokio::select! {
            () = self.shutdown_signals.next() => {}
            () = wait_until_sessions_expire() => {}
        }
        drop(stop);
        let _ = timeout(DRAIN_TIMEOUT, async { tokio::join!(serving, sockets.wait_until_closed()) }).await;
        Ok(())
    }
}

/// Unless the user has chosen a port, the hub goes back to where its browsers and its tunnel expect it.
async fn bind(chosen_port: Option<u16>) -> Result<TcpListener> {
    let tunnel_port = BrowserSession::newest_tunnel(&all_rooms()).and_then(|session| session.port);
    let port = chosen_port.or(tunnel_port).or_else(hub::last_port).unwrap_or(DEFAULT_PORT);
    match TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
        Err(error) if error.kind() != ErrorKind::AddrInUse => {
            Err(error).with_context(|| format!("cannot listen on port {port}"))
        }
        Err(_) if chosen_port.is_some() => {
            bail!("port {port} is already in use; choose another, or leave --port out to get a free one")
        }
        Err(_) if tunnel_port.is_some() => {
            bail!("your tunnel forwards to port {port}, which is in use; free it, or move the tunnel and give --port")
        }
        Err(_) => Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?),
        Ok(listener) => Ok(listener),
    }
}

/// The first link is made just after the hub has started.
async fn wait_until_sessions_expire() {
    let mut time_left = Some(LINK_LIFE);
    while let Some(duration) = time_left {
        sleep(duration).await;
        let sessions = BrowserSession::all().filter(|session| session.key == all_rooms());
        time_left = sessions.map(|session| session.expires.since(Time::now())).max();
    }
}
