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
    let [before, found, after] = hit.excerpt(BEFORE_BYTES, AFTER_BYTES);
    let task = hit.task.map(|task| format!(" #{task}")).unwrap_or_default();
    let place = format!("{} {}{task}", text::one_line(&hit.room, 100), hit.time.local("%Y-%m-%d %H:%M"));
    format!(
        "{} {}> {before}{}{after}",
        style.paint(DIM, &place),
        text::one_line(&hit.speaker, 100),
        style.paint(MATCH, &found)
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
