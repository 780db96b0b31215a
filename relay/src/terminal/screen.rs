//! A copy of the agent's screen, and finding the input box or a dialog in it.

use std::sync::LazyLock;

use regex::Regex;

use super::tty::Size;
use crate::machine::{Dialog, InputBox};

/// How many columns the marker of an input box takes. The box's later rows are indented by as much.
const MARKER_COLUMNS: u16 = 2;

/// Matches a row of a dialog.
static DIALOG_ROW: LazyLock<Regex> = LazyLock::new(|| {
    let selected_option = r"^ *[❯›>] [0-9]+\. ";
    let key_hint = r"(?-u:\b)(?:[Ee]nter|[Ee]sc) (?:to )?(?:confirm|cancel|continue|select|back|close)";
    Regex::new(&format!("{selected_option}|{key_hint}")).unwrap()
});

/// Turns a program's output into its screen and its window title.
pub type Parser = vt100::Parser<Title>;

pub fn new_parser(size: Size) -> Parser {
    vt100::Parser::new_with_callbacks(size.rows, size.columns, 0, Title::default())
}

#[derive(Default)]
pub struct Title(String);

impl vt100::Callbacks for Title {
    fn set_window_title(&mut self, _: &mut vt100::Screen, title: &[u8]) {
        self.0 = String::from_utf8_lossy(title).into_owned();
    }
}

/// How one CLI draws its input box.
pub struct InputBoxStyle {
    /// The first two columns of the box.
    pub marker: &'static str,
    /// Whether the box has a horizontal rule above it. A box with no rule counts only while the cursor is visible.
    pub ruled: bool,
    /// Whether an empty box always has dim text in it.
    pub placeholder: bool,
}

/// A copy of the screen at one moment.
pub struct Screen {
    pub rows: Vec<String>,
    pub title: String,
    /// Whether the program has turned bracketed paste on.
    pub takes_pastes: bool,
    cursor: Cursor,
}

/// The cursor, and what is on its row.
struct Cursor {
    row: usize,
    column: u16,
    is_hidden: bool,
    /// The row's text up to the cursor.
    text_before: String,
    /// Whether typed text follows the cursor. A dim hint or a frame does not count.
    has_text_after: bool,
    /// The styles of the row's cells that are not blank, leaving out the marker's columns.
    filled_cells: Vec<CellStyle>,
}

struct CellStyle {
    dim: bool,
    inverse: bool,
}

impl Cursor {
    fn of(screen: &vt100::Screen) -> Self {
        let (row, cursor_column) = screen.cursor_position();
        let (_, columns) = screen.size();
        let mut text_before = String::new();
        let mut has_text_after = false;
        let mut filled_cells = Vec::new();
        for column in 0..columns.get() {
            let Some(cell) = screen.cell(row, column) else { continue };
            if column >= MARKER_COLUMNS && !cell.contents().trim().is_empty() {
                filled_cells.push(CellStyle { dim: cell.dim(), inverse: cell.inverse() });
            }
            if cell.is_wide_continuation() {
                continue;
            }
            if column < cursor_column {
                text_before += if cell.has_contents() { cell.contents() } else { " " };
            } else if !cell.dim() && cell.contents().contains(char::is_alphanumeric) {
                has_text_after = true;
            }
        }
        let is_hidden = screen.hide_cursor();
        Self { row: row.into(), column: cursor_column, is_hidden, text_before, has_text_after, filled_cells }
    }
}

impl Screen {
    pub fn of(parser: &Parser) -> Self {
        let screen = parser.screen();
        let (_, columns) = screen.size();
        Self {
            rows: screen.rows(0, columns.get()).collect(),
            title: parser.callbacks().0.clone(),
            takes_pastes: screen.bracketed_paste(),
            cursor: Cursor::of(screen),
        }
    }

