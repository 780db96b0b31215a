//! Finding messages. Scanning is as fast as reading the file, so there is no index to build or to go stale.

mod pattern;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fs::{self, File},
    io::{self, Read},
    ops::Range,
    path::{Path, PathBuf},
};

use agent_room_protocol::{Body, Event, Handle, Message, ParticipantId, RoomName, TaskNumber, Time, ids, text};
use anyhow::{Context, Result};
pub use pattern::Pattern;

use crate::{DataDir, RoomFiles, listing, reading, transcript};

const CHUNK_BYTES: u64 = 256 * 1024;

pub struct Query {
    pub pattern: Pattern,
    pub room: Option<RoomName>,
    pub from: Option<Handle>,
    pub since: Option<Time>,
}

pub struct Hit {
    pub room: String,
    pub time: Time,
    pub speaker: String,
    /// The whole text, and its first match.
    pub text: String,
    pub found: Range<usize>,
    /// The transcript or the archive.
    pub path: PathBuf,
    /// None for what was said on a task, or for a hit in an archive, which keeps no record.
    pub message: Option<Message>,
    /// The task that it was said on, or by a run of.
    pub task: Option<TaskNumber>,
}

impl Hit {
    /// What comes before the match, the match and what follows, each on one line and within so many bytes.
    pub fn excerpt(&self, before_bytes: usize, after_bytes: usize) -> [String; 3] {
        let (before, found, after) =
            (&self.text[..self.found.start], &self.text[self.found.clone()], &self.text[self.found.end..]);
        let near = &before[before.ceil_char_boundary(before.len().saturating_sub(before_bytes))..];
        let flat = |part: &str| text::plain(part).replace(['\n', '\t'], " ");
        let start =
            |part: &str| flat(text::head(part, after_bytes)) + if part.len() > after_bytes { "…" } else { "" };
        [format!("{}{}", if near.len() < before.len() { "…" } else { "" }, flat(near)), start(found), start(after)]
    }
}

pub struct Newest {
    /// Oldest first.
    pub hits: Vec<Hit>,
    pub total: usize,
    pub warnings: Vec<String>,
}

impl Query {
    pub fn newest(&self, dir: &DataDir, count: usize) -> Result<Newest> {
        let (mut kept, mut total) = (BTreeMap::new(), 0);
        let warnings = self.run(dir, &mut |hit| {
            total += 1;
            kept.insert((hit.time, total), hit);
            if kept.len() > count {
                kept.pop_first();
            }
            Ok(())
        })?;
        Ok(Newest { hits: kept.into_values().collect(), total, warnings })
    }

    fn allows(&self, time: Time, is_from: impl FnOnce(&Handle) -> bool) -> bool {
        self.since.is_none_or(|since| time >= since) && self.from.as_ref().is_none_or(is_from)
    }

    /// Gives each hit once: first those that only archives still have, then each transcript's, oldest first. Returns
    /// a warning for each file that could not be read. An error from `take` ends the search.
    pub fn run(&self, dir: &DataDir, take: &mut dyn FnMut(Hit) -> io::Result<()>) -> Result<Vec<String>> {
        let mut warnings = self.in_archives(dir, take)?;
        let mut paths = match &self.room {
            Some(room) => vec![dir.room(room).transcript()],
            None => listing::children(&dir.0)?,
        };
        paths.retain(|path| path.extension().is_some_and(|ending| ending == "jsonl") && path.is_file());
        paths.sort();
        // A run's prompt only repeats what was said on its task.
        let is_brief = |message: &Message| message.is_notice() && message.run.is_some();
        let take = &mut |hit: Hit| if hit.message.as_ref().is_some_and(is_brief) { Ok(()) } else { take(hit) };
        for path in paths {
            match File::open(&path) {
                Ok(file) => {
                    self.in_file(file, &path, take).with_context(|| format!("cannot search {}", path.display()))?
                }
                Err(error) => warnings.push(format!("skipped {}: {error}", path.display())),
            }
        }
        Ok(warnings)
    }

    /// One room's messages, each with the byte of its whole text at which the match is.
    pub fn in_room(&self, files: &RoomFiles, mut take: impl FnMut(Message, usize)) -> io::Result<()> {
        self.in_file(File::open(files.transcript())?, &files.transcript(), &mut |hit| {
            hit.message.into_iter().for_each(|message| take(message, hit.found.start));
            Ok(())
        })
    }

    fn in_file(&self, file: File, path: &Path, take: &mut dyn FnMut(Hit) -> io::Result<()>) -> io::Result<()> {
        let attached = self.matching_attachments(path);
        let sieve = self.pattern.sieve(attached.keys().cloned());
        each_line_with(file, &sieve, |line| {
            let hit = transcript::parse(line, 0).and_then(|event| self.hit(event.ok()?, path, &attached));
            hit.map_or(Ok(()), &mut *take)
        })
    }

