//! What runs in our panes, and how a launcher gets it there.
//!
//! A tmux server may be days old, and gives panes its own environment. So each pane starts from a private named pipe
//! that carries the launcher's environment. None of its values goes into an argv, where other users could read it, or
//! onto a disk.

use std::{
    env,
    ffi::OsString,
    fs::{self, OpenOptions},
    io::Write,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::Command,
    thread,
};

use anyhow::{Context, Result};
use nix::{sys::stat::Mode, unistd::mkfifo};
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

/// The named pipe from which a pane starts. The pane removes it, and so does a launcher that gives up.
pub struct PaneStartFile(TempPath);

impl PaneStartFile {
    /// A file for running `agent-room COMMAND JOB -- EXTRA` with this process's directory and environment.
    pub fn new(command: &str, job: &impl Serialize, extra: &[OsString]) -> Result<Self> {
        let mut args = vec![command.into(), serde_json::to_string(job)?.into(), "--".into()];
        args.extend_from_slice(extra);
        let pane_command =
            PaneCommand { directory: env::current_dir()?.into(), environment: env::vars_os().collect(), args };
        let json = serde_json::to_vec(&pane_command)?;
        let mut builder = tempfile::Builder::new();
        let pipe = builder.prefix("pane-").make_in(paths::folder("run")?, |path| Ok(mkfifo(path, Mode::S_IRWXU)?))?;
        let path = pipe.path().to_owned();
        // Opening blocks until the pane reads. A pane that gets nothing says so itself.
        thread::spawn(move || OpenOptions::new().write(true).open(path)?.write_all(&json));
        Ok(Self(pipe.into_temp_path()))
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
