//! What the agent's terminal shows, and finding its input box there.

use std::sync::LazyLock;

use regex::Regex;

use crate::machine::{Dialog, InputBox};

/// A selected, numbered option, or the key hints under a dialog.
static DIALOG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^ *[❯›>] [0-9]+\. |(?-u:\b)(?:[Ee]nter|[Ee]sc) (?:to )?(?:confirm|cancel|continue|select|back|close)")
        .unwrap()
});

/// How one CLI draws its input box.
pub struct InputBoxStyle {
    /// The first two columns of the box.
    pub marker: &'static str,
    /// Whether it sits under a rule. Without one, the terminal's cursor must show.
    pub ruled: bool,
    /// Whether an empty box always has dim text in it.
    pub placeholder: bool,
}

#[derive(Clone, Copy)]
struct Cell {
    dim: bool,
    inverse: bool,
}

#[derive(Default)]
pub struct Title(pub String);

impl vt100::Callbacks for Title {
    fn set_window_title(&mut self, _: &mut vt100::Screen, title: &[u8]) {
        self.0 = String::from_utf8_lossy(title).into_owned();
    }
}

/// A copy of the screen at one moment.
pub struct Screen {
    pub rows: Vec<String>,
    pub title: String,
    pub takes_pastes: bool,
    cursor: (usize, usize),
    cursor_hidden: bool,
    /// The cells with ink in them on the cursor's row, past the marker.
    inked: Vec<Cell>,
    /// The cursor's row up to the cursor, and whether only a hint or a frame follows.
    split: (String, bool),
}

impl Screen {
    pub fn of(parser: &vt100::Parser<Title>) -> Self {
        let screen = parser.screen();
        let ((row, column), width) = (screen.cursor_position(), screen.size().1.get());
        let cells =
            (2..width).filter_map(|column| screen.cell(row, column)).filter(|cell| !cell.contents().trim().is_empty());
        let drawn = |column| screen.cell(row, column).filter(|cell| !cell.is_wide_continuation());
        let before = (0..column).filter_map(drawn).map(|cell| if cell.has_contents() { cell.contents() } else { " " });
        let is_typed = |cell: &vt100::Cell| !cell.dim() && cell.contents().contains(char::is_alphanumeric);
        Self {
            split: (before.collect(), !(column..width).filter_map(drawn).any(is_typed)),
            rows: screen.rows(0, width).collect(),
            title: parser.callbacks().0.clone(),
            takes_pastes: screen.bracketed_paste(),
            cursor: (row.into(), column.into()),
            cursor_hidden: screen.hide_cursor(),
            inked: cells.map(|cell| Cell { dim: cell.dim(), inverse: cell.inverse() }).collect(),
        }
    }

    /// The box is found from the cursor, so that nothing an old reply quotes can pass for it.
    pub fn input_box(&self, looks: &InputBoxStyle) -> InputBox {
        let (row, column) = self.cursor;
        let is_rule = |row: usize| self.rows.get(row).is_some_and(|text| text.starts_with("──"));
        let is_indented = |row: &usize| self.rows[*row].trim().is_empty() || self.rows[*row].starts_with("  ");
        let Some(top) = (0..=row).rev().find(|row| !is_indented(row)) else { return InputBox::Unknown };
        let framed = if looks.ruled { top > 0 && is_rule(top - 1) } else { !self.cursor_hidden };
        if !framed || !self.takes_pastes {
            return InputBox::Unknown;
        }
        let padded = format!("{} ", self.rows[top]);
        let Some(first_line) = padded.strip_prefix(looks.marker) else {
            // Shell mode is a draft of its own kind: whatever went in would run.
            return if padded.starts_with('!') { InputBox::Draft("!".into()) } else { InputBox::Unknown };
        };
        // A suggestion is dim, but for the cell under a drawn cursor.
        let is_blank = match &self.inked[..] {
            [] => !looks.placeholder,
            [first, rest @ ..] => {
                (first.dim || (first.inverse && !rest.is_empty())) && rest.iter().all(|cell| cell.dim)
            }
        };
        let is_one_line = !self.inked.is_empty() || row + 1 == self.rows.len() || is_rule(row + 1);
        if top == row && column == 2 && is_blank && is_one_line {
            return InputBox::Empty;
        }
        InputBox::Draft(self.rows[top + 1..=row].iter().fold(first_line.trim().into(), |text, row| text + row.trim()))
    }

    /// The cursor's row up to the cursor, and whether nothing typed follows. A hidden cursor says nothing.
    pub fn before_cursor(&self) -> Option<(String, bool)> {
        (!self.cursor_hidden).then(|| self.split.clone())
    }

    /// A question or menu, on a screen that has no input box.
    pub fn dialog(&self) -> Option<Dialog> {
        self.rows.iter().any(|row| DIALOG.is_match(row)).then(|| Dialog { permission: None, summary: self.question() })
    }

    /// The last question on the screen, as far as it can be told.
    pub fn question(&self) -> String {
        let paragraphs = self.rows.split(|row| !row.contains(char::is_alphanumeric));
        let asked = |rows: &[String]| {
            let text = rows.iter().map(|row| row.trim()).collect::<Vec<_>>().join(" ");
            text.find('?')
                .filter(|end| text[..*end].ends_with(char::is_alphanumeric))
                .map(|end| text[..=end].to_owned())
        };
        paragraphs.rev().find_map(asked).unwrap_or_else(|| "a question or menu is open".into())
    }

    #[cfg(test)]
    pub fn drawn(output: &str) -> Self {
        let size = |n| std::num::NonZeroU16::new(n).unwrap();
        let mut parser = vt100::Parser::new_with_callbacks(size(16), size(60), 0, Title::default());
        parser.process(format!("\x1b[?2004h{}", output.replace('\n', "\r\n")).as_bytes());
        Self::of(&parser)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Draws a ruled box under `above`. `^` marks where the cursor ends up.
    fn read(above: &str, inside: &str) -> InputBox {
        let looks = InputBoxStyle { marker: "> ", ruled: true, placeholder: false };
        Screen::drawn(&format!("{above}\n────\n{}\n────\x1b8", inside.replace('^', "\x1b7"))).input_box(&looks)
    }

    #[test]
    fn suggestions_and_quoted_dialogs_leave_the_box_empty() {
        assert_eq!(read("", "> ^"), InputBox::Empty);
        assert_eq!(read("", "> ^\x1b[7mT\x1b[0;2mry this\x1b[0m"), InputBox::Empty);
        assert_eq!(read("Do you want to proceed?\n> 1. Yes\nEsc to cancel", "> ^"), InputBox::Empty);
    }

    #[test]
    fn every_kind_of_draft_is_seen() {
        for draft in ["> half^", "> ^half", "> ^\x1b[7mx\x1b[0m", ">  ^", "> ^\n  second", "> first\n  ^", "! ^"] {
            assert!(matches!(read("", draft), InputBox::Draft(_)), "{draft:?}");
        }
    }

    #[test]
    fn anything_else_is_unknown() {
        assert_eq!(read("", "$ ^"), InputBox::Unknown);
        assert_eq!(read("", "Proceed?\n ^> 1. Yes"), InputBox::Unknown);
        assert_eq!(read("\x1b[?2004l", "> ^"), InputBox::Unknown);
    }
}
