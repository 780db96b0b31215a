//! Codex's approval dialog. Codex hides it while a hook runs, so our hook only reports the request, and the room's
//! answer is a key press. That key must never reach any other request.

use serde_json::Value;

use crate::{
    drivers::{driver::ESCAPE, json::text_at, permission},
    machine::{Dialog, Keys},
    terminal::Screen,
};

/// The first option of a dialog that `y` approves once.
const YES: &str = "1.Yes,proceed(y)";

#[derive(Default)]
pub struct Approvals {
    count: u64,
    /// Requests whose dialog has not come and gone yet, oldest first.
    pending: Vec<Pending>,
    /// The human's key count when the dialog came up.
    shown: Option<u64>,
}

struct Pending {
    number: u64,
    summary: String,
    command: String,
}

impl Approvals {
    pub fn ask(&mut self, event: &Value) {
        self.count += 1;
        let command = squeezed(text_at(event, "/tool_input/command"));
        let summary = permission::summary_with_pane(&permission::describe_tool(
            text_at(event, "/tool_name"),
            &event["tool_input"],
        ));
        self.pending.push(Pending { number: self.count, summary, command });
    }

    pub fn clear(&mut self) {
        (self.pending, self.shown) = (Vec::new(), None);
    }

    /// The request on screen, given whether Codex says that it needs the human.
    pub fn watch(&mut self, asking: bool, screen: &Screen, keys: Keys) -> Option<Dialog> {
        if !asking {
            if self.shown.is_some() {
                self.clear();
            }
            return None;
        }
        self.shown.get_or_insert(keys.typed);
        let request = self.on_screen(screen, keys);
        Some(Dialog {
            permission: request.map(|request| request.number),
            summary: request.map_or_else(|| screen.question(), |request| request.summary.clone()),
        })
    }

    pub fn answer(
        &mut self,
        number: u64,
        allow: bool,
        screen: &Screen,
        keys: Keys,
        press: &dyn Fn(&[u8]) -> bool,
    ) -> bool {
        let is_that_one = self.on_screen(screen, keys).is_some_and(|request| request.number == number);
        let pressed = is_that_one && !keys.recent && press(if allow { b"y" } else { ESCAPE });
        self.pending.retain(|request| !pressed || request.number != number);
        pressed
    }

    /// A request is known by its command. In a pane too small to show that, it is known only if it is the one
    /// request and the human has not touched the dialog.
    fn on_screen(&self, screen: &Screen, keys: Keys) -> Option<&Pending> {
        let options = screen.rows.iter().rposition(|row| squeezed(row).trim_start_matches('›').starts_with("1.Yes"))?;
        if !squeezed(&screen.rows[options..].concat()).contains(YES) {
            return None;
        }
        let above = squeezed(&screen.rows[..options].concat());
        let shows =
            |request: &&Pending| !request.command.is_empty() && above.ends_with(&format!("${}", request.command));
        self.pending.iter().find(shows).or(match &self.pending[..] {
            [only] if self.shown == Some(keys.typed) && !shows_a_whole_command(&screen.rows[..options]) => Some(only),
            _ => None,
        })
    }
}

/// Whether the dialog's own `$` line is on screen, with nothing folded away after it.
fn shows_a_whole_command(rows: &[String]) -> bool {
    let last = rows
        .iter()
        .rev()
        .map(|row| row.trim())
        .find(|row| row.starts_with("$ ") || row.starts_with("[…") || row.starts_with("Would you like"));
    last.is_some_and(|row| row.starts_with("$ "))
}

/// Wrapping moves white space about, so it is left out of comparisons.
fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Whether an answer to the first of `commands` is pressed on a dialog that shows `shown`.
    fn presses(commands: &[&str], shown: &str, typed_since: u64) -> bool {
        let screen =
            Screen::drawn(&format!("  Would you like to run this?\n{shown}\n\n› 1. Yes, proceed (y)\n  2. No (esc)"));
        let mut approvals = Approvals::default();
        commands
            .iter()
            .for_each(|command| approvals.ask(&json!({"tool_name": "Bash", "tool_input": {"command": command}})));
        approvals.watch(true, &screen, Keys::default());
        approvals.answer(1, true, &screen, Keys { typed: typed_since, recent: false }, &|_| true)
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
