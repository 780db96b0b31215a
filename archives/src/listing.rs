//! Finding archives, which people edit, merge and delete by hand.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use agent_room_protocol::{RoomName, Time};
use anyhow::{Context, Result};
use serde::Serialize;

use crate::{DataDir, reading};

/// Front matter longer than this is not looked at.
const HEAD_BYTES: u64 = 8 * 1024;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub room: String,
    #[serde(skip)]
    pub(crate) first_message_at: Option<Time>,
    pub last_message_at: Time,
    pub message_count: usize,
    pub bytes: u64,
    pub path: PathBuf,
}

#[derive(Default)]
pub struct Listing {
    /// Latest activity first.
    pub entries: Vec<Entry>,
    /// One for each file that could not be read.
    pub warnings: Vec<String>,
}

pub fn list(dir: &DataDir, room: Option<&RoomName>) -> Result<Listing> {
    let mut listing = Listing::default();
    let own_folder = room.map(|room| dir.room(room).archives());
    for folder in children(&dir.archives())?.into_iter().filter(|folder| folder.is_dir()) {
        for path in children(&folder)?.into_iter().filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        {
            match Entry::read(&path) {
                Ok(entry) if room.is_none_or(|room| entry.room == **room) => listing.entries.push(entry),
                Ok(entry) if own_folder.as_ref() == Some(&folder) => listing.entries.push(entry),
                Ok(_) => {}
                Err(error) => listing.warnings.push(format!("skipped {}: {error}", path.display())),
            }
        }
    }
    // Of two archives in one second, the later has the longer name.
    listing
        .entries
        .sort_by_cached_key(|entry| std::cmp::Reverse((entry.last_message_at, entry.path.with_extension(""))));
    Ok(listing)
}

/// What a folder holds. One that does not exist holds nothing.
pub(crate) fn children(folder: &Path) -> Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
            .with_context(|| format!("cannot read {}", folder.display())),
    }
}

impl Entry {
    /// Takes what it can from the front matter, and reads the messages only for what is missing there.
    fn read(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let mut head = Vec::new();
        file.take(HEAD_BYTES).read_to_end(&mut head)?;
        let head = String::from_utf8_lossy(&head);
        let field = |key| reading::field(&head, key);

        let stated = field("message_count").and_then(|count| count.parse().ok());
        let (message_count, last_message_at) = match (stated, field("last_message_at").and_then(|at| at.parse().ok())) {
            (Some(count), Some(last)) => (count, last),
            (count, last) => {
                let sections = reading::sections(&reading::load(path)?);
                let latest = last.or_else(|| sections.iter().filter_map(|section| section.time).max());
                (count.unwrap_or(sections.len()), latest.unwrap_or(metadata.modified()?.into()))
            }
        };
        let folder = || Some(path.parent()?.file_name()?.to_string_lossy().into_owned());
        let room = field("room").or_else(folder).unwrap_or_default();
        let first_message_at = field("first_message_at").and_then(|at| at.parse().ok());
        Ok(Self { room, first_message_at, last_message_at, message_count, bytes: metadata.len(), path: path.into() })
    }
}
