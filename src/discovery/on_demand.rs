//! Opening a room for a command that needs neither tmux nor a prompt.

use std::time::{Duration, Instant};

use agent_room_archives::Log;
use agent_room_protocol::client;
use agent_room_work::Work;
use anyhow::Result;

use crate::{
    cli::{RoomArgs, ServerArgs, TaskArgs},
    discovery::{
        locate::{self, Address},
        registry,
    },
};

/// How long a server that was closing gets to make way for the next.
const CLOSING_TIMEOUT: Duration = Duration::from_secs(30);

impl TaskArgs {
    /// The room, which is opened if need be. With `must_exist`, there is none where it would be a new one.
    pub async fn open(&self, must_exist: bool) -> Result<Option<Address>> {
        let (place, start) = (RoomArgs { room: self.room.clone(), server: self.server.clone() }, Instant::now());
        if self.server.is_some() {
            return place.address().await.map(Some);
        }
        loop {
            let found = match place.address().await {
                Ok(Address::Local { key, .. }) if self.data_dir.is_none() => registry::get(&key),
                _ => None,
            };
            let entry = match found {
                Some(found) if found.alive => found.entry,
                Some(dead) if dead.entry.is_own() => locate::reopen(dead.entry)?,
                _ => {
                    let (dir, room) = locate::stored(self.room.clone(), self.data_dir.as_deref())?;
                    if must_exist && !dir.room(&room).transcript().exists() {
                        return Ok(None);
                    }
                    locate::open(
                        &ServerArgs { data_dir: Some(dir.0), ..ServerArgs::with_defaults(Some(room)) }.spec(true)?,
                    )?
                    .entry
                }
            };
            let address = Address::of(&entry);
            match address.client()?.stay().await {
                Err(client::Error::Closed(_) | client::Error::Unreachable(_)) if start.elapsed() < CLOSING_TIMEOUT => {
                    tokio::time::sleep(Duration::from_millis(50)).await;
                }
                stays => return Ok(stays.map(|()| Some(address))?),
            }
        }
    }

    /// Whether the room's transcript has a task that has not ended.
    pub fn has_unfinished_tasks(&self) -> Result<bool> {
        let (dir, room) = locate::stored(self.room.clone(), self.data_dir.as_deref())?;
        let mut work = Work::default();
        for record in Log::open(&dir.room(&room).transcript())?.0.after(0) {
            work.fold(&record?.event);
        }
        Ok(work.unfinished().next().is_some())
    }
}
