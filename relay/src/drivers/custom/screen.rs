//! Reading a custom agent's screen by the patterns of the team file.

use anyhow::Result;
use regex::Regex;

use crate::{drivers::patterns::Patterns, machine::InputBox, prompt::LAST_WORDS, terminal::Screen};

/// A state shows in this many rows at the end of the screen. Further up, the same words are part of an old answer.
const LAST_ROWS: usize = 8;

pub struct ScreenReader {
    ready: Option<Regex>,
    busy: Option<Regex>,
    dialog: Option<Regex>,
}

impl ScreenReader {
    pub fn new(patterns: &Patterns) -> Result<Self> {
        Ok(Self {
            ready: patterns.ready.as_deref().map(Regex::new).transpose()?,
            busy: patterns.busy.as_deref().map(Regex::new).transpose()?,
            dialog: patterns.dialog.as_deref().map(Regex::new).transpose()?,
        })
    }

    /// The `ready` pattern must reach as far as the cursor. Any text between the two is the human's draft.
    pub fn input_box(&self, screen: &Screen) -> InputBox {
        let Some(ready) = &self.ready else {
            return InputBox::Unknown;
        };
        let Some((before_cursor, nothing_after_cursor)) = screen.before_cursor() else {
            // The cursor is hidden, so a draft cannot be told from an empty box.
            return if last_matching_row(ready, screen).is_some() { InputBox::Empty } else { InputBox::Unknown };
        };
        let Some(marker) = ready.find(&before_cursor).or_else(|| ready.find(before_cursor.trim_end())) else {
            return InputBox::Unknown;
        };
        let typed = before_cursor[marker.end()..].trim();
        if typed.is_empty() && nothing_after_cursor { InputBox::Empty } else { InputBox::Draft(String::new()) }
    }

    pub fn has_busy_pattern(&self) -> bool {
        self.busy.is_some()
    }

    /// The row that shows that the agent is working.
    pub fn busy_row<'a>(&self, screen: &'a Screen) -> Option<&'a str> {
        // A program that only prints lines leaves its old signs of work on the screen, above its ready line.
        if !screen.takes_pastes && self.input_box(screen) == InputBox::Empty {
            return None;
        }
        last_matching_row(self.busy.as_ref()?, screen)
    }

    /// The row of the last question on the screen, which may have been answered long ago.
    pub fn question_row<'a>(&self, screen: &'a Screen) -> Option<&'a str> {
        last_matching_row(self.dialog.as_ref()?, screen)
    }
}

fn last_matching_row<'a>(pattern: &Regex, screen: &'a Screen) -> Option<&'a str> {
    let rows_from_end = screen.rows.iter().rev().map(String::as_str).filter(|row| !row.trim().is_empty());
    rows_from_end.take(LAST_ROWS).find(|row| pattern.is_match(row) || pattern.is_match(row.trim_end()))
}

/// The agent's answer among the lines that it has shown: all that follows the echo of the prompt with that tag.
pub fn answer_in(lines: &[String], tag: &str) -> String {
    let after_echo = match lines.iter().rposition(|line| line.contains(tag) || line.contains(LAST_WORDS)) {
        Some(end_of_echo) => &lines[end_of_echo + 1..],
        None => lines,
    };
    let kept: Vec<&str> = after_echo.iter().map(String::as_str).filter(|line| !is_only_a_frame(line)).collect();
    kept.join("\n").trim().into()
}

fn is_only_a_frame(line: &str) -> bool {
    let box_and_block_characters = '\u{2500}'..='\u{259f}';
    !line.is_empty() && line.chars().all(|c| c == ' ' || box_and_block_characters.contains(&c))
}
