//! A person who gives commands to one room, and what a command gives back.

use agent_room_protocol::{Name, RequestId, RoomKey};
use serde::Serialize;
use serde_json::{Value, json};

pub struct Actor<'a, R> {
    pub room: &'a R,
    pub name: Name,
    /// Whether the person is in the room's own project. Only then may a task bring in that project's team.
    pub is_in_project: bool,
    /// The room's key, if the person is at a shell on the room's machine. Their tasks then get its environment.
    pub local_room: Option<RoomKey>,
    /// Says whether the person has seen a permission request. A command answers no other. A shell cannot tell, and
    /// has `None`.
    pub has_seen: Option<&'a (dyn Fn(&RequestId) -> bool + Sync)>,
}

#[derive(Default)]
pub struct CommandOutput {
    pub text: String,
    /// What `--json` prints in place of the text.
    pub json: Value,
    pub warnings: Vec<String>,
    /// The command did only a part of what was asked.
    pub is_incomplete: bool,
}

impl CommandOutput {
    pub fn new(text: String, json: impl Serialize) -> Self {
        Self { text, json: json!(json), ..Self::default() }
    }

    pub fn text(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}
