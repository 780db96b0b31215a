//! What runs in our panes, and how a launcher gets it there.
//!
//! A tmux server may be days old, and gives panes its own environment. So each pane starts from a private file that
//! holds the launcher's environment, and none of its values goes into an argv, where other users could read it.

use std::{
    env,
    ffi::OsString,
    fs,
    io::Write,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tempfile::TempPath;

use crate::{config::paths, discovery::spawn};

/// With these tmux tells a pane about itself, so the pane's own values are kept and not the launcher's.
const PANE_VARIABLES: [&str; 5] = ["TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE"];
/// These give the size of the launcher's terminal, which is not the pane's, so they are dropped.
const SIZE_VARIABLES: [&str; 2] = ["COLUMNS", "LINES"];

#[derive(Serialize, Deserialize)]
struct PaneCommand {
    directory: OsString,
    environment: Vec<(OsString, OsString)>,
    args: Vec<OsString>,
}

/// The file from which a pane starts. The pane removes it, and so does a launcher that gives up.
pub struct PaneStartFile(TempPath);

impl PaneStartFile {
    /// A file for running `agent-room COMMAND JOB -- EXTRA` with this process's directory and environment.
    pub fn new(command: &str, job: &impl Serialize, extra: &[OsString]) -> Result<Self> {
        let mut args = vec![command.into(), serde_json::to_string(job)?.into(), "--".into()];
        args.extend_from_slice(extra);
        let pane_command =
            PaneCommand { directory: env::current_dir()?.into(), environment: env::vars_os().collect(), args };
        let mut file = tempfile::Builder::new().prefix("pane-").tempfile_in(paths::folder("run")?)?;
        file.write_all(&serde_json::to_vec(&pane_command)?)?;
        Ok(Self(file.into_temp_path()))
    }

    /// What tmux is to run in the pane.
    pub fn argv(&self) -> Result<[OsString; 3]> {
        Ok([spawn::exe()?.into(), "pane".into(), self.0.as_os_str().into()])
    }

    /// Whether the pane has started, which it shows by removing the file.
    pub fn has_started(&self) -> bool {
        !self.0.exists()
    }
}

/// Replaces this process with the command that a `PaneStartFile` describes. It returns only if that fails.
pub fn start(file: &Path) -> Result<()> {
    let PaneCommand { directory, environment, args } = serde_json::from_slice(&fs::read(file)?)?;
    fs::remove_file(file)?;
    let mut command = Command::new(spawn::exe()?);
    command.args(args).current_dir(&directory).env_clear().envs(environment);
    for name in SIZE_VARIABLES {
        command.env_remove(name);
    }
    for name in PANE_VARIABLES {
        match env::var_os(name) {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    let error = command.exec();
    Err(error).with_context(|| format!("cannot start in {}", PathBuf::from(directory).display()))
}
