//! Codex's approval dialog.
//!
//! Codex hides the dialog while a hook runs. So our hook only reports the request, and the room's answer is a key
//! press. That key must never reach any other request.

use serde_json::Value;

use crate::{
    drivers::{driver::ESCAPE, json::text_at, permission},
    machine::{Dialog, Keys},
    terminal::Screen,
};

/// The first option, without its white space, of a dialog in which `APPROVE_KEY` approves once.
const APPROVE_OPTION: &str = "1.Yes,proceed(y)";
const APPROVE_KEY: &[u8] = b"y";

#[derive(Default)]
pub struct Approvals {
    /// How many requests there have been, which gives the next one its number.
    requests_made: u64,
    /// The requests whose dialog has not come and gone yet, oldest first.
    pending: Vec<Request>,
    /// How many keys the human had typed when the dialog opened. This is `None` while no dialog is open.
    keys_when_opened: Option<u64>,
}

struct Request {
    number: u64,
    summary: String,
    /// The command, without its white space.
    command: String,
}

impl Approvals {
    /// Takes the event of a PermissionRequest hook.
    pub fn add_request(&mut self, event: &Value) {
        self.requests_made += 1;
        let description = permission::describe_tool(text_at(event, "/tool_name"), &event["tool_input"]);
        self.pending.push(Request {
            number: self.requests_made,
            summary: permission::summary_with_pane(&description),
            command: without_white_space(text_at(event, "/tool_input/command")),
        });
    }

    pub fn clear(&mut self) {
        self.pending.clear();
        self.keys_when_opened = None;
    }

    /// A request whose dialog has not opened yet stays pending, because the hook comes before the dialog.
    pub fn on_no_dialog(&mut self) {
        if self.keys_when_opened.is_some() {
            self.clear();
        }
    }

    /// Describes the open dialog. The room can answer it only if we know which request it shows.
    pub fn on_dialog(&mut self, screen: &Screen, keys: Keys) -> Dialog {
        self.keys_when_opened.get_or_insert(keys.typed);
        match self.request_on_screen(screen, keys) {
            Some(request) => Dialog { permission: Some(request.number), summary: request.summary.clone() },
            None => Dialog { permission: None, summary: screen.question() },
        }
    }

    /// Presses the key for that answer if the dialog shows that request. Returns whether the key was pressed.
    pub fn answer(
        &mut self,
        number: u64,
        allow: bool,
        screen: &Screen,
        keys: Keys,
        press: &dyn Fn(&[u8]) -> bool,
    ) -> bool {
        let is_on_screen = self.request_on_screen(screen, keys).is_some_and(|request| request.number == number);
        // A recent key of the human's may have answered the dialog already, before the screen shows it.
        if !is_on_screen || keys.recent {
            return false;
        }
        let is_pressed = press(if allow { APPROVE_KEY } else { ESCAPE });
        if is_pressed {
            self.pending.retain(|request| request.number != number);
        }
        is_pressed
    }

    fn request_on_screen(&self, screen: &Screen, keys: Keys) -> Option<&Request> {
        let first_option = screen.rows.iter().rposition(|row| is_first_option(row))?;
        let (above, options) = screen.rows.split_at(first_option);
        if !without_white_space(&options.concat()).contains(APPROVE_OPTION) {
            return None;
        }

        // A request is known by its command, which the dialog shows after a `$`, just above the options.
        let text_above = without_white_space(&above.concat());
        for request in &self.pending {
            if !request.command.is_empty() && text_above.ends_with(&format!("${}", request.command)) {
                return Some(request);
            }
        }

        // In a pane that is too small to show the command, the request is known only if there is no other, and the
        // human has not touched the dialog.
        let is_untouched = self.keys_when_opened == Some(keys.typed);
        if self.pending.len() == 1 && is_untouched && !shows_a_whole_command(above) {
            return self.pending.first();
        }
        None
    }
}

fn is_first_option(row: &str) -> bool {
    without_white_space(row).trim_start_matches('›').starts_with("1.Yes")
}

/// Whether the dialog's own `$` line is among the rows above its options, with nothing folded away after that line.
fn shows_a_whole_command(rows: &[String]) -> bool {
    for row in rows.iter().rev().map(|row| row.trim()) {
        if row.starts_with("$ ") {
            return true;
        }
        // The first marks folded lines, and the second is the top of the dialog.
        if row.starts_with("[…") || row.starts_with("Would you like") {
            return false;
        }
    }
    false
}

/// Wrapping moves white space about, so comparisons leave it out.
fn without_white_space(text: &str) -> String {
    text.split_whitespace().collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Whether an answer to the first of `commands` is pressed on a dialog that shows `shown`.
    fn presses(commands: &[&str], shown: &str, keys_since_opened: u64) -> bool {
        let screen =
            Screen::drawn(&format!("  Would you like to run this?\n{shown}\n\n› 1. Yes, proceed (y)\n  2. No (esc)"));
        let mut approvals = Approvals::default();
        for command in commands {
            approvals.add_request(&json!({"tool_name": "Bash", "tool_input": {"command": command}}));
        }
        approvals.on_dialog(&screen, Keys::default());
        approvals.answer(1, true, &screen, Keys { typed: keys_since_opened, recent: false }, &|_| true)
    }

    #[test]
    fn a_key_goes_only_to_the_request_that_it_is_for() {
        assert!(presses(&["cargo test --all"], "  $ cargo test\n  --all", 3));
        assert!(presses(&["cargo test"], "  [… 9 lines] ^a view all", 0));
        assert!(!presses(&["cargo test"], "  $ cargo test; rm x", 0));
        assert!(!presses(&["cargo test", "rm x"], "  $ rm x", 0));
        assert!(!presses(&["cargo test", "rm x"], "  [… 9 lines] ^a view all", 0));
        assert!(!presses(&["cargo test"], "  [… 9 lines] ^a view all", 1));
    }
}
