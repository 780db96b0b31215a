//! The whole text of messages that are too long for the transcript.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::PathBuf,
};

use agent_room_protocol::{Attachment, Message, Redacted, Time, api::Part, ids};

use crate::{RoomFiles, create_private_dir};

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

/// About `bytes` of a message's whole text from `offset`, in whole characters.
pub fn part(files: &RoomFiles, (seq, message): (u64, Message), offset: u64, bytes: usize) -> io::Result<Part> {
    let (size, bytes) = (message.size(), bytes.max(4) as u64);
    let offset = offset.min(size);
    let mut raw = Vec::new();
    match &message.attachment {
        // Whoever asks for none of it gets the message, also if the file has been deleted.
        _ if offset == size => 0,
        Some(attachment) => {
            let mut file = File::open(path(files, attachment))?;
            file.seek(SeekFrom::Start(offset))?;
            file.take(bytes).read_to_end(&mut raw)?
        }
        None => message.content.as_bytes()[offset as usize..].take(bytes).read_to_end(&mut raw)?,
    };
    let inside = raw.iter().take_while(|byte| *byte & 0xc0 == 0x80).count();
    let text = raw[inside..].utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let offset = offset + inside as u64;
    let end = offset + text.len() as u64;
    Ok(Part { message, seq, text: text.into(), offset, next: (end < size && !text.is_empty()).then_some(end) })
}
