//! OpenCode's permission rules for one launch.
//!
//! Settings are merged key by key, and a key keeps its first place. Our keys are wildcards that match one name, so that
//! they leave the user's keys whole and come after them.

use agent_room_protocol::PermissionLevel;
use serde_json::{Value, json};

use crate::drivers::{flags::Flag, levels::LevelFlags};

pub const AUTO: Flag = Flag::switch(&["--auto", "--yolo", "--dangerously-skip-permissions"]);

pub const LEVEL_FLAGS: LevelFlags = LevelFlags {
    replaced: &[AUTO],
    has_settings_in: |_| false,
    for_launch: |_| Ok(Vec::new()),
    read_only_gap: |_| None,
};

pub const COMMANDS: &str = "bas?";
pub const EDITS: &str = "edi?";
const SUBAGENTS: &str = "tas?";
const QUESTIONS: &str = "questio?";
const OTHER_FOLDERS: &str = "external_director?";

/// `copies` is the folder with the files that the human has attached.
pub fn rules(level: Option<PermissionLevel>, copies: &str, is_headless: bool) -> Value {
    let mut rules = match level {
        Some(PermissionLevel::ReadOnly) => read_only_rules(),
        Some(PermissionLevel::Ask | PermissionLevel::Edit) => json!({COMMANDS: "ask", EDITS: "ask"}),
        Some(PermissionLevel::All) | None => json!({}),
    };
    rules["agent_room_*"] = "allow".into();
    rules[OTHER_FOLDERS] = json!({format!("{copies}/*"): "allow"});
    // Nobody could fill in this tool's form.
    if is_headless {
        rules[QUESTIONS] = "deny".into();
    }
    rules
}

/// OpenCode does not ask for a command that is only a redirection, such as `> file`, so there can be no shell at all. A
/// subagent may have rules of its own.
pub fn read_only_rules() -> Value {
    json!({COMMANDS: "deny", EDITS: "deny", SUBAGENTS: "deny"})
}
