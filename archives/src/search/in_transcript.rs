//! Searching one transcript and its attachments.

use std::{
    collections::HashMap,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use agent_room_protocol::{Body, Event, Handle, Message, ParticipantId};

use super::{
    hit::{Hit, OnHit},
    lines::for_each_line_to_parse,
    query::Query,
};
use crate::{
    listing::{has_extension, paths_in, skipped},
    transcript::{Damage, parse_line},
};

/// The paths of attachments, by their ids.
type Attachments = HashMap<String, PathBuf>;

/// Returns a warning for each line and attachment that could not be read.
pub(super) fn search(query: &Query, file: File, path: &Path, on_hit: &mut OnHit<'_>) -> io::Result<Vec<String>> {
    let (attachments, mut warnings) = matching_attachments(query, path);
    let prefilter = query.pattern.prefilter(attachments.keys().cloned());
    let mut damage = Damage::new(path);
    for_each_line_to_parse(file, &prefilter, |line| {
        match parse_line(line.bytes, 0) {
            Some(Ok(event)) => return hit_in(event, query, path, &attachments).map_or(Ok(()), &mut *on_hit),
            Some(Err(error)) if line.is_finished => damage.add(line.number, &error),
            _ => {}
        }
        Ok(())
    })?;
    warnings.extend(damage.into_warnings());
    Ok(warnings)
}

fn matching_attachments(query: &Query, transcript: &Path) -> (Attachments, Vec<String>) {
    let folder = transcript.with_file_name("attachments").join(transcript.file_stem().unwrap_or_default());
    let mut matching = Attachments::new();
    let mut warnings = Vec::new();
    for path in paths_in(&folder).unwrap_or_default().into_iter().filter(|path| has_extension(path, "txt")) {
        match fs::read_to_string(&path) {
            Ok(text) if query.pattern.find(&text).is_some() => {
                matching.insert(path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), path);
            }
            Ok(_) => {}
            Err(error) => warnings.push(skipped(&path, &error)),
        }
    }
    (matching, warnings)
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
            Message { room: event.room, ..task_event.as_message(event.created_at)? }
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
