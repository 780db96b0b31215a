//! Commands that read the data directory, and need no open room.

use agent_room_archives::{DataDir, listing};
use agent_room_protocol::text;
use anyhow::Result;

use crate::{cli::List, console, home, output};

pub fn list(List { room, storage, json }: List) -> Result<()> {
    let listing = listing::list(&DataDir(home::data_dir(storage.data_dir.as_deref())?), room.as_ref())?;
    listing.warnings.iter().for_each(|warning| output::warn(&format!("warning: {warning}")));
    if json {
        return Ok(output::json(&listing.entries)?);
    }
    let cells = |entry: &listing::Entry| {
        [
            entry.last_message_at.local("%Y-%m-%d %H:%M"),
            text::one_line(&entry.room, 100),
            text::count(entry.message_count, "message"),
            text::size(entry.bytes),
            entry.path.display().to_string(),
        ]
    };
    let lines = console::table(&listing.entries.iter().map(cells).collect::<Vec<_>>());
    Ok(output::say(&if lines.is_empty() { "(no archives)".into() } else { lines.join("\n") })?)
}
