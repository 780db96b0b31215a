//! Searching archives, for what the transcripts do not have.
//!
//! An archive counts only for the time before the first event of its room's transcript, and for all time if the
//! transcript is gone.

use std::collections::{HashMap, HashSet};

use agent_room_protocol::{Handle, Time, ids};
use anyhow::Result;

use super::{
    hit::{Hit, OnHit},
    query::Query,
};
use crate::{
    layout::DataDir,
    listing::{self, Entry, Listing},
    reading::{self, Section},
    transcript::first_event,
};

/// Returns a warning for each archive that could not be read.
pub(super) fn search(query: &Query, dir: &DataDir, on_hit: &mut OnHit<'_>) -> Result<Vec<String>> {
    let Listing { entries, mut warnings } = listing::list(dir, query.room.as_ref())?;
    let mut starts_by_room = HashMap::new();
    let mut seen = HashSet::new();
    for entry in entries.iter().rev() {
        let start = *starts_by_room.entry(&entry.room).or_insert_with(|| transcript_start(dir, &entry.room));
        if entry.first_message_at.is_some_and(|first| is_in_transcript(first, start)) {
            continue;
        }
        let archive = match reading::load(&entry.path) {
            Ok(archive) => archive,
            Err(error) => {
                warnings.push(listing::skipped(&entry.path, &error));
                continue;
            }
        };
        for section in reading::sections(&archive) {
            if let Some(hit) = hit_in(&section, query, entry)
                && !is_in_transcript(hit.time, start)
                && seen.insert(fingerprint(&section, &hit.text))
            {
                on_hit(hit)?;
            }
        }
    }
    Ok(warnings)
}

fn transcript_start(dir: &DataDir, room: &str) -> Option<Time> {
    let files = dir.room(&room.parse().ok()?);
    Some(first_event(&files.transcript())?.created_at)
}

fn is_in_transcript(time: Time, transcript_start: Option<Time>) -> bool {
    transcript_start.is_some_and(|start| time >= start)
}

fn hit_in(section: &Section, query: &Query, archive: &Entry) -> Option<Hit> {
    let time = section.time.unwrap_or(archive.last_message_at);
    let has_wanted_sender = query.from.as_ref().is_none_or(|handle| is_from(section, handle));
    if !has_wanted_sender || !query.allows_time(time) {
        return None;
    }
    let text = section.text.clone();
    let found = query.pattern.find(&text)?;
    Some(Hit {
        room: archive.room.clone(),
        time,
        speaker: section.speaker.clone(),
        text,
        found,
        path: archive.path.clone(),
        message: None,
        task: None,
    })
}

fn is_from(section: &Section, handle: &Handle) -> bool {
    *handle == Handle::of(&section.speaker) || section.handle.as_ref() == Some(handle)
}

/// An archive of a room may hold all of the one before, and no ids. So messages are told apart by time, speaker and text.
fn fingerprint(section: &Section, text: &str) -> String {
    ids::digest(&format!("{:?} {} {text}", section.time, section.speaker), 32)
}