    /// The box is found from the cursor, so that nothing that an old reply quotes can be taken for it.
    pub fn input_box(&self, style: &InputBoxStyle) -> InputBox {
        let Some(top) = self.top_of_input_box(style) else { return InputBox::Unknown };
        // The space that ends the marker may be missing from a row that has nothing after it.
        let top_row = format!("{} ", self.rows[top]);
        let Some(first_line) = top_row.strip_prefix(style.marker) else {
            // Shell mode counts as a draft, because whatever was pasted there would run.
            return if top_row.starts_with('!') { InputBox::Draft("!".into()) } else { InputBox::Unknown };
        };
        if top == self.cursor.row && self.is_cursor_in_empty_box(style) {
            return InputBox::Empty;
        }
        let mut draft = first_line.trim().to_owned();
        for row in &self.rows[top + 1..=self.cursor.row] {
            draft += row.trim();
        }
        InputBox::Draft(draft)
    }

    /// The cursor's row up to the cursor, and whether no typed text follows. A hidden cursor gives `None`.
    pub fn before_cursor(&self) -> Option<(String, bool)> {
        if self.cursor.is_hidden {
            return None;
        }
        Some((self.cursor.text_before.clone(), !self.cursor.has_text_after))
    }

    /// The open question or menu. A reply can quote one, so use this only on a screen that has no input box.
    pub fn dialog(&self) -> Option<Dialog> {
        let is_open = self.rows.iter().any(|row| DIALOG_ROW.is_match(row));
        is_open.then(|| Dialog::Question(self.question()))
    }

    /// The last question on the screen, or a general description if none is found.
    pub fn question(&self) -> String {
        let paragraphs = self.rows.split(|row| !row.contains(char::is_alphanumeric));
        paragraphs.rev().find_map(question_in).unwrap_or_else(|| "a question or menu is open".into())
    }

    /// The nearest row, at or above the cursor, that is not indented, if the screen looks as it does with a box open.
    fn top_of_input_box(&self, style: &InputBoxStyle) -> Option<usize> {
        let top = (0..=self.cursor.row).rev().find(|row| !is_blank_or_indented(&self.rows[*row]))?;
        let is_framed = if style.ruled { top > 0 && self.is_rule(top - 1) } else { !self.cursor.is_hidden };
        if is_framed && self.takes_pastes { Some(top) } else { None }
    }

    fn is_cursor_in_empty_box(&self, style: &InputBoxStyle) -> bool {
        if self.cursor.column != MARKER_COLUMNS {
            return false;
        }
        let Some((first, rest)) = self.cursor.filled_cells.split_first() else {
            // A blank row could be the first line of a longer draft, so the box must end under it.
            let next_row = self.cursor.row + 1;
            return !style.placeholder && (next_row == self.rows.len() || self.is_rule(next_row));
        };
        // A placeholder or a suggestion is dim, except for the cell under a cursor that the CLI draws itself.
        let starts_like_hint = first.dim || (first.inverse && !rest.is_empty());
        starts_like_hint && rest.iter().all(|cell| cell.dim)
    }

    fn is_rule(&self, row: usize) -> bool {
        self.rows.get(row).is_some_and(|text| text.starts_with("──"))
    }

    /// The screen of a program that has turned bracketed paste on and printed `output`.
    #[cfg(test)]
    pub fn drawn(output: &str) -> Self {
        let mut parser = new_parser(Size::new(16, 60));
        parser.process(format!("\x1b[?2004h{}", output.replace('\n', "\r\n")).as_bytes());
        Self::of(&parser)
    }
}

fn is_blank_or_indented(row: &str) -> bool {
    row.trim().is_empty() || row.starts_with("  ")
}

/// The paragraph up to its first question mark, if that mark ends a word.
fn question_in(paragraph: &[String]) -> Option<String> {
    let rows: Vec<&str> = paragraph.iter().map(|row| row.trim()).collect();
    let text = rows.join(" ");
    let (question, _) = text.split_once('?')?;
    question.ends_with(char::is_alphanumeric).then(|| format!("{question}?"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Draws a ruled box under `above`. `^` marks where the cursor ends up.
    fn read(above: &str, inside: &str) -> InputBox {
        let style = InputBoxStyle { marker: "> ", ruled: true, placeholder: false };
        Screen::drawn(&format!("{above}\n────\n{}\n────\x1b8", inside.replace('^', "\x1b7"))).input_box(&style)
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
