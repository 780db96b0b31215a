//! The text of a prompt for Qwen Code's input file, which it treats as if the human had typed it.

use std::{path::Path, sync::LazyLock};

use agent_room_protocol::Role;
use regex::Regex;

use crate::prompt::{PROMPT_PREFIX, Prompt, Reader};

/// An `@`, the character before it, and the word after it.
static AT_REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)(?<before>[^@]?)@(?<word>[^\s,;!?()\[\]{}]*)").unwrap());
static ENDS_A_PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\s,;!?()\[\]{}]").unwrap());

/// In its shell mode, Qwen Code gives any input to bash. No prompt is sent in that mode, but the human can enter it
/// while one is on its way. The round brackets make the first line a syntax error, so that bash runs nothing.
pub fn render(prompt: &Prompt<'_>) -> String {
    let text = prompt.render(Reader::WithTools(arrives_unchanged));
    let mut text = text.replacen(PROMPT_PREFIX, &format!("{PROMPT_PREFIX} (chat)"), 1);
    for image in prompt.images() {
        text += "\nAttached: @";
        text += &ENDS_A_PATH.replace_all(&image.path.to_string_lossy(), r"\$0");
    }
    text
}

/// The `TextFilter` for the input file. Qwen Code puts a space before each `@` that has none, and attaches the file,
/// server or conversation that the word after it names. The agent reads such a message with the room's tools.
pub fn arrives_unchanged(_author: Role, text: &str) -> bool {
    AT_REFERENCE.captures_iter(text).all(|reference| {
        let word = reference["word"].trim_end_matches(['.', ':']);
        let is_only_a_word = !word.contains([':', '\\']) && !Path::new(word).exists();
        matches!(&reference["before"], "" | " ") && is_only_a_word
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_that_would_arrive_unchanged_goes_into_a_prompt() {
        for text in ["@qwen look", "ask @cc, or @codex.", "@cc: 3 @ 5", "!a\tb\n/clear"] {
            assert!(arrives_unchanged(Role::Human, text), "{text:?}");
        }
        for text in ["see @Cargo.toml.", "@src", "pat@example.com", "x\n@property", "@session:old", "@a\\ b"] {
            assert!(!arrives_unchanged(Role::Human, text), "{text:?}");
        }
    }
}
