//! How text is put on the terminal: its width, and its colours if there are to be any.

use std::io::{self, IsTerminal};

use crate::config::environment;

// These are SGR parameters, which the rest of the code calls "codes". Several are joined with `;`.
pub const PLAIN: &str = "";
pub const BOLD: &str = "1";
pub const DIM: &str = "2";
pub const ITALIC: &str = "3";
pub const STRUCK: &str = "9";
pub const REMOVED: &str = "31";
pub const ADDED: &str = "32";
pub const YELLOW: &str = "33";
pub const MATCH: &str = "1;7";
pub const CODE: &str = "36";
/// Magenta, green, blue, cyan and red, from the terminal's own palette. Yellow is kept for what needs the human.
const SPEAKERS: [&str; 5] = ["1;35", "1;32", "1;34", "1;36", "1;31"];

/// The width that is assumed of a terminal that does not report one.
const DEFAULT_WIDTH: usize = 80;

/// The colour of the speaker with that index. The colours repeat when they run out.
pub fn speaker_colour(index: usize) -> &'static str {
    SPEAKERS[index % SPEAKERS.len()]
}

#[derive(Clone, Copy)]
pub struct Style {
    /// `None` for a pipe or a file, which gets each message as it was written.
    pub width: Option<usize>,
    pub colour: bool,
}

impl Style {
    /// Call this again for each message, because panes get resized.
    pub fn of_stdout() -> Self {
        if !io::stdout().is_terminal() {
            return Self { width: None, colour: false };
        }
        let width = match rustix::termios::tcgetwinsize(io::stdout()) {
            Ok(size) if size.ws_col > 0 => usize::from(size.ws_col),
            _ => DEFAULT_WIDTH,
        };
        let is_dumb = environment::variable("TERM").as_deref() == Some("dumb");
        Self { width: Some(width), colour: environment::variable("NO_COLOR").is_none() && !is_dumb }
    }

    /// `text` with the SGR `codes` applied, if this style has colour.
    pub fn paint(self, codes: &str, text: &str) -> String {
        if self.colour && !codes.is_empty() && !text.is_empty() {
            format!("\x1b[{codes}m{text}\x1b[0m")
        } else {
            text.into()
        }
    }
}
