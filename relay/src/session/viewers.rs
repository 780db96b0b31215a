//! Keeping those who watch the agent up to date: the pane's border, and the terminal in the web UI.

use agent_room_protocol::link::ScreenContents;
use tokio::sync::watch;

use crate::terminal::Terminal;

pub struct Viewers {
    on_status_line: Box<dyn FnMut(&str)>,
    last_status_line: String,
    /// Whether the web UI is showing the agent's terminal.
    is_watched: bool,
    screens: watch::Sender<ScreenContents>,
}

impl Viewers {
    pub fn new(on_status_line: Box<dyn FnMut(&str)>, screens: watch::Sender<ScreenContents>) -> Self {
        Self { on_status_line, last_status_line: String::new(), is_watched: false, screens }
    }

    pub fn set_watched(&mut self, is_watched: bool) {
        self.is_watched = is_watched;
        // Forgetting the last screen makes the next one count as changed. The closure's `false` keeps the blank
        // screen from being sent.
        self.screens.send_if_modified(|last| {
            *last = ScreenContents::default();
            false
        });
    }

    pub fn show_status_line(&mut self, line: String) {
        if line != self.last_status_line {
            (self.on_status_line)(&line);
            self.last_status_line = line;
        }
    }

    pub fn show_screen(&self, terminal: &Terminal) {
        if !self.is_watched {
            return;
        }
        let screen = terminal.contents();
        let has_changed = *self.screens.borrow() != screen;
        if has_changed {
            self.screens.send_replace(screen);
        }
    }
}
