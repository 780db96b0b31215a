//! What a sandbox must know of Codex's own files.

use crate::{drivers::setup::config_folder, sandbox::CliState};

pub fn state() -> CliState {
    CliState {
        folder: config_folder("CODEX_HOME", ".codex"),
        settings_files: &[("config.toml", ""), (".env", "")],
        settings_folders: &["rules", "plugins"],
        // `tmp` has the helper programs that each running Codex puts on its PATH.
        private_folders: &["tmp", "shell_snapshots"],
        copied_file: None,
        variable_prefixes: &["OPENAI_", "CODEX_"],
        ..CliState::default()
    }
}
