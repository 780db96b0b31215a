//! Reading an archive back, whatever an editor has done to it.

use std::{fs, io, path::Path};

use agent_room_protocol::{Handle, Time, text};
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

/// An archive's text, with plain line ends.
pub fn load(path: &Path) -> io::Result<String> {
    fs::read_to_string(path).map(|archive| text::plain(&archive).into())
}

/// The front matter's text, and the rest of the archive.
fn split(archive: &str) -> (&str, &str) {
    let archive = archive.trim_start_matches('\u{feff}').trim_start();
    let mut lines = archive.split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| line.trim() == "---") else { return ("", archive) };
    // Where the closing line has been lost, the first heading ends it.
    let length: usize = lines.take_while(|line| line.trim() != "---" && !line.starts_with("##")).map(str::len).sum();
    let (front, rest) = archive[opening.len()..].split_at(length);
    (front, rest.strip_prefix("---").unwrap_or(rest))
}

/// The value of one key of the front matter.
pub(crate) fn field(archive: &str, key: &str) -> Option<String> {
    let pairs = split(archive).0.lines().filter_map(|line| line.split_once(':'));
    let value = pairs.into_iter().find(|(name, _)| name.trim().eq_ignore_ascii_case(key))?.1.trim();
    if let Some(Ok(quoted)) = serde_json::Deserializer::from_str(value).into_iter::<String>().next() {
        return Some(quoted);
    }
    let bare = value.split(" #").next()?.trim().trim_matches('\'');
    (!bare.is_empty()).then(|| bare.into())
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
    /// The text without the room's notes that follow it.
    pub fn own_words(&self) -> String {
        self.text.split(NOTE).next().unwrap_or_default().trim_end().into()
    }
}

/// What starts one of the room's notes.
pub(crate) const NOTE: &str = "\n> **room:** ";

/// What stands between the front matter and the first message.
pub fn preface(archive: &str) -> &str {
    let body = split(archive).1;
    let is_message = |event: &Event<'_>| matches!(event, Event::Start(Tag::Heading { level: HeadingLevel::H3, .. }));
    let first = Parser::new(body).into_offset_iter().find(|(event, _)| is_message(event));
    body[..first.map_or(body.len(), |(_, range)| range.start)].trim()
}

/// The messages of an archive. Each starts at a `###` heading.
pub fn sections(archive: &str) -> Vec<Section> {
    let body = split(archive).1.replace("\r\n", "\n");
    let mut headings: Vec<(std::ops::Range<usize>, String)> = Vec::new();
    let mut inside = false;
    for (event, range) in Parser::new(&body).into_offset_iter() {
        match (event, headings.last_mut()) {
            (Event::Start(Tag::Heading { level: HeadingLevel::H3, .. }), _) => {
                headings.push((range, String::new()));
                inside = true;
            }
            (Event::End(TagEnd::Heading(_)), _) => inside = false,
            (Event::Text(words), Some((_, title))) if inside => title.push_str(&words),
            _ => {}
        }
    }
    let ends = headings.iter().skip(1).map(|(range, _)| range.start).chain([body.len()]);
    let section = |((range, title), end): (&(std::ops::Range<usize>, String), usize)| {
        let text = body[range.end..end].trim_start();
        let (stamp, rest) = text.split_once('\n').unwrap_or((text, ""));
        let time = stamp.trim_start_matches(['_', '*']).split(' ').next().and_then(|time| time.parse().ok());
        let speaker = title.split(" (@").next().unwrap_or(title).into();
        let handle = title.split_once(" (@").and_then(|(_, rest)| rest.split(')').next()).map(Handle::of);
        Section { speaker, handle, time, text: if time.is_some() { rest } else { text }.trim_matches('\n').into() }
    };
    headings.iter().zip(ends).map(section).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn front_matter_gives_back_any_value(value in "\\PC{1,20}", bom in "\u{feff}?", end in "\r?\n") {
            let archive = format!("{bom}---{end}room: {}{end}---{end}room: other", crate::archive::scalar(&value));
            prop_assert_eq!(field(&archive, "room"), Some(value));
        }
    }
}
