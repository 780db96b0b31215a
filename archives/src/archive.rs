//! Writing a room's whole transcript as markdown.

use std::{
    io::{self, BufWriter, Seek, Write},
    path::PathBuf,
};

use agent_room_protocol::{Body, Handle, Message, Participant, ParticipantId, Time, text};
use anyhow::{Context, Result};

use crate::{Log, RoomFiles, create_private_dir, markdown, reading::NOTE};

/// Writes a new archive, and never over an old one. A room with no messages gets none.
pub fn write(files: &RoomFiles, log: &Log, now: Time) -> Result<Option<PathBuf>> {
    let folder = files.archives();
    let attempt = || -> io::Result<Option<PathBuf>> {
        // The front matter needs totals, so the messages go to a file of their own first.
        let mut body = BufWriter::new(tempfile::tempfile_in(&files.dir.0)?);
        let contents = Contents::write(files, log, &mut body)?;
        let Some(front_matter) = contents.front_matter(files, now) else { return Ok(None) };
        let mut body = body.into_inner()?;
        body.rewind()?;

        create_private_dir(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        write!(file, "{front_matter}# Room archive: {}\n\n## Transcript\n", markdown::literal(&files.room))?;
        io::copy(&mut body, file.as_file_mut())?;
        file.as_file().sync_all()?;
        let stamp = now.local("%Y-%m-%d-%H%M%S");
        let mut path = folder.join(format!("{stamp}.md"));
        for number in 2.. {
            match file.persist_noclobber(&path) {
                Ok(_) => break,
                Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => file = taken.file,
                Err(failure) => return Err(failure.error),
            }
            path = folder.join(format!("{stamp}-{number}.md"));
        }
        Ok(Some(path))
    };
    attempt().with_context(|| format!("cannot write an archive in {}", folder.display()))
}

#[derive(Default)]
struct Contents {
    participants: Vec<Participant>,
    messages: usize,
    span: Option<(Time, Time)>,
}

impl Contents {
    fn write(files: &RoomFiles, log: &Log, out: &mut impl Write) -> io::Result<Self> {
        let (mut contents, last) = (Self::default(), log.seq());
        for record in log.after(0) {
            let event = record?.event;
            match &event.body {
                _ if event.seq > last => break,
                Body::Joined(who) => match contents.participants.iter_mut().find(|known| known.id == who.id) {
                    Some(known) => known.clone_from(who),
                    None => contents.participants.push(who.clone()),
                },
                Body::Message(message) if !message.is_notice() => contents.message(files, message, out)?,
                Body::Task(change) if let Some(said) = change.said(event.created_at) => {
                    contents.message(files, &said, out)?;
                }
                _ => {}
            }
            if let Some(words) = event.body.note(|id| contents.handle(id).unwrap_or(id).into()) {
                writeln!(out, "{NOTE}{}", markdown::literal(&words))?;
            }
        }
        Ok(contents)
    }

    fn handle(&self, id: &ParticipantId) -> Option<&str> {
        self.participants.iter().find(|known| known.id == *id).map(|known| &*known.identifier)
    }

    fn message(&mut self, files: &RoomFiles, message: &Message, out: &mut impl Write) -> io::Result<()> {
        self.messages += 1;
        self.span = Some((self.span.map_or(message.created_at, |(first, _)| first), message.created_at));

        let by_name = Handle::of(&message.sender_name);
        let mut heading = format!("{} (@{})", message.speaker(), self.handle(&message.sender_id).unwrap_or(&by_name));
        for (place, id) in message.mentions.iter().enumerate() {
            let handle = if *id == ParticipantId::everyone() { "all" } else { self.handle(id).unwrap_or(id) };
            heading += &format!("{} @{handle}", if place == 0 { " →" } else { "," });
        }
        let (heading, body) = (markdown::literal(&heading), markdown::contained(&message.markdown()));
        writeln!(out, "\n### {heading}\n_{} · {}_\n\n{body}", message.created_at, message.sender_type)?;
        match &message.attachment {
            Some(attachment) => {
                let (size, name) = (text::size(attachment.bytes), files.attachment_name(&attachment.id));
                writeln!(out, "\n[The whole text ({size})](../../{name})")
            }
            None => Ok(()),
        }
    }

    fn front_matter(&self, files: &RoomFiles, now: Time) -> Option<String> {
        let (first, last) = self.span?;
        let line = |who: &Participant| format!("{} (@{}, {}/{})", who.name, who.identifier, who.role, who.client);
        let list: String = self.participants.iter().map(|who| format!("\n  - {}", scalar(&line(who)))).collect();
        Some(format!(
            "---\nroom: {}\narchived_at: {now}\nmessage_count: {}\nparticipant_count: {}\n\
             first_message_at: {first}\nlast_message_at: {last}\nparticipants:{}\n---\n",
            scalar(&files.room),
            self.messages,
            self.participants.len(),
            if list.is_empty() { " []" } else { &list },
        ))
    }
}

/// `value` as YAML: bare where that is safe, and otherwise as a JSON string, which YAML reads too.
pub(crate) fn scalar(value: &str) -> String {
    let safe = |c: char| c.is_alphanumeric() || " ._-()@,/".contains(c);
    let is_word = !["true", "false", "null", "yes", "no", "on", "off"].contains(&value.to_lowercase().as_str());
    match value.starts_with(char::is_alphabetic) && value.chars().all(safe) && !value.ends_with(' ') && is_word {
        true => value.into(),
        false => serde_json::Value::from(value).to_string(),
    }
}
