//! Keeping a message from loading one of the user's skills. Codex takes `$name` anywhere in a prompt for an order to
//! load the skill of that name.

use std::sync::LazyLock;

use agent_room_protocol::Role;
use regex::Regex;

/// Skills are named in lower case, so `$HOME` is safe.
static SKILL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$[A-Za-z0-9_-]*[a-z]").unwrap());

/// The `TextFilter` for Codex.
pub fn names_no_skill(_author: Role, text: &str) -> bool {
    !SKILL.is_match(text)
}
