//! `list`: the archives in a data directory.

use agent_room_archives::listing::{self, Entry};
use agent_room_protocol::{RoomName, text};
use anyhow::Result;
use clap::Args;

use crate::{
    app::{output, render},
    cli::args::DataDirArgs,
};

#[derive(Args)]
pub struct ListArgs {
    /// Only this room's archives
    #[arg(short, long)]
    room: Option<RoomName>,
    #[command(flatten)]
    storage: DataDirArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(ListArgs { room, storage, json }: ListArgs) -> Result<()> {
    let (dir, room) = storage.for_reading_room(room).await?;
    let listing = listing::list(&dir, room.as_ref())?;
    output::warnings(&listing.warnings);
    if json {
        output::json(&listing.entries)?;
    } else if listing.entries.is_empty() {
        output::say("(no archives)")?;
    } else {
        let rows: Vec<_> = listing.entries.iter().map(row).collect();
        output::say(&render::table(&rows).join("\n"))?;
    }
    Ok(())
}

fn row(entry: &Entry) -> [String; 5] {
    [
        entry.last_message_at.local("%Y-%m-%d %H:%M"),
        text::one_line(&entry.room, 100),
        text::count(entry.message_count, "message"),
        text::size(entry.bytes),
        entry.path.display().to_string(),
    ]
}
