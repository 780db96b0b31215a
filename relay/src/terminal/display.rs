//! Showing the agent's output in the pane, and keeping a copy of the screen that it draws.

use std::{
    io::Read,
    panic::catch_unwind,
    sync::{Mutex, MutexGuard},
    time::{Duration, Instant},
};

use tracing::warn;

use super::{
    lock::lock,
    recording::Recording,
    screen::{Parser, new_parser},
    tty::{self, Size},
};
use crate::events::EventSender;

/// Turns off what a full-screen program may have left on. The user's shell may be the next to have the terminal.
const RESET_MODES: &str = concat!(
    "\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l", // Reports of the mouse.
    "\x1b[?1004l\x1b[?2004l\x1b[?2031l\x1b[?2048l", // Reports of focus, pastes, colour scheme and size.
    "\x1b[<u\x1b[>4m\x1b[?1l\x1b>",                 // Key protocols, and the cursor keys' and the keypad's modes.
    "\x1b[?2026l\x1b[?7h\x1b7\x1b[r\x1b8",          // Held-back drawing, no wrapping, and a scrolling region.
    "\x1b[?25h\x1b[0 q\x1b[0m",                     // A hidden or shaped cursor, and text attributes.
);
/// An agent may leave the cursor in its input box, above a footer that later lines would be mixed with.
const ERASE_BELOW: &str = "\x1b[J";
const LEAVE_ALTERNATE_SCREEN: &str = "\x1b[?1049l";

pub struct Display {
    parser: Mutex<Parser>,
    recording: Mutex<Option<ActiveRecording>>,
}

struct ActiveRecording {
    recording: Recording,
    last_output: Instant,
}

impl Display {
    pub fn new() -> Self {
        Self { parser: Mutex::new(new_parser(Size::of_terminal())), recording: Mutex::new(None) }
    }

    /// The relay's copy of the screen. The agent's output waits while the guard is held.
    pub fn parser(&self) -> MutexGuard<'_, Parser> {
        lock(&self.parser)
    }

    /// Empties the copy of the screen. The pane keeps what it shows.
    pub fn clear_copy(&self) {
        *self.parser() = new_parser(Size::of_terminal());
    }

    /// Shows the agent's output until its PTY closes. This blocks, so it needs a thread.
    pub fn pass_output(&self, mut output: impl Read, events: &EventSender) {
        let mut buffer = vec![0; 64 * 1024];
        while let Some(bytes) = tty::read_some(&mut output, &mut buffer) {
            self.draw(bytes);
            self.add_to_recording(bytes);
            events.notify_drawn();
        }
    }

    /// Undoes the modes that a program has left on, and prints `message` under its output.
    pub fn reset_and_print(&self, message: &str) {
        let is_alternate = self.parser().screen().alternate_screen();
        let leave = if is_alternate { LEAVE_ALTERNATE_SCREEN } else { "" };
        self.print(&format!("{leave}{RESET_MODES}\n{ERASE_BELOW}{message}"));
    }

    pub fn print(&self, line: &str) {
        self.draw(tty::raw_line(line).as_bytes());
    }

    pub fn start_recording(&self) {
        let recording = Recording::starting_from(self.parser().screen());
        *lock(&self.recording) = Some(ActiveRecording { recording, last_output: Instant::now() });
    }

    pub fn take_recording(&self) -> Recording {
        let active = lock(&self.recording).take();
        active.map(|active| active.recording).unwrap_or_default()
    }

    pub fn recording_still_for(&self, now: Instant) -> Duration {
        match &*lock(&self.recording) {
            Some(active) => now - active.last_output,
            None => Duration::MAX,
        }
    }

    fn draw(&self, bytes: &[u8]) {
        tty::write(bytes);
        // Losing the copy of the screen only holds messages. Losing this thread would hang the pane.
        if catch_unwind(|| self.parser().process(bytes)).is_err() {
            warn!("the screen's parser panicked, so its copy of the screen was emptied");
            self.clear_copy();
        }
    }

    fn add_to_recording(&self, bytes: &[u8]) {
        if let Some(active) = &mut *lock(&self.recording) {
            active.recording.add(bytes);
            active.last_output = Instant::now();
        }
    }
}
