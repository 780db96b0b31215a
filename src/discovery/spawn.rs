//! Starting a room's server in the background.

use std::{
    env,
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Command, Stdio},
    sync::LazyLock,
    thread,
};

use anyhow::{Context, Result, bail};

use super::server_config::ServerConfig;
use crate::config::saved_environment::Environment;

/// What a server prints once it can be found. Anything else is why it could not start.
pub const READY: &str = "ready";

/// This program. It is looked up once and early, because the answer changes when an upgrade replaces the file.
pub fn exe() -> Result<PathBuf> {
    static EXE: LazyLock<Option<PathBuf>> = LazyLock::new(|| env::current_exe().ok());
    EXE.clone().context("cannot find agent-room's own program file")
}

/// Returns once the server can be found.
pub fn server(config: &ServerConfig, environment: Environment) -> Result<()> {
    let config_json =
        serde_json::to_string(config).context("the project's path and the data directory must be UTF-8")?;
    let mut child = Command::new(exe()?)
        .args(["serve", &config_json])
        // The room of a project that has been deleted can still be opened, so that it can be closed.
        .current_dir(if config.project.is_dir() { &config.project } else { &config.data_dir })
        .env_clear()
        .envs(environment.0)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .context("cannot start the server")?;
    let mut line = String::new();
    BufReader::new(child.stdout.take().context("the server has no pipe")?).read_line(&mut line)?;
    thread::spawn(move || child.wait());
    match line.trim() {
        READY => Ok(()),
        "" => bail!("the server ended at once; `agent-room doctor --report` may say why"),
        why => bail!("{why}"),
    }
}
