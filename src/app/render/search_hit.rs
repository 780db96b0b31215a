//! Drawing a search hit in the terminal.

use agent_room_archives::search::Hit;
use agent_room_protocol::text;

use super::style::{DIM, MATCH, Style};

/// How much of a message is shown before a match.
const BEFORE_BYTES: usize = 60;
/// How much of a message is shown after a match, and how much of the match itself.
const AFTER_BYTES: usize = 120;

/// One line with the room, the time, the speaker, and the match with the text around it.
pub fn hit(hit: &Hit, style: Style) -> String {
    let [before, found, after] = hit.excerpt(BEFORE_BYTES, AFTER_BYTES);
    let task = hit.task.map(|task| format!(" #{task}")).unwrap_or_default();
    let origin = format!("{} {}{task}", text::one_line(&hit.room, 100), hit.time.local("%Y-%m-%d %H:%M"));
    let speaker = text::one_line(&hit.speaker, 100);
    format!("{} {speaker}> {before}{}{after}", style.paint(DIM, &origin), style.paint(MATCH, &found))
}
