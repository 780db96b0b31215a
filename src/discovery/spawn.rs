//! Starting a server in the background.

use std::{
    env,
    io::{BufRead, BufReader},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::LazyLock,
    thread,
};

use agent_room_protocol::link::HOW_TO_RESTART;
use anyhow::{Context, Result, bail, ensure};

use super::{registry, server_config::ServerConfig};
use crate::config::saved_environment::{Environment, EnvironmentFile};

/// What a server prints once it can be found. Anything else is why it could not start.
pub const READY: &str = "ready";

/// A file's inode, and the time at which it was written.
type FileIdentity = (u64, i64);

/// This program's file, as it was when this process began.
static EXE: LazyLock<Option<(PathBuf, Option<FileIdentity>)>> = LazyLock::new(|| {
    let path = env::current_exe().ok()?;
    let identity = identity_of(&path);
    Some((path, identity))
});

/// Call this first of all. Once an upgrade has replaced the program's file, the system no longer tells its path.
pub fn remember_exe() {
    LazyLock::force(&EXE);
}

/// The path of this program. After an upgrade, the newer program is there.
pub fn exe() -> Result<PathBuf> {
    let (path, _) = EXE.as_ref().context("cannot find agent-room's own program file")?;
    ensure!(path.exists(), "{} has been removed since this room opened; {HOW_TO_RESTART}", path.display());
    Ok(path.clone())
}

pub fn is_exe_replaced() -> bool {
    EXE.as_ref().is_some_and(|(path, identity)| identity_of(path) != *identity)
}

fn identity_of(path: &Path) -> Option<FileIdentity> {
    let metadata = path.metadata().ok()?;
    Some((metadata.ino(), metadata.mtime()))
}

/// Returns once the server can be found.
pub fn server(config: &ServerConfig, environment: Environment) -> Result<()> {
    let config_json =
        serde_json::to_string(config).context("the project's path and the data directory must be UTF-8")?;
    // The room of a project that has been deleted can still be opened, so that it can be closed.
    let folder = if config.project.is_dir() { &config.project } else { &config.data_dir };
    in_background(&["serve".into(), config_json], folder, environment)
}

/// Starts a server in the place of one that has died, with that one's environment. The caller may be the relay of a run,
/// or run in another project, and its environment must not become the room's.
pub fn server_again(config: &ServerConfig) -> Result<()> {
    let saved = EnvironmentFile::of_room(&registry::key(&config.data_dir, &config.room))?;
    server(config, saved.load_or_current()?)
}

/// Runs this program with `args`, and returns once it has printed `READY`.
pub(super) fn in_background(args: &[String], folder: &Path, environment: Environment) -> Result<()> {
    let mut child = Command::new(exe()?)
        .args(args)
        .current_dir(folder)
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