    /// By id.
    fn matching_attachments(&self, transcript: &Path) -> HashMap<String, PathBuf> {
        let folder = transcript.with_file_name("attachments").join(transcript.file_stem().unwrap_or_default());
        let matches = |path: &PathBuf| fs::read_to_string(path).is_ok_and(|text| self.pattern.find(&text).is_some());
        let files = listing::children(&folder).unwrap_or_default().into_iter().filter(matches);
        files.filter_map(|path| Some((path.file_stem()?.to_str()?.to_owned(), path))).collect()
    }

    fn hit(&self, event: Event, path: &Path, attached: &HashMap<String, PathBuf>) -> Option<Hit> {
        let (task, message) = match event.body {
            Body::Message(message) => (message.run.map(|run| run.task), message),
            Body::Task(change) => (Some(change.number), Message { room: event.room, ..change.said(event.created_at)? }),
            _ => return None,
        };
        let is_from = |handle: &Handle| {
            let by_handle =
                message.room.parse().is_ok_and(|room| ParticipantId::of(&room, handle) == message.sender_id);
            by_handle || *handle == Handle::of(&message.sender_name)
        };
        self.allows(message.created_at, is_from).then_some(())?;
        let whole = message.attachment.as_ref().and_then(|whole| fs::read_to_string(attached.get(&whole.id)?).ok());
        let text = whole.unwrap_or_else(|| message.content.to_string());
        let (found, room, time, speaker) =
            (self.pattern.find(&text)?, message.room.clone(), message.created_at, message.speaker());
        Some(Hit {
            room,
            time,
            speaker,
            text,
            found,
            path: path.into(),
            message: Some(message).filter(|message| !message.id.is_empty()),
            task,
        })
    }

    /// Archives count only for the time before their transcript's first event: all time, if it is gone. Each holds
    /// all of the one before, so their messages are told apart by time, speaker and text.
    fn in_archives(&self, dir: &DataDir, take: &mut dyn FnMut(Hit) -> io::Result<()>) -> Result<Vec<String>> {
        let listing::Listing { entries, mut warnings } = listing::list(dir, self.room.as_ref())?;
        let (mut starts, mut seen) = (HashMap::new(), HashSet::new());
        for entry in entries.into_iter().rev() {
            let start = *starts.entry(entry.room.clone()).or_insert_with_key(|room| {
                transcript::first_event(&dir.room(&room.parse().ok()?).transcript()).map(|event| event.created_at)
            });
            if start.zip(entry.first_message_at).is_some_and(|(start, first)| first >= start) {
                continue;
            }
            let sections = reading::load(&entry.path).map(|archive| reading::sections(&archive));
            let sections =
                sections.inspect_err(|error| warnings.push(format!("skipped {}: {error}", entry.path.display())));
            for section in sections.unwrap_or_default() {
                let (time, text) = (section.time.unwrap_or(entry.last_message_at), section.own_words());
                let is_from = |handle: &Handle| {
                    *handle == Handle::of(&section.speaker) || section.handle.as_ref() == Some(handle)
                };
                let is_wanted = start.is_none_or(|start| time < start) && self.allows(time, is_from);
                if let Some(found) = self.pattern.find(&text).filter(|_| is_wanted)
                    && seen.insert(ids::digest(&format!("{:?} {} {text}", section.time, section.speaker), 32))
                {
                    let (room, path) = (entry.room.clone(), entry.path.clone());
                    take(Hit { room, time, speaker: section.speaker, text, found, path, message: None, task: None })?;
                }
            }
        }
        Ok(warnings)
    }
}

/// Gives `take` each line in which `sieve` matches. Whole chunks are searched, so other lines are never even found.
fn each_line_with(
    file: File,
    sieve: &regex::bytes::Regex,
    mut take: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut chunk = Vec::with_capacity(2 * CHUNK_BYTES as usize);
    loop {
        let is_last = (&file).take(CHUNK_BYTES).read_to_end(&mut chunk)? == 0;
        let whole = if is_last { chunk.len() } else { memchr::memrchr(b'\n', &chunk).map_or(0, |end| end + 1) };
        let mut rest = &chunk[..whole];
        while let Some(found) = sieve.find(rest) {
            let start = memchr::memrchr(b'\n', &rest[..found.start()]).map_or(0, |end| end + 1);
            let end = memchr::memchr(b'\n', &rest[found.end()..]).map_or(rest.len(), |end| found.end() + end);
            take(&rest[start..end])?;
            rest = &rest[end..];
        }
        if is_last {
            return Ok(());
        }
        chunk.drain(..whole);
    }
}
