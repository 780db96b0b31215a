//! All that a prompt is told at its start. A prompt in a tmux pane gets it as JSON.

use std::path::PathBuf;

use agent_room_protocol::Name;
use serde::{Deserialize, Serialize};

use crate::discovery::{Address, open::Opened};

#[derive(Serialize, Deserialize)]
pub struct PromptJob {
    pub address: Address,
    pub name: Name,
    pub data_dir: PathBuf,
    /// The event after which to show everything, where that is earlier than now.
    pub show_after: Option<u64>,
    /// What to say first.
    pub notes: Vec<String>,
    /// Shell commands for the human to copy, which follow the notes.
    pub commands_to_copy: Vec<String>,
    pub has_bell: bool,
    /// Whether the room was opened for this prompt, and so closes when the prompt loses its terminal.
    pub owns_room: bool,
}

impl PromptJob {
    pub fn new(opened: &Opened, name: Name, has_bell: bool) -> Self {
        Self {
            address: Address::of(&opened.entry),
            name,
            data_dir: opened.entry.server.data_dir.clone(),
            show_after: None,
            notes: Vec::new(),
            commands_to_copy: Vec::new(),
            has_bell,
            owns_room: opened.is_new,
        }
    }
}
