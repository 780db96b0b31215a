//! What the shell commands, the prompt and the web UI share: actions, slash commands, and text for people.

pub mod actions;
pub mod output;
pub mod render;
pub mod slash;
pub mod status;
pub mod tasks;
pub mod trust_prompt;
pub mod web_commands;
pub mod web_link;
