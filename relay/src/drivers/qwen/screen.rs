//! What Qwen Code's screen shows. Its events do not say when a turn is over, or why one has ended with no answer.

use std::sync::LazyLock;

use agent_room_protocol::Reason;
use regex::Regex;

use crate::{
    machine::{InputBox, Keys, Outcome},
    terminal::{InputBoxStyle, Screen},
};

/// The second is for the mode `yolo`.
const MARKERS: [&str; 2] = ["> ", "* "];
/// The row over the input box while Qwen Code works, such as `(4s · esc to cancel)`, in any of its languages.
static BUSY_ROW: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\(\d[^()]* · [^()]*(?i:esc)[^()]*\)").unwrap());
const BLOCKED_BY_HOOK: &str = "UserPromptSubmit operation blocked by hook:";
const SCROLLBAR: [char; 2] = ['█', '│'];
const CANCELLED: &str = "Request cancelled.";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Idle,
    Busy,
    /// A tool waits for the human.
    Asking,
}

#[derive(Default)]
pub struct ScreenReader {
    /// The user's settings can keep the status out of the title.
    has_status_in_title: bool,
    /// The value of `Keys::typed` when the input box was last known to be empty.
    keys_when_empty: Option<u64>,
}

impl ScreenReader {
    pub fn status(&mut self, screen: &Screen, input: &InputBox) -> Status {
        let status = match screen.title.chars().next() {
            Some('◐') => Status::Busy,
            Some('✳') => Status::Asking,
            _ => Status::Idle,
        };
        self.has_status_in_title |= status != Status::Idle;
        if self.has_status_in_title {
            status
        } else if *input == InputBox::Unknown && screen.dialog().is_some() {
            Status::Asking
        } else if rows_over_input_box(screen).take(2).any(|row| BUSY_ROW.is_match(row)) {
            Status::Busy
        } else {
            Status::Idle
        }
    }

    /// The hint in an empty box is not dim, but is set in by two spaces. A suggestion looks like a draft with the
    /// cursor at its start, and is told from one by the keys.
    pub fn input_box(&mut self, screen: &Screen, keys: Keys) -> InputBox {
        let before_cursor = screen.before_cursor().map(|(text, _)| text).unwrap_or_default();
        for marker in MARKERS {
            let input = screen.input_box(&InputBoxStyle { marker, ruled: true, placeholder: true });
            if input == InputBox::Unknown {
                continue;
            }
            let hint_start = format!("{marker}  ");
            let shows_hint =
                screen.rows.iter().rfind(|row| row.starts_with(marker)).is_some_and(|row| row.starts_with(&hint_start));
            if before_cursor != marker || !(shows_hint || self.keys_when_empty == Some(keys.typed)) {
                return input;
            }
            if !keys.recent {
                self.keys_when_empty = Some(keys.typed);
            }
            return InputBox::Empty;
        }
        InputBox::Unknown
    }
}

pub fn is_in_shell_mode(input: &InputBox) -> bool {
    matches!(input, InputBox::Draft(text) if text == "!")
}

/// Whether the input box shows the end of `text`, however that is wrapped.
pub fn ends_with_draft(text: &str, input: &InputBox) -> bool {
    let InputBox::Draft(draft) = input else { return false };
    let draft = letters_of(draft);
    !draft.is_empty() && letters_of(text).ends_with(&draft)
}

fn letters_of(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

/// Why the turn that has just ended was stopped, if the last rows of the conversation say so.
pub fn why_stopped(screen: &Screen) -> Option<Outcome> {
    let mut rows: Vec<&str> = rows_over_input_box(screen).take_while(|row| !row.starts_with("  > ")).collect();
    if rows.first()?.contains(CANCELLED) {
        return Some(Outcome::Failed(Reason::Interrupted, None));
    }
    rows.reverse();
    let text = rows.iter().map(|row| row.trim()).collect::<Vec<_>>().join(" ");
    let (_, notice) = text.split_once(BLOCKED_BY_HOOK)?;
    let why = notice.split("Original prompt:").next()?.trim();
    Some(Outcome::Failed(Reason::Blocked, Some(why.into())))
}

/// The rows with text in them, from the upper rule of the input box upwards.
fn rows_over_input_box(screen: &Screen) -> impl Iterator<Item = &str> {
    let rules = screen.rows.iter().enumerate().rev().filter(|(_, row)| row.starts_with("──"));
    let upper_rule = rules.map(|(index, _)| index).nth(1).unwrap_or_default();
    screen.rows[..upper_rule]
        .iter()
        .rev()
        .map(|row| row.trim_end_matches(SCROLLBAR))
        .filter(|row| !row.trim().is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A screen with those rows over the input box, and the cursor in that column of the box.
    fn screen(over: &str, input: &str, column: u16) -> Screen {
        Screen::drawn(&format!("{over}\r\n────\r\n{input}\r\n────\x1b[A\x1b[{}G", column + 1))
    }

    #[test]
    fn a_draft_is_told_from_a_hint_and_from_a_suggestion() {
        let mut reader = ScreenReader::default();
        let mut read =
            |input, column, typed| reader.input_box(&screen("", input, column), Keys { typed, recent: false });
        assert_eq!(read(">   Type your message", 2, 0), InputBox::Empty);
        assert_eq!(read("> run the tests", 2, 0), InputBox::Empty);
        assert_eq!(read("> run the tests", 2, 9), InputBox::Draft("run the tests".into()));
        assert_eq!(read("* half", 6, 0), InputBox::Draft("half".into()));
        assert!(is_in_shell_mode(&read("!   Type your message", 2, 1)));
    }

    #[test]
    fn the_busy_row_counts_only_until_the_title_has_had_a_status() {
        let mut reader = ScreenReader::default();
        let busy = screen("  . Thinking (4s · esc to cancel)", "> ", 2);
        assert_eq!(reader.status(&busy, &InputBox::Empty), Status::Busy);
        assert_eq!(reader.status(&screen("\x1b]2;✳ Qwen\x07", "> ", 2), &InputBox::Empty), Status::Asking);
        assert_eq!(reader.status(&busy, &InputBox::Empty), Status::Idle);
    }

    #[test]
    fn only_the_last_turn_says_why_it_was_stopped() {
        let why = |rows: &[&str]| why_stopped(&screen(&rows.join("\r\n"), "> ", 2));
        let blocked = ["  > a", BLOCKED_BY_HOOK, "  not now", "  Original prompt: a"];
        assert_eq!(why(&blocked), Some(Outcome::Failed(Reason::Blocked, Some("not now".into()))));
        assert_eq!(why(&["  > a", "  ● Request cancelled."]), Some(Outcome::Failed(Reason::Interrupted, None)));
        assert_eq!(why(&[&blocked[..], &["  > b", "  ◆ fine"]].concat()), None);
    }
}
