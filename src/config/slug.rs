//! Names of rooms and agents as parts of the names of folders, branches and tmux sessions.

use agent_room_protocol::{ids, text};

/// `name` with only ASCII letters, digits, `_` and `-`. A name that had to be changed gets a digest, so that no two
/// names end up the same.
pub fn slug(name: &str) -> String {
    let safe = text::replace_runs(name, |c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'), '_');
    if safe == name { safe } else { format!("{safe}-{}", ids::digest(name, 6)) }
}
