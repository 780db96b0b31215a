//! What a program has printed since some moment, read back as text.

use agent_room_protocol::text;

use super::tty::Size;

/// A long recording keeps this much of its start, and at least this much of its end.
const KEPT_BYTES: usize = 256 * 1024;
/// A recording loses its middle when it grows past this size.
const MAX_BYTES: usize = 4 * KEPT_BYTES;
const SCROLLBACK_ROWS: usize = 2000;

#[derive(Default)]
pub struct Recording {
    /// The bytes that would draw the screen as it was when the recording started.
    first_screen: Vec<u8>,
    bytes: Vec<u8>,
}

impl Recording {
    pub(super) fn starting_from(screen: &vt100::Screen) -> Self {
        Self { first_screen: screen.contents_formatted().into(), bytes: Vec::new() }
    }

    pub(super) fn add(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        if self.bytes.len() > MAX_BYTES {
            self.bytes.drain(KEPT_BYTES..self.bytes.len() - KEPT_BYTES);
        }
    }

    /// The output of a program that prints lines, without its escape sequences.
    pub fn lines(&self) -> String {
        let output = String::from_utf8_lossy(&self.bytes);
        let lines: Vec<String> = output.split('\n').map(final_text_of_line).collect();
        lines.join("\n")
    }

    /// The output of a program that draws: the new lines above the cursor, including those that have scrolled away.
    pub fn screens(&self) -> Vec<String> {
        self.replay(Size::of_terminal())
    }

    fn replay(&self, size: Size) -> Vec<String> {
        let mut parser = vt100::Parser::new(size.rows, size.columns, SCROLLBACK_ROWS);
        parser.process(&self.first_screen);
        let old_lines = lines_above_cursor(parser.screen_mut());
        parser.process(&self.bytes);
        let mut lines = lines_above_cursor(parser.screen_mut());
        let unchanged = lines.iter().zip(&old_lines).take_while(|(new, old)| new == old).count();
        lines.split_off(unchanged)
    }
}

/// A progress bar rewrites its line after each carriage return, so only the last version is kept.
fn final_text_of_line(line: &str) -> String {
    let last_version = line.trim_end_matches('\r').rsplit('\r').next().unwrap_or(line);
    text::plain(last_version).into_owned()
}

fn lines_above_cursor(screen: &mut vt100::Screen) -> Vec<String> {
    let (cursor_row, _) = screen.cursor_position();
    let mut text = String::new();
    // vt100 shows a row that has scrolled away only while the view is scrolled back to it.
    screen.set_scrollback(usize::MAX);
    for offset in (1..=screen.scrollback()).rev() {
        screen.set_scrollback(offset);
        append_row(&mut text, screen, 0);
    }
    screen.set_scrollback(0);
    for row in 0..cursor_row {
        append_row(&mut text, screen, row);
    }
    text.lines().map(|line| line.trim_end().into()).collect()
}

/// A row that wraps gets no line break, so that it joins the next row.
fn append_row(text: &mut String, screen: &vt100::Screen, row: u16) {
    let (_, columns) = screen.size();
    text.push_str(&screen.contents_between(row, 0, row, columns.get()));
    if !screen.row_wrapped(row) {
        text.push('\n');
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_that_wrap_scroll_or_are_redrawn_read_as_they_were_meant() {
        let mut recording = Recording { first_screen: b"old\r\n> ".into(), ..Recording::default() };
        recording.add(b"hi\r\n10%\r\x1b[K\x1b[1mdone\x1b[0m\r\na long line that wraps\r\nlast\r\n> ");
        assert_eq!(recording.replay(Size::new(3, 10)), ["> hi", "done", "a long line that wraps", "last"]);
        assert_eq!(recording.lines(), "hi\ndone\na long line that wraps\nlast\n> ");
    }
}
