//! The whole text of messages that are too long for the transcript.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::PathBuf,
};

use agent_room_protocol::{Attachment, Message, Redacted, Time, api::Part, ids};

use crate::{layout::RoomFiles, private_files::create_private_dir};

/// A part is at least this long, so that it can hold any one character.
const MAX_CHAR_BYTES: usize = 4;

pub fn path(files: &RoomFiles, attachment: &Attachment) -> PathBuf {
    files.dir.0.join(files.attachment_name(&attachment.id))
}

/// Stores and syncs `text`, or leaves nothing behind.
pub fn store(files: &RoomFiles, text: &Redacted) -> io::Result<Attachment> {
    let attachment = Attachment { id: ids::generate("att", Time::now()), bytes: text.len() as u64 };
    let path = path(files, &attachment);
    let folder = path.parent().unwrap_or(&files.dir.0);
    create_private_dir(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    File::open(folder)?.sync_all()?;
    Ok(attachment)
}

/// About `max_bytes` of a message's whole text from `offset` on, in whole characters.
pub fn part(files: &RoomFiles, (seq, message): (u64, Message), offset: u64, max_bytes: usize) -> io::Result<Part> {
    let size = message.size();
    let offset = offset.min(size);
    let bytes = read_bytes(files, &message, offset, max_bytes.max(MAX_CHAR_BYTES) as u64)?;

    // Both ends can fall inside a character.
    let skipped = bytes.iter().take_while(|byte| is_inside_character(**byte)).count();
    let text = bytes[skipped..].utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let start = offset + skipped as u64;
    let end = start + text.len() as u64;
    let has_more = end < size && !text.is_empty();
    Ok(Part { message, seq, text: text.into(), offset: start, next: has_more.then_some(end) })
}

fn read_bytes(files: &RoomFiles, message: &Message, offset: u64, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // A caller that asks for none of the text gets the message, even if its attachment has been deleted.
    if offset == message.size() {
        return Ok(bytes);
    }
    if let Some(attachment) = &message.attachment {
        let mut file = File::open(path(files, attachment))?;
        file.seek(SeekFrom::Start(offset))?;
        file.take(max_bytes).read_to_end(&mut bytes)?;
    } else {
        message.content.as_bytes()[offset as usize..].take(max_bytes).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// Whether `byte` is a continuation byte of UTF-8.
fn is_inside_character(byte: u8) -> bool {
    byte & 0b1100_0000 == 0b1000_0000
}
