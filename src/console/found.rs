//! Search hits and archives, for people.

use agent_room_archives::{
    reading::{self, Section},
    search::Hit,
};
use agent_room_protocol::text;

use super::{
    markdown,
    style::{DIM, MATCH, SPEAKERS, Style},
};

/// How much of a message is shown on either side of a match, and of the match itself.
const BEFORE_BYTES: usize = 60;
const AFTER_BYTES: usize = 120;

/// One line: room, time, speaker, and the match among its neighbours.
pub fn hit(hit: &Hit, style: Style) -> String {
    let (before, found, after) =
        (&hit.text[..hit.found.start], &hit.text[hit.found.clone()], &hit.text[hit.found.end..]);
    let near_before = &before[before.ceil_char_boundary(before.len().saturating_sub(BEFORE_BYTES))..];
    let (near_found, near_after) = (text::head(found, AFTER_BYTES), text::head(after, AFTER_BYTES));
    let dots = |part: &str, whole: &str| if part.len() < whole.len() { "…" } else { "" };
    let flat = |part: &str| text::plain(part).replace(['\n', '\t'], " ");
    format!(
        "{} {}> {}{}{}{}{}{}",
        style.paint(DIM, &format!("{} {}", text::one_line(&hit.room, 100), hit.time.local("%Y-%m-%d %H:%M"))),
        text::one_line(&hit.speaker, 100),
        dots(near_before, before),
        flat(near_before),
        style.paint(MATCH, &flat(near_found)),
        dots(near_found, found),
        flat(near_after),
        dots(near_after, after),
    )
}

/// An archive as the room showed it, with the time above each message that starts a new minute.
pub fn archive(archive: &str, style: Style) -> impl Iterator<Item = String> {
    let (mut speakers, mut minute) = (Vec::new(), String::new());
    let message = move |Section { speaker, time, text, .. }| {
        let speaker = text::one_line(&speaker, 100);
        let place = speakers.iter().position(|known| *known == speaker).unwrap_or(speakers.len());
        speakers.extend((place == speakers.len()).then(|| speaker.clone()));
        let shown = markdown::render(&speaker, SPEAKERS[place % SPEAKERS.len()], &text, style);
        match time
            .map(|time| time.local("%Y-%m-%d %H:%M"))
            .filter(|now| *now != std::mem::replace(&mut minute, now.clone()))
        {
            Some(now) => format!("\n{}\n{shown}", style.paint(DIM, &now)),
            None => shown,
        }
    };
    let preface = text::plain(reading::preface(archive))
        .lines()
        .map(|line| style.paint(DIM, line))
        .collect::<Vec<_>>()
        .join("\n");
    std::iter::once(preface).chain(reading::sections(archive).into_iter().map(message))
}
