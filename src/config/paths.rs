//! The user's own folder, `~/.agent-room`, and the project that a command runs in.

use std::{
    env, fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use agent_room_archives::create_private_dir;
use agent_room_protocol::ids;
use anyhow::{Context, Result, ensure};

/// `~/.agent-room`. It is the default data directory, and it holds the token and the list of open rooms whatever
/// `--data-dir` says.
pub fn dir() -> Result<PathBuf> {
    Ok(env::home_dir().context("cannot find your home directory; set HOME")?.join(".agent-room"))
}

pub const TEAM_FILE_NAME: &str = "agent-room.toml";

/// The team file for projects that have none.
pub fn own_team_file() -> Result<PathBuf> {
    Ok(dir()?.join(TEAM_FILE_NAME))
}

/// The folder of the flows that every project has.
pub fn own_flows() -> Result<PathBuf> {
    Ok(dir()?.join("flows"))
}

/// A private folder inside `~/.agent-room`, which is created if it is not there.
pub fn folder(name: &str) -> Result<PathBuf> {
    let folder = dir()?.join(name);
    create_private_dir(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    Ok(folder)
}

/// Expands a leading `~`. No shell does that for `--data-dir=~/rooms`, or for a path in a file.
pub fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

/// The given data directory or the default one, always spelled the same way, so that two commands agree on which room
/// they mean.
pub fn data_dir(given: Option<&Path>) -> Result<PathBuf> {
    let path = match given {
        Some(given) => expand_home(given),
        None => dir()?,
    };
    ensure!(!path.exists() || path.is_dir(), "the data directory {} is a file; name a folder", path.display());
    let resolved = resolve_existing_part(&std::path::absolute(&path)?);
    // Collecting the components drops a trailing slash.
    Ok(resolved.components().collect())
}

/// Resolves the links in as much of `path` as exists, and keeps the rest as it is.
fn resolve_existing_part(path: &Path) -> PathBuf {
    for ancestor in path.ancestors() {
        if let Ok(resolved) = ancestor.canonicalize()
            && let Ok(rest) = path.strip_prefix(ancestor)
        {
            return resolved.join(rest);
        }
    }
    path.into()
}

/// The owner's token, which is created on first use.
pub fn token() -> Result<String> {
    let path = dir()?.join("token");
    if !path.exists() {
        create_token(&path)?;
    }
    let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let token = text.trim_start_matches('\u{feff}').trim();
    let is_usable = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
    ensure!(is_usable, "{} holds no token; delete it, and a new one is made", path.display());
    Ok(token.into())
}

fn create_token(path: &Path) -> Result<()> {
    let mut file =
        tempfile::NamedTempFile::new_in(folder("")?).with_context(|| format!("cannot create {}", path.display()))?;
    writeln!(file, "{}", ids::random_hex(32))?;
    file.as_file().sync_all()?;
    // Of two commands that start together, the first wins and both read its token.
    if let Err(failure) = file.persist_noclobber(path) {
        ensure!(failure.error.kind() == io::ErrorKind::AlreadyExists, failure.error);
    }
    Ok(())
}

/// The repository around the working directory, or else that directory. A repository that is the home directory
/// does not count: it would make one project of every folder in it.
pub fn project() -> Result<PathBuf> {
    let working_dir = env::current_dir().context("the working directory has gone")?;
    let home = env::home_dir().and_then(|home| home.canonicalize().ok());
    for folder in working_dir.ancestors() {
        if folder.join(".git").exists() && home.as_deref() != Some(folder) {
            return Ok(folder.into());
        }
    }
    Ok(working_dir)
}
