//! `archive`: writing an archive of a room, open or not.

use std::path::Path;

use agent_room_archives::{Log, archive};
use agent_room_protocol::{RoomName, Time, api::Archived};
use anyhow::{Result, ensure};
use clap::Args;

use crate::{
    app::output,
    cli::args::{DataDirArgs, RoomArgs},
    discovery::locate,
};

#[derive(Args)]
pub struct ArchiveArgs {
    #[command(flatten)]
    room: RoomArgs,
    #[command(flatten)]
    storage: DataDirArgs,
}

pub async fn run(ArchiveArgs { room, storage }: ArchiveArgs) -> Result<()> {
    let archived = if room.server.is_some() {
        room.choice().client().await?.archive().await?
    } else {
        archive_from_disk(room.room, storage.data_dir.as_deref())?
    };
    Ok(output::say(&output::archive_line(&archived))?)
}

/// The transcript is on disk before anyone hears of a message, so reading it there misses nothing.
fn archive_from_disk(room: Option<RoomName>, data_dir: Option<&Path>) -> Result<Archived> {
    let (dir, room) = locate::stored_room(room, data_dir)?;
    let files = dir.room(&room);
    ensure!(files.transcript().exists(), "room {room} has no transcript in {}", dir.0.display());
    let (log, warnings) = Log::open(&files.transcript())?;
    output::warnings(&warnings);
    Ok(Archived { archive: archive::write(&files, &log, Time::now())? })
}
