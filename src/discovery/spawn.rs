//! Starting a room's server in the background.

use std::{
    env,
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Command, Stdio},
    sync::LazyLock,
    thread,
};

use agent_room_archives::private_file;
use anyhow::{Context, Result, bail};

use crate::{
    config::paths,
    discovery::{ServerConfig, registry},
};

/// What a server prints once it can be found. Anything else is why it could not start.
pub const READY: &str = "ready";

/// This program. It is looked up once and early, because the answer changes when an upgrade replaces the file.
pub fn exe() -> Result<PathBuf> {
    static EXE: LazyLock<Option<PathBuf>> = LazyLock::new(|| env::current_exe().ok());
    EXE.clone().context("cannot find agent-room's own program file")
}

pub fn server(spec: &ServerConfig) -> Result<()> {
    let log = paths::folder("run")?.join(format!("{}.log", registry::key(&spec.data_dir, &spec.room)));
    let stderr = private_file().append(true).open(&log).with_context(|| format!("cannot write {}", log.display()))?;
    let mut command = Command::new(exe()?);
    command.args([
        "serve",
        &serde_json::to_string(spec).context("the project's path and the data directory must be UTF-8")?,
    ]);
    let mut child = command
        .current_dir(&spec.project)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(stderr)
        .spawn()
        .context("cannot start the server")?;
    let mut line = String::new();
    BufReader::new(child.stdout.take().context("the server has no pipe")?).read_line(&mut line)?;
    thread::spawn(move || child.wait());
    match line.trim() {
        READY => Ok(()),
        "" => bail!("the server ended at once; {} may say why", log.display()),
        why => bail!("{why}"),
    }
}
