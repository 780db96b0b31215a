//! Choosing the server's address, and listening there.

use std::{
    io::ErrorKind,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs},
};

use agent_room_archives::RoomFiles;
use anyhow::{Context, Result, bail, ensure};
use tokio::net::TcpListener;

use super::auth::credentials::BrowserSession;
use crate::discovery::{ServerConfig, registry};

/// The address that the configuration asks for, if that is allowed.
pub fn requested_address(config: &ServerConfig) -> Result<SocketAddr> {
    let host = config.host.trim_matches(['[', ']']);
    let candidates = (host, config.port).to_socket_addrs().into_iter().flatten();
    let ipv4_if_any = candidates.min_by_key(SocketAddr::is_ipv6);
    let address = ipv4_if_any.with_context(|| format!("--host {host:?} is no address; the default is 127.0.0.1"))?;
    ensure!(
        address.ip().is_loopback() || config.no_auth,
        "--host {host} is not loopback, and whoever can post can make an agent run commands; \
         use an SSH tunnel, or pass --unsafe-no-auth"
    );
    Ok(address)
}

pub async fn bind(mut address: SocketAddr, config: &ServerConfig, files: &RoomFiles) -> Result<TcpListener> {
    if config.any_port
        && let Some(port) = port_known_to_browsers(files)
    {
        address.set_port(port);
    }
    match TcpListener::bind(address).await {
        Err(error) if error.kind() == ErrorKind::AddrInUse && config.any_port => {
            Ok(TcpListener::bind((address.ip(), 0)).await?)
        }
        Err(error) if error.kind() == ErrorKind::AddrInUse => {
            bail!("port {} is already in use; choose another, or leave --port out to get a free one", address.port())
        }
        bound => bound.with_context(|| format!("cannot listen on {address}")),
    }
}

/// The room's last port, if a browser is signed in. That browser and its tunnel expect the room there.
fn port_known_to_browsers(files: &RoomFiles) -> Option<u16> {
    let key = registry::key(&files.dir.0, &files.room);
    if !BrowserSession::all().any(|session| session.key == key) {
        return None;
    }
    let last_url = files.last_lock_holder()?.url;
    let (_, port) = last_url.rsplit_once(':')?;
    port.parse().ok()
}

/// The URL at which a client on this machine reaches a server that listens at `address`.
pub fn local_url(mut address: SocketAddr) -> String {
    match address.ip() {
        IpAddr::V4(ip) if ip.is_unspecified() => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(ip) if ip.is_unspecified() => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    format!("http://{address}")
}
