//! Settings that come from environment variables.

use std::{env, path::PathBuf, time::Duration};

use agent_room_protocol::{Name, client::SOCKET_VARIABLE};
use anyhow::{Context, Result};

/// How much a server loads, and how much it gives in one answer.
pub struct Limits {
    /// The most rooms that are loaded at once.
    pub rooms: usize,
    /// The most messages that `GET /rooms/R` gives.
    pub messages: usize,
    /// The most events that `GET /rooms/R/events` gives without `since`.
    pub events: usize,
}

impl Limits {
    pub fn from_env() -> Result<Self> {
        // A bad timeout is reported at the start, although the server does not need it yet.
        request_timeout()?;
        Ok(Self {
            rooms: positive_integer("AGENT_ROOM_MAX_LOADED_ROOMS", 100)?,
            messages: positive_integer("AGENT_ROOM_MAX_MESSAGES_PER_ROOM", 10_000)?,
            events: positive_integer("AGENT_ROOM_MAX_EVENTS_PER_ROOM", 20_000)?,
        })
    }
}

pub fn request_timeout() -> Result<Duration> {
    Ok(Duration::from_millis(positive_integer("AGENT_ROOM_REQUEST_TIMEOUT_MS", 10_000)? as u64))
}

fn positive_integer(name: &str, default: usize) -> Result<usize> {
    let Some(value) = variable(name) else { return Ok(default) };
    let number = value.trim().parse().ok().filter(|number| *number > 0);
    number.with_context(|| format!("{name} must be a positive integer, not {value:?}"))
}

/// A variable's value. An empty variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
}

/// The human's name when they give none.
pub fn user_name() -> Name {
    let name = variable("USER").and_then(|name| name.parse().ok());
    name.unwrap_or_else(|| "human".parse().expect("a valid name"))
}

/// The socket of the relay whose agent runs this command, or `None` if a human runs it.
pub fn relay_socket() -> Option<PathBuf> {
    env::var_os(SOCKET_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from)
}
