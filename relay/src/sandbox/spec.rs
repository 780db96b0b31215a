//! What a sandbox is made from.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

/// What the user allows on top of the defaults. Job files store this, so the names of its fields cannot change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SandboxGrants {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// The names of variables that are passed on although they look like secrets.
    pub variables: Vec<String>,
}

/// Where a CLI keeps its login and history. It may write there, but must not leave anything that would run outside the
/// sandbox when the user next starts that CLI.
#[derive(Clone, Default)]
pub struct CliState {
    pub folder: PathBuf,
    /// Other folders that the CLI must be able to write. Nothing in them names a command.
    pub other_folders: Vec<PathBuf>,
    /// Settings that are kept outside `folder`, and so are read-only already. They may name a variable with a key.
    pub other_settings: Vec<PathBuf>,
    /// The files in `folder` that can name commands, each with a text that sets nothing. They are read-only. Only a
    /// file that exists can be made so, and a missing one is therefore created with that text.
    pub settings_files: &'static [(&'static str, &'static str)],
    /// The same for folders.
    pub settings_folders: &'static [&'static str],
    /// The folders in `folder` through which the CLI's running sessions reach each other. It gets empty ones.
    pub private_folders: &'static [&'static str],
    /// A JSON file that can name commands, but that the CLI must be able to write. It gets a copy.
    pub copied_file: Option<PathBuf>,
    /// The variables whose names start with one of these are the CLI's own, and are passed on.
    pub variable_prefixes: &'static [&'static str],
}

#[derive(Clone)]
pub struct Sandbox {
    pub grants: SandboxGrants,
    /// The folder that the program works in.
    pub folder: PathBuf,
    /// The agent-room binary.
    pub exe: PathBuf,
    /// The environment that the program is started with.
    pub environment: Vec<(OsString, OsString)>,
    /// The folder with the relay's socket. A check has none.
    pub relay_folder: Option<PathBuf>,
    pub own_cli: Option<CliState>,
    /// The state of these is hidden.
    pub other_clis: Vec<CliState>,
}

impl Sandbox {
    /// What stands in for the CLI's private folder or copied file of that name.
    pub fn private_path(relay_folder: &Path, name: &str) -> PathBuf {
        relay_folder.join("private").join(name)
    }

    /// The one file in the relay's folder that the CLI can write, if its driver has made it.
    pub fn events_path(relay_folder: &Path) -> PathBuf {
        relay_folder.join("events.jsonl")
    }

    pub(super) fn variable(&self, name: &str) -> Option<&OsString> {
        self.environment.iter().rfind(|(known, value)| known == name && !value.is_empty()).map(|(_, value)| value)
    }

    /// The absolute path that a variable holds.
    pub(super) fn path_in(&self, name: &str) -> Option<PathBuf> {
        self.variable(name).map(PathBuf::from).filter(|path| path.is_absolute())
    }
}
