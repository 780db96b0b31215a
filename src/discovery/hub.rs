//! Finding, starting and stopping the hub: the one server through which a browser reaches all of the user's rooms.

use std::{
    fs::File,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use agent_room_archives::private_file;
use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};

use super::{locked_file, spawn};
use crate::config::{paths, saved_environment::Environment};

const FOLDER: &str = "hub";
const STOP_TIMEOUT: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// What the hub's file says. The file stays when the hub ends, so that the next one can take the same port.
#[derive(Serialize, Deserialize)]
pub struct HubAddress {
    pub port: u16,
    pub pid: u32,
}

impl HubAddress {
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// The hub counts as running until the result is dropped.
    pub fn publish(&self) -> Result<File> {
        paths::folder(FOLDER)?;
        locked_file::write(&address_path()?, self)
    }
}

pub fn running() -> Option<HubAddress> {
    let (address, is_running) = locked_file::read(&address_path().ok()?)?;
    is_running.then_some(address)
}

pub fn last_port() -> Option<u16> {
    let (address, _): (HubAddress, bool) = locked_file::read(&address_path().ok()?)?;
    Some(address.port)
}

/// A hub that runs already is replaced, because it may be of an older release. Its browsers reconnect by themselves.
pub fn start(port: Option<u16>) -> Result<HubAddress> {
    let folder = paths::folder(FOLDER)?;
    let one_at_a_time = private_file().write(true).open(folder.join("lock"))?;
    one_at_a_time.lock()?;
    let previous = running();
    stop()?;
    let started = spawn_hub(&folder, port);
    if let (Err(_), Some(previous)) = (&started, previous) {
        // A wrong --port must not cut off the browsers that are signed in.
        spawn_hub(&folder, Some(previous.port))?;
    }
    started?;
    running().context("the server of the list of all rooms ended at once")
}

fn spawn_hub(folder: &Path, port: Option<u16>) -> Result<()> {
    let mut args = vec!["serve-hub".to_owned()];
    args.extend(port.map(|port| port.to_string()));
    spawn::in_background(&args, folder, Environment::current())
}

/// Returns once no hub runs.
pub fn stop() -> Result<()> {
    let Some(hub) = running() else { return Ok(()) };
    if let Some(pid) = hub.pid.try_into().ok().and_then(Pid::from_raw) {
        // This fails only if the hub has just ended by itself.
        let _ = kill_process(pid, Signal::TERM);
    }
    let deadline = Instant::now() + STOP_TIMEOUT;
    while running().is_some_and(|still| still.pid == hub.pid) {
        ensure!(Instant::now() < deadline, "the server of the list of all rooms (pid {}) does not end", hub.pid);
        thread::sleep(POLL_INTERVAL);
    }
    Ok(())
}

fn address_path() -> Result<PathBuf> {
    Ok(paths::dir()?.join(FOLDER).join("address.json"))
}
