//! What the environment says.

use std::{env, path::PathBuf, time::Duration};

use agent_room_protocol::{Name, client::SOCKET_VARIABLE};
use anyhow::{Context, Result};

pub struct Limits {
    pub rooms: usize,
    /// The most that `GET /rooms/R` gives.
    pub messages: usize,
    /// The most that `GET /rooms/R/events` gives without `since`.
    pub events: usize,
}

impl Limits {
    pub fn from_env() -> Result<Self> {
        request_timeout()?;
        Ok(Self {
            rooms: positive("AGENT_ROOM_MAX_LOADED_ROOMS", 100)?,
            messages: positive("AGENT_ROOM_MAX_MESSAGES_PER_ROOM", 10_000)?,
            events: positive("AGENT_ROOM_MAX_EVENTS_PER_ROOM", 20_000)?,
        })
    }
}

pub fn request_timeout() -> Result<Duration> {
    Ok(Duration::from_millis(positive("AGENT_ROOM_REQUEST_TIMEOUT_MS", 10_000)? as u64))
}

fn positive(name: &str, default: usize) -> Result<usize> {
    let Some(value) = variable(name) else { return Ok(default) };
    let number = value.trim().parse().ok().filter(|number| *number > 0);
    number.with_context(|| format!("{name} must be a positive integer, not {value:?}"))
}

/// A variable that is set and not empty.
pub fn variable(name: &str) -> Option<String> {
    env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
}

pub fn user_name() -> Name {
    let name = variable("USER").and_then(|name| name.parse().ok());
    name.unwrap_or_else(|| "human".parse().expect("a valid name"))
}

/// Set when an agent is the one that runs this command.
pub fn relay_socket() -> Option<PathBuf> {
    env::var_os(SOCKET_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from)
}
