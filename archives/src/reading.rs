//! Reading an archive back, whatever an editor has done to it.

use std::{fs, io, ops::Range, path::Path};

use agent_room_protocol::{Handle, Role, Time, text};
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

use crate::{
    front_matter,
    markdown::{self, ATTACHMENT_PREFIX, NOTE_PREFIX},
};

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
    /// A message whose heading does not say is taken for an agent's, and so for markdown.
    pub role: Role,
    pub text: String,
    /// What the room says after the message, as plain words.
    pub notes: Vec<String>,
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
        let is_from_human = time.is_some() && first_line.trim_end_matches(['_', '*', ' ']).ends_with("human");
        let role = if is_from_human { Role::Human } else { Role::Agent };
        let (text, notes) = split_off_notes(text);
        Self { speaker: speaker.into(), handle, time, role, text: markdown::restored(text), notes }
    }
}

/// A message's text, and the room's notes that follow it.
fn split_off_notes(body: &str) -> (&str, Vec<String>) {
    let mut text = body.trim_matches('\n');
    let mut notes = Vec::new();
    while let Some(newline) = text.rfind('\n')
        && let Some(note) = read_note(&text[newline..])
    {
        notes.push(note);
        text = text[..newline].trim_end_matches('\n');
    }
    notes.reverse();
    (text, notes)
}

fn read_note(line: &str) -> Option<String> {
    if let Some(words) = line.strip_prefix(NOTE_PREFIX) {
        return Some(markdown::unescape(words));
    }
    let (size, path) = line.strip_prefix(ATTACHMENT_PREFIX)?.strip_suffix(')')?.split_once("](../../")?;
    Some(format!("the whole text {size} is in {path}"))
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
