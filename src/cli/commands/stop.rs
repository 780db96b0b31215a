//! `stop`: closing a room.

use anyhow::Result;

use crate::{
    app::output,
    cli::args::RoomArgs,
    discovery::{open, registry},
};

pub async fn run(room: RoomArgs) -> Result<()> {
    let address = room.choice().address().await?;
    if let Some(dead) = address.registered().filter(|found| !found.is_alive) {
        if !dead.entry.is_own() {
            return registry::forget(&address.key());
        }
        // The room is opened once more, so that it gets its archive and its agents end.
        open::reopen(dead.entry)?;
    }
    let archived = address.client()?.close().await?;
    output::say(&format!("closed room {}", address.room()))?;
    Ok(output::archived(&archived)?)
}
