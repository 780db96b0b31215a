//! The user's own folder, `~/.agent-room`, and the project that a command runs in.

use std::{
    env, fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use agent_room_archives::create_private_dir;
use agent_room_protocol::ids;
use anyhow::{Context, Result, ensure};

/// It holds the token and the list of open rooms whatever `--data-dir` is, and is the default for that too.
pub fn dir() -> Result<PathBuf> {
    Ok(env::home_dir().context("cannot find your home directory; set HOME")?.join(".agent-room"))
}

/// A private folder inside it, made if need be.
pub fn folder(name: &str) -> Result<PathBuf> {
    let folder = dir()?.join(name);
    create_private_dir(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    Ok(folder)
}

/// No shell expands the `~` of `--data-dir=~/rooms`, or of a path in a file.
pub fn expanded(path: &Path) -> PathBuf {
    path.strip_prefix("~").ok().zip(env::home_dir()).map_or(path.into(), |(rest, home)| home.join(rest))
}

/// One spelling for each data directory, so that two commands agree on which room they mean.
pub fn data_dir(given: Option<&Path>) -> Result<PathBuf> {
    let path = given.map_or_else(dir, |given| Ok(expanded(given)))?;
    ensure!(!path.exists() || path.is_dir(), "the data directory {} is a file; name a folder", path.display());
    let path = std::path::absolute(&path)?;
    let resolved = |known: &Path| Some(known.canonicalize().ok()?.join(path.strip_prefix(known).ok()?));
    Ok(path.ancestors().find_map(resolved).unwrap_or_else(|| path.clone()).components().collect())
}

/// The owner's token, made on first use.
pub fn token() -> Result<String> {
    let path = dir()?.join("token");
    if !path.exists() {
        let mut file = tempfile::NamedTempFile::new_in(folder("")?)
            .with_context(|| format!("cannot create {}", path.display()))?;
        writeln!(file, "{}", ids::random_hex(32))?;
        file.as_file().sync_all()?;
        // Of two commands that start together, the first wins and both read its token.
        if let Err(failure) = file.persist_noclobber(&path) {
            ensure!(failure.error.kind() == io::ErrorKind::AlreadyExists, failure.error);
        }
    }
    let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let token = text.trim_start_matches('\u{feff}').trim();
    let is_usable = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
    ensure!(is_usable, "{} holds no token; delete it, and a new one is made", path.display());
    Ok(token.into())
}

/// The repository around the working directory, or else that directory. A repository that is the home directory
/// does not count: it would make one project of every folder in it.
pub fn project() -> Result<PathBuf> {
    let here = env::current_dir().context("the working directory has gone")?;
    let home = env::home_dir().and_then(|home| home.canonicalize().ok());
    let is_root = |folder: &&Path| folder.join(".git").exists() && home.as_deref() != Some(folder);
    Ok(here.ancestors().find(is_root).unwrap_or(&here).into())
}
