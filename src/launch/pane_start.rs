//! What runs in our panes, and how a launcher gets it there.
//!
//! A tmux server may be days old, and gives panes its own environment. So each pane starts from a private file that
//! holds the launcher's, and no value of that goes into an argv.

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

/// What tmux tells a pane about itself.
const PANE_VARIABLES: [&str; 5] = ["TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE"];
/// What would describe the launcher's terminal in its place.
const SIZE_VARIABLES: [&str; 2] = ["COLUMNS", "LINES"];

#[derive(Serialize, Deserialize)]
struct Start {
    directory: OsString,
    environment: Vec<(OsString, OsString)>,
    args: Vec<OsString>,
}

/// The file from which a pane starts. The pane removes it, and so does a launcher that gives up.
pub struct PaneStartFile(TempPath);

impl PaneStartFile {
    /// For running `agent-room COMMAND JOB -- ARGS` as this process would.
    pub fn new(command: &str, job: &impl Serialize, extra: &[OsString]) -> Result<Self> {
        let mut args = vec![command.into(), serde_json::to_string(job)?.into(), "--".into()];
        args.extend_from_slice(extra);
        let start = Start { directory: env::current_dir()?.into(), environment: env::vars_os().collect(), args };
        let mut file = tempfile::Builder::new().prefix("pane-").tempfile_in(paths::folder("run")?)?;
        file.write_all(&serde_json::to_vec(&start)?)?;
        Ok(Self(file.into_temp_path()))
    }

    pub fn argv(&self) -> Result<[OsString; 3]> {
        Ok([spawn::exe()?.into(), "pane".into(), self.0.as_os_str().into()])
    }

    pub fn is_used(&self) -> bool {
        !self.0.exists()
    }
}

/// Becomes the program that a ticket describes.
pub fn start(file: &Path) -> Result<()> {
    let Start { directory, environment, args } = serde_json::from_slice(&fs::read(file)?)?;
    fs::remove_file(file)?;
    let is_among = |names: &[&str], name: &OsString| names.iter().any(|listed| name == listed);
    let launchers = environment
        .into_iter()
        .filter(|(name, _)| !is_among(&PANE_VARIABLES, name) && !is_among(&SIZE_VARIABLES, name));
    let own = env::vars_os().filter(|(name, _)| is_among(&PANE_VARIABLES, name));
    let error =
        Command::new(spawn::exe()?).args(args).current_dir(&directory).env_clear().envs(launchers.chain(own)).exec();
    Err(error).with_context(|| format!("cannot start in {}", PathBuf::from(directory).display()))
}
