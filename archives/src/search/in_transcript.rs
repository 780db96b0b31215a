//! Searching one transcript and its attachments.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use agent_room_protocol::{Body, Event, Handle, Message, ParticipantId};

use super::{
    hit::{Hit, OnHit},
    query::Query,
};
use crate::{listing::paths_in, transcript::parse_line};

const CHUNK_BYTES: u64 = 256 * 1024;

/// The paths of attachments, by their ids.
type Attachments = HashMap<String, PathBuf>;

pub(super) fn search(query: &Query, file: File, path: &Path, on_hit: &mut OnHit<'_>) -> io::Result<()> {
    let attachments = matching_attachments(query, path);
    let prefilter = query.pattern.prefilter(attachments.keys().cloned());
    for_each_matching_line(file, &prefilter, |line| {
        if let Some(Ok(event)) = parse_line(line, 0)
            && let Some(hit) = hit_in(event, query, path, &attachments)
        {
            on_hit(hit)?;
        }
        Ok(())
    })
}

fn matching_attachments(query: &Query, transcript: &Path) -> Attachments {
    let folder = transcript.with_file_name("attachments").join(transcript.file_stem().unwrap_or_default());
    let mut matching = Attachments::new();
    for path in paths_in(&folder).unwrap_or_default() {
        let matches = fs::read_to_string(&path).is_ok_and(|text| query.pattern.find(&text).is_some());
        if matches && let Some(id) = path.file_stem().and_then(|stem| stem.to_str()) {
            matching.insert(id.to_owned(), path);
        }
    }
    matching
}

fn hit_in(event: Event, query: &Query, path: &Path, attachments: &Attachments) -> Option<Hit> {
    let task;
    let message = match event.body {
        Body::Message(message) => {
            task = message.run.map(|run| run.task);
            message
        }
        Body::Task(task_event) => {
            task = Some(task_event.number);
            Message { room: event.room, ..task_event.said(event.created_at)? }
        }
        _ => return None,
    };
    let has_wanted_sender = query.from.as_ref().is_none_or(|handle| is_from(&message, handle));
    if !has_wanted_sender || !query.allows_time(message.created_at) {
        return None;
    }

    let text = attached_text(&message, attachments).unwrap_or_else(|| message.content.to_string());
    let found = query.pattern.find(&text)?;
    Some(Hit {
        room: message.room.clone(),
        time: message.created_at,
        speaker: message.speaker(),
        text,
        found,
        path: path.into(),
        // What was said on a task has no id, and is no message of the chat.
        message: if message.id.is_empty() { None } else { Some(message) },
        task,
    })
}

fn is_from(message: &Message, handle: &Handle) -> bool {
    let has_id_of_handle = message.room.parse().is_ok_and(|room| ParticipantId::of(&room, handle) == message.sender_id);
    has_id_of_handle || *handle == Handle::of(&message.sender_name)
}

fn attached_text(message: &Message, attachments: &Attachments) -> Option<String> {
    let path = attachments.get(&message.attachment.as_ref()?.id)?;
    fs::read_to_string(path).ok()
}

/// Gives `on_line` each line in which `regex` matches. For speed, whole chunks are searched, and only the lines around
/// the matches are ever delimited.
fn for_each_matching_line(
    file: File,
    regex: &regex::bytes::Regex,
    mut on_line: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut chunk = Vec::with_capacity(2 * CHUNK_BYTES as usize);
    loop {
        let is_last = (&file).take(CHUNK_BYTES).read_to_end(&mut chunk)? == 0;
        // An unfinished line at the end of the chunk stays there, to be searched with the next.
        let whole_lines_end = if is_last { chunk.len() } else { start_of_last_line(&chunk) };
        let mut rest = &chunk[..whole_lines_end];
        while let Some(found) = regex.find(rest) {
            let start = start_of_last_line(&rest[..found.start()]);
            let end = memchr::memchr(b'\n', &rest[found.end()..]).map_or(rest.len(), |length| found.end() + length);
            on_line(&rest[start..end])?;
            rest = &rest[end..];
        }
        if is_last {
            return Ok(());
        }
        chunk.drain(..whole_lines_end);
    }
}

fn start_of_last_line(bytes: &[u8]) -> usize {
    memchr::memrchr(b'\n', bytes).map_or(0, |newline| newline + 1)
}
