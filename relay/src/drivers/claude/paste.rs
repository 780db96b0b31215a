//! Which messages can be pasted into Claude Code 2.1.358. The agent reads any other with the room's tools.

use std::{path::Path, sync::LazyLock};

use agent_room_protocol::Role;
use regex::Regex;

/// Text that a paste would alter, or that would alter what the paste does.
static ALTERED_BY_PASTE: LazyLock<Regex> = LazyLock::new(|| {
    let alternatives = [
        // A tab becomes spaces.
        r"\t",
        // A combining accent is composed with its letter.
        r"\p{Mn}",
        // An invisible character stops the submit.
        r"[\p{Cf}\p{Default_Ignorable_Code_Point}]",
        // A line that is an image's path becomes an attachment.
        r#"(?i-u:\.(?:png|jpe?g|gif|webp))['" ]*(?m:$)"#,
        // This word is obeyed as an order to think for longer.
        r"(?i-u:ultrathink)",
    ];
    Regex::new(&alternatives.join("|")).unwrap()
});

/// An `@` that starts a word. The group `special` is the start of a quoted path, a subagent or an MCP resource.
static AT_REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?:^|[^A-Za-z0-9])@(?:(?<special>"|agent-|[\w-]+:\S)|(?<path>[^\s#]+))"#).unwrap());

/// The `TextFilter` for a paste. Claude Code records a paste as typed by the human, so another agent's words are
/// never pasted.
pub fn can_paste(author: Role, text: &str) -> bool {
    author == Role::Human && !ALTERED_BY_PASTE.is_match(text) && !attaches_something(text)
}

/// Even inside a paste, `@` and then a path attaches that file.
fn attaches_something(text: &str) -> bool {
    AT_REFERENCE.captures_iter(text).any(|reference| match reference.name("path") {
        Some(path) => names_a_file(path.as_str()),
        None => true,
    })
}

fn names_a_file(word: &str) -> bool {
    let without_punctuation = word.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
    word.starts_with('~') || Path::new(word).exists() || Path::new(without_punctuation).exists()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_humans_text_that_would_arrive_unchanged_is_pasted() {
        for text in ["@cc look at logo.png again", "mail pat@example.com", "界 and é"] {
            assert!(can_paste(Role::Human, text), "{text:?}");
            assert!(!can_paste(Role::Agent, text), "{text:?}");
        }
        let altered = ["a\tb", "e\u{301}", "a\u{200b}b", "'logo.PNG' \nnext", "UltraThink"];
        let attaching = ["see @Cargo.toml.", "@~/notes", "@\"my file\"", "@agent-helper", "@server:thing"];
        for text in altered.into_iter().chain(attaching) {
            assert!(!can_paste(Role::Human, text), "{text:?}");
        }
    }
}
