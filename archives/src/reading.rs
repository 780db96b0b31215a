//! Reading an archive back, whatever an editor has done to it.

use std::{fs, io, ops::Range, path::Path};

use agent_room_protocol::{Handle, Time, text};
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

use crate::front_matter;

/// Each of the room's own notes in an archive starts with this.
pub(crate) const NOTE_PREFIX: &str = "\n> **room:** ";

/// An archive's text, with plain line ends.
pub fn load(path: &Path) -> io::Result<String> {
    let archive = fs::read_to_string(path)?;
    Ok(text::plain(&archive).into())
}

/// What stands between the front matter and the first message.
pub fn preface(archive: &str) -> &str {
    let body = front_matter::strip(archive);
    match Parser::new(body).into_offset_iter().find(|(event, _)| starts_message(event)) {
        Some((_, heading)) => body[..heading.start].trim(),
        None => body.trim(),
    }
}

/// The messages of an archive. Each starts at a `###` heading.
pub fn sections(archive: &str) -> Vec<Section> {
    let body = front_matter::strip(archive).replace("\r\n", "\n");
    let headings = message_headings(&body);
    let mut sections = Vec::new();
    for (index, heading) in headings.iter().enumerate() {
        let end = headings.get(index + 1).map_or(body.len(), |next| next.range.start);
        sections.push(Section::parse(&heading.title, &body[heading.range.end..end]));
    }
    sections
}

/// One message, as an archive has it.
#[derive(Debug, PartialEq)]
pub struct Section {
    pub speaker: String,
    pub handle: Option<Handle>,
    pub time: Option<Time>,
    pub text: String,
}

impl Section {
    /// `title` is like `Alice (@alice) → @cc`. The first line of `body` has the time, unless an edit has removed it.
    fn parse(title: &str, body: &str) -> Self {
        let (speaker, handle) = match title.split_once(" (@") {
            Some((speaker, rest)) => (speaker, rest.split(')').next().map(Handle::of)),
            None => (title, None),
        };
        let body = body.trim_start();
        let (first_line, other_lines) = body.split_once('\n').unwrap_or((body, ""));
        let time = first_line.trim_start_matches(['_', '*']).split(' ').next().and_then(|word| word.parse().ok());
        let text = if time.is_some() { other_lines } else { body };
        Self { speaker: speaker.into(), handle, time, text: text.trim_matches('\n').into() }
    }

    /// The text without the room's notes that follow it.
    pub fn text_without_notes(&self) -> String {
        self.text.split(NOTE_PREFIX).next().unwrap_or_default().trim_end().into()
    }
}

struct Heading {
    /// Where the heading is in the markdown.
    range: Range<usize>,
    title: String,
}

fn message_headings(markdown: &str) -> Vec<Heading> {
    let mut headings = Vec::new();
    let mut open_heading = None;
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        if starts_message(&event) {
            open_heading = Some(Heading { range, title: String::new() });
        } else if let Event::End(TagEnd::Heading(_)) = event {
            headings.extend(open_heading.take());
        } else if let Event::Text(words) = event
            && let Some(heading) = &mut open_heading
        {
            heading.title.push_str(&words);
        }
    }
    headings
}

fn starts_message(event: &Event<'_>) -> bool {
    matches!(event, Event::Start(Tag::Heading { level: HeadingLevel::H3, .. }))
}
