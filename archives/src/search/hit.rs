//! What a search finds.

use std::{io, ops::Range, path::PathBuf};

use agent_room_protocol::{Message, TaskNumber, Time, text};

/// Takes each hit of a search. An error ends the search.
pub(super) type OnHit<'a> = dyn FnMut(Hit) -> io::Result<()> + 'a;

pub struct Hit {
    pub room: String,
    pub time: Time,
    pub speaker: String,
    /// The whole text that was said.
    pub text: String,
    /// The first match in that text.
    pub found: Range<usize>,
    /// The transcript or the archive.
    pub path: PathBuf,
    /// There is no message for what was said on a task, nor for a hit in an archive, which keeps no records.
    pub message: Option<Message>,
    /// The task that the text was said on, or by a run of.
    pub task: Option<TaskNumber>,
}

impl Hit {
    /// What comes before the match, the match and what follows, each on one line and within so many bytes.
    pub fn excerpt(&self, before_bytes: usize, after_bytes: usize) -> [String; 3] {
        [
            end_of(&self.text[..self.found.start], before_bytes),
            start_of(&self.text[self.found.clone()], after_bytes),
            start_of(&self.text[self.found.end..], after_bytes),
        ]
    }
}

fn start_of(part: &str, max_bytes: usize) -> String {
    let ellipsis = if part.len() > max_bytes { "…" } else { "" };
    format!("{}{ellipsis}", on_one_line(text::head(part, max_bytes)))
}

fn end_of(part: &str, max_bytes: usize) -> String {
    let start = part.ceil_char_boundary(part.len().saturating_sub(max_bytes));
    let ellipsis = if start > 0 { "…" } else { "" };
    format!("{ellipsis}{}", on_one_line(&part[start..]))
}

fn on_one_line(part: &str) -> String {
    text::plain(part).replace(['\n', '\t'], " ")
}
