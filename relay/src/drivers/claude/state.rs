//! What a sandbox must know of Claude Code's own files.

use std::env;

use super::files::{SESSIONS, claude_folder};
use crate::sandbox::CliState;

pub fn state() -> CliState {
    let parent = if env::var_os("CLAUDE_CONFIG_DIR").is_some() { Some(claude_folder()) } else { env::home_dir() };
    CliState {
        folder: claude_folder(),
        settings_files: &[("settings.json", "{}\n")],
        settings_folders: &["plugins", "skills", "commands", "agents"],
        // The files in `sessions` are named by pid, and each sandbox counts its pids from 1. No plugin's hook runs
        // unless `plugins/data` can be written.
        private_folders: &[SESSIONS, "shell-snapshots", "session-env", "ide", "backups", "plugins/data"],
        // This file lists the MCP servers.
        copied_file: parent.map(|parent| parent.join(".claude.json")),
        variable_prefixes: &["ANTHROPIC_", "CLAUDE_"],
        ..CliState::default()
    }
}
