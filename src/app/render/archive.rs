//! Drawing an archive in the terminal.

use std::iter;

use agent_room_archives::reading::{self, Section};
use agent_room_protocol::text;

use super::{
    markdown,
    style::{DIM, Style, speaker_colour},
    wrap::{INDENT, LineWrapper},
};

/// An archive as the room showed it: its preface, and then each message. A message is drawn only when it is asked for,
/// so a pager can start at once on a long archive.
pub fn archive(archive: &str, style: Style) -> impl Iterator<Item = String> {
    let preface = text::plain(reading::preface(archive));
    let preface_lines: Vec<String> = preface.lines().map(|line| style.paint(DIM, line)).collect();
    let messages = Messages {
        sections: reading::sections(archive).into_iter(),
        style,
        speakers: Vec::new(),
        minute: String::new(),
    };
    iter::once(preface_lines.join("\n")).chain(messages)
}

struct Messages {
    sections: std::vec::IntoIter<Section>,
    style: Style,
    /// The speakers so far, in the order in which they first spoke, which decides their colours.
    speakers: Vec<String>,
    /// The last time that was shown.
    minute: String,
}

impl Iterator for Messages {
    type Item = String;

    /// A message that starts a new minute has the time above it.
    fn next(&mut self) -> Option<String> {
        let section = self.sections.next()?;
        let speaker = text::one_line(&section.speaker, 100);
        let mut message = markdown::render(&speaker, self.colour_of(&speaker), &section.text, section.role, self.style);
        for note in &section.notes {
            // A note is indented like a message's own lines, because an archive does not prove who wrote it.
            let mut lines = LineWrapper::new(self.style, DIM, &format!("{INDENT}room:"));
            lines.write(DIM, note);
            message += &format!("\n{}", lines.finish());
        }
        match section.time.map(|time| time.local("%Y-%m-%d %H:%M")) {
            Some(minute) if minute != self.minute => {
                self.minute = minute;
                Some(format!("\n{}\n{message}", self.style.paint(DIM, &self.minute)))
            }
            _ => Some(message),
        }
    }
}

impl Messages {
    fn colour_of(&mut self, speaker: &str) -> &'static str {
        if let Some(index) = self.speakers.iter().position(|known| known == speaker) {
            return speaker_colour(index);
        }
        self.speakers.push(speaker.into());
        speaker_colour(self.speakers.len() - 1)
    }
}
