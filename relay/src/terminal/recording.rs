//! What a program has printed since some moment, read back as text.

use std::num::NonZeroU16;

use agent_room_protocol::text;

/// Of a long recording, this much of the start is kept, and at least this much of the end.
const KEPT_BYTES: usize = 256 * 1024;
const SCROLLBACK_ROWS: usize = 2000;

#[derive(Default)]
pub struct Recording {
    /// The screen at the start, as the bytes that would draw it.
    backdrop: Vec<u8>,
    bytes: Vec<u8>,
}

impl Recording {
    pub(super) fn over(screen: &vt100::Screen) -> Self {
        Self { backdrop: screen.contents_formatted().into(), bytes: Vec::new() }
    }

    pub(super) fn add(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        if self.bytes.len() > 4 * KEPT_BYTES {
            self.bytes.drain(KEPT_BYTES..self.bytes.len() - KEPT_BYTES);
        }
    }

    /// For a program that prints lines. A progress bar leaves only its last state.
    pub fn lines(&self) -> String {
        let last_state =
            |line: &str| text::plain(line.trim_end_matches('\r').rsplit('\r').next().unwrap_or(line)).into();
        String::from_utf8_lossy(&self.bytes).split('\n').map(last_state).collect::<Vec<String>>().join("\n")
    }

    /// For a program that draws: the lines that are new above the cursor's, with those that have scrolled away.
    pub fn screens(&self) -> Vec<String> {
        self.replay(super::size())
    }

    fn replay(&self, (rows, columns): (NonZeroU16, NonZeroU16)) -> Vec<String> {
        let mut parser = vt100::Parser::new(rows, columns, SCROLLBACK_ROWS);
        parser.process(&self.backdrop);
        let old = lines_above_cursor(parser.screen_mut());
        parser.process(&self.bytes);
        let mut lines = lines_above_cursor(parser.screen_mut());
        lines.split_off(lines.iter().zip(&old).take_while(|(new, old)| new == old).count())
    }
}

fn lines_above_cursor(screen: &mut vt100::Screen) -> Vec<String> {
    let (columns, cursor) = (screen.size().1.get(), screen.cursor_position().0);
    screen.set_scrollback(usize::MAX);
    let scrolled = (1..=screen.scrollback()).rev().map(|offset| (offset, 0));
    let mut text = String::new();
    for (offset, row) in scrolled.chain((0..cursor).map(|row| (0, row))) {
        screen.set_scrollback(offset);
        text += &screen.contents_between(row, 0, row, columns);
        text += if screen.row_wrapped(row) { "" } else { "\n" };
    }
    screen.set_scrollback(0);
    text.lines().map(|line| line.trim_end().into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_that_wrap_scroll_or_are_redrawn_read_as_they_were_meant() {
        let mut recording = Recording { backdrop: b"old\r\n> ".into(), ..Recording::default() };
        recording.add(b"hi\r\n10%\r\x1b[K\x1b[1mdone\x1b[0m\r\na long line that wraps\r\nlast\r\n> ");
        let size = |n| NonZeroU16::new(n).unwrap();
        assert_eq!(recording.replay((size(3), size(10))), ["> hi", "done", "a long line that wraps", "last"]);
        assert_eq!(recording.lines(), "hi\ndone\na long line that wraps\nlast\n> ");
    }
}
