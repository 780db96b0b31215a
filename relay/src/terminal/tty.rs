//! The terminal that this process itself runs in: a tmux pane, or the one in which the user has started it.

use std::{
    io::{self, Read},
    num::NonZeroU16,
};

use anyhow::{Context, Result};
use rustix::termios::{self, OptionalActions, Termios};

/// Keeps the terminal in raw mode until it is dropped.
pub struct RawMode {
    saved: Termios,
}

impl RawMode {
    pub fn enter() -> Result<Self> {
        let saved = termios::tcgetattr(io::stdin()).context("an agent needs a terminal")?;
        let mode = Self { saved };
        mode.apply()?;
        Ok(mode)
    }

    pub fn apply(&self) -> io::Result<()> {
        let mut raw = self.saved.clone();
        raw.make_raw();
        Ok(termios::tcsetattr(io::stdin(), OptionalActions::Now, &raw)?)
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        // A terminal that has gone needs no restoring.
        let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.saved);
    }
}

#[derive(Clone, Copy)]
pub struct Size {
    pub rows: NonZeroU16,
    pub columns: NonZeroU16,
}

impl Size {
    /// A size under two rows or two columns is rounded up.
    pub fn new(rows: u16, columns: u16) -> Self {
        Self { rows: at_least_two(rows), columns: at_least_two(columns) }
    }

    pub fn of_terminal() -> Self {
        match termios::tcgetwinsize(io::stdout()) {
            // A terminal that does not know its size gives zeros.
            Ok(size) if size.ws_row > 0 && size.ws_col > 0 => Self::new(size.ws_row, size.ws_col),
            _ => Self::new(24, 80),
        }
    }
}

fn at_least_two(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count.max(2)).unwrap_or(NonZeroU16::MAX)
}

/// Prints a line of the relay's own in the pane.
pub fn print_line(text: &str) {
    write(raw_line(text).as_bytes());
}

/// Ends the text with a line break. In raw mode, each line break needs a carriage return too.
pub fn raw_line(text: &str) -> String {
    format!("{text}\n").replace('\n', "\r\n")
}

/// Writes to the pane in one piece. `Stdout` would split each write at its last line feed.
pub fn write(mut bytes: &[u8]) {
    while !bytes.is_empty() {
        match rustix::io::retry_on_intr(|| rustix::io::write(io::stdout(), bytes)) {
            Ok(count) => bytes = &bytes[count..],
            // The pane has gone, and the thread that reads the keys will report that.
            Err(_) => return,
        }
    }
}

/// Reads the next bytes from a terminal, or returns `None` at its end. A PTY signals its end with an error.
pub fn read_some<'a>(source: &mut impl Read, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    loop {
        match source.read(buffer) {
            Ok(count @ 1..) => return Some(&buffer[..count]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            _ => return None,
        }
    }
}
