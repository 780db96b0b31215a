//! How text is put on the terminal: its width, and its colours if there are to be any.

use std::io::{self, IsTerminal};

use unicode_width::UnicodeWidthStr;

use crate::config::environment;

pub const BOLD: &str = "1";
pub const DIM: &str = "2";
pub const ITALIC: &str = "3";
pub const STRUCK: &str = "9";
pub const YELLOW: &str = "33";
pub const MATCH: &str = "1;7";
pub const CODE: &str = "36";
/// Magenta, green, blue, cyan and red, from the terminal's own palette. Yellow is for what needs the human.
pub const SPEAKERS: [&str; 5] = ["1;35", "1;32", "1;34", "1;36", "1;31"];

#[derive(Clone, Copy)]
pub struct Style {
    /// `None` for a pipe or a file, which gets each message as it was written.
    pub width: Option<usize>,
    pub colour: bool,
}

impl Style {
    /// Asked afresh for each message, because panes get resized.
    pub fn of_stdout() -> Self {
        let is_terminal = io::stdout().is_terminal();
        let columns = rustix::termios::tcgetwinsize(io::stdout()).map_or(0, |size| usize::from(size.ws_col));
        let wants_colour =
            environment::variable("NO_COLOR").is_none() && environment::variable("TERM").as_deref() != Some("dumb");
        Self {
            width: is_terminal.then_some(if columns == 0 { 80 } else { columns }),
            colour: is_terminal && wants_colour,
        }
    }

    /// `codes` are SGR parameters.
    pub fn paint(self, codes: &str, text: &str) -> String {
        if self.colour && !codes.is_empty() && !text.is_empty() {
            format!("\x1b[{codes}m{text}\x1b[0m")
        } else {
            text.into()
        }
    }
}

/// Rows with their columns lined up.
pub fn table<const N: usize>(rows: &[[String; N]]) -> Vec<String> {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let padded = |(cell, width): (&String, usize)| format!("{cell}{}", " ".repeat(width - cell.width() + 2));
    rows.iter().map(|row| row.iter().zip(widths).map(padded).collect::<String>().trim_end().into()).collect()
}
