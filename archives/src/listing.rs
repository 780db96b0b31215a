//! Finding archives, which people edit, merge and delete by hand.

use std::{
    cmp::Reverse,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    str::FromStr,
};

use agent_room_protocol::{RoomName, Time};
use anyhow::{Context, Result};
use serde::Serialize;

use crate::{front_matter, layout::DataDir, reading};

/// Only this much of an archive is searched for its front matter.
const HEAD_BYTES: u64 = 8 * 1024;

/// One archive in a listing.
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
    /// The archives, with the latest activity first.
    pub entries: Vec<Entry>,
    /// A warning for each file that could not be read.
    pub warnings: Vec<String>,
}

/// All archives, or those of one room: the ones that name it, and the ones that lie in its folder.
pub fn list(dir: &DataDir, room: Option<&RoomName>) -> Result<Listing> {
    let mut listing = Listing::default();
    let own_folder = room.map(|room| dir.room(room).archives());
    for folder in paths_in(&dir.archives())?.into_iter().filter(|folder| folder.is_dir()) {
        let is_own_folder = own_folder.as_ref() == Some(&folder);
        for path in paths_in(&folder)?.into_iter().filter(|path| has_extension(path, "md")) {
            match Entry::read(&path) {
                Ok(entry) if is_own_folder || room.is_none_or(|room| entry.room == **room) => {
                    listing.entries.push(entry);
                }
                Ok(_) => {}
                Err(error) => listing.warnings.push(skipped(&path, &error)),
            }
        }
    }
    // Of two archives from the same second, the later has the longer name.
    listing.entries.sort_by_cached_key(|entry| Reverse((entry.last_message_at, entry.path.with_extension(""))));
    Ok(listing)
}

impl Entry {
    /// Takes what it can from the front matter, and reads the messages only for what is missing there.
    fn read(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let mut head = Vec::new();
        file.take(HEAD_BYTES).read_to_end(&mut head)?;
        let head = String::from_utf8_lossy(&head);

        let stated_count: Option<usize> = parse_field(&head, "message_count");
        let stated_last: Option<Time> = parse_field(&head, "last_message_at");
        let is_complete = stated_count.is_some() && stated_last.is_some();
        let sections = if is_complete { Vec::new() } else { reading::sections(&reading::load(path)?) };
        let last_message_at = match stated_last.or_else(|| sections.iter().filter_map(|section| section.time).max()) {
            Some(time) => time,
            None => metadata.modified()?.into(),
        };
        Ok(Self {
            room: front_matter::field(&head, "room").or_else(|| folder_name(path)).unwrap_or_default(),
            first_message_at: parse_field(&head, "first_message_at"),
            last_message_at,
            message_count: stated_count.unwrap_or(sections.len()),
            bytes: metadata.len(),
            path: path.into(),
        })
    }
}

fn parse_field<T: FromStr>(archive: &str, key: &str) -> Option<T> {
    front_matter::field(archive, key)?.parse().ok()
}

fn folder_name(path: &Path) -> Option<String> {
    Some(path.parent()?.file_name()?.to_string_lossy().into_owned())
}

/// The paths of what a folder holds. A folder that does not exist holds nothing.
pub(crate) fn paths_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = match fs::read_dir(folder) {
        Ok(entries) => entries.map(|entry| Ok(entry?.path())).collect(),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(error),
    };
    paths.with_context(|| format!("cannot read {}", folder.display()))
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own == extension)
}

/// The warning for a file that could not be read.
pub(crate) fn skipped(path: &Path, error: &io::Error) -> String {
    format!("skipped {}: {error}", path.display())
}
