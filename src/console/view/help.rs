//! What `/help` prints.

use super::lines::notice;
use crate::app::{
    render::{
        style::{BOLD, DIM, Style},
        wrap::LineWrapper,
    },
    slash,
};

const KEYS: &str = "@name or @all asks agents. Tab completes. Shift+Enter, Alt+Enter or Ctrl-O starts a new line. \
Ctrl-C clears the draft. To send a line that starts like a command, put a space before it.";

pub fn help(style: Style) -> String {
    let mut entries = Vec::new();
    for (index, command) in slash::COMMANDS.iter().enumerate() {
        if index == slash::COMMON_COUNT {
            entries.push(notice("Less often:", DIM, style));
        }
        let mut entry = LineWrapper::new(style, BOLD, format!("{} {}", command.name, command.usage).trim_end());
        entry.write(DIM, &format!("- {}", command.purpose));
        entries.push(entry.finish());
    }
    entries.push(notice(KEYS, DIM, style));
    entries.join("\n")
}
