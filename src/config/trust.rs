//! A project's files can start programs, so they run only once the human has seen what they say. The user's own
//! team file and flows need no confirming.
//!
//! A file is trusted by the digest of its description, so a change to the wording of a description asks every user
//! again.

use std::{
    fmt, fs,
    io::Write,
    path::{Path, PathBuf},
};

use agent_room_archives::private_file;
use agent_room_protocol::{ids, text};
use anyhow::{Context, Result, bail, ensure};

use super::paths;

/// What to do about a file that the human has not trusted yet.
#[derive(Clone, Copy)]
pub enum Consent {
    /// Trust it, because the human passed `--trust`.
    Given,
    /// Ask the human with this function, which returns whether they agreed.
    Ask(fn(&Untrusted) -> Result<bool>),
    /// Fail, show the file and say to add `--trust`. This is for when the keyboard cannot be read.
    RequireFlag,
    /// Fail with [`Untrusted`]. This is for the server, because a browser cannot let a program run.
    RequireTerminal,
}

/// A project's file that the human has to confirm before it is used.
#[derive(Debug, thiserror::Error)]
#[error("{} {reason}; confirm it in a terminal first, with the same command", path.display())]
pub struct Untrusted {
    pub path: PathBuf,
    pub reason: UntrustedReason,
    /// All that the file says, as the human is shown it.
    pub description: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UntrustedReason {
    New,
    Changed,
}

impl fmt::Display for UntrustedReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::New => "is new to you",
            Self::Changed => "has changed",
        })
    }
}

impl Untrusted {
    /// What the human reads before deciding. Control characters are spelled out, so that none can hide a line.
    pub fn report(&self) -> String {
        format!("{} {}. It says:\n\n{}\n", self.path.display(), self.reason, text::escaped(&self.description))
    }
}

/// Fails unless the file is trusted already or `consent` leads to a yes, which is then recorded. Returns whether the
/// file became trusted by this call.
pub fn confirm(path: &Path, description: &str, consent: Consent) -> Result<bool> {
    let Some(untrusted) = check(path, description)? else { return Ok(false) };
    match consent {
        Consent::Given => {}
        Consent::Ask(ask) => ensure!(ask(&untrusted)?, "nothing was started"),
        Consent::RequireFlag => bail!("{}\nIf you trust that, add --trust.", untrusted.report()),
        Consent::RequireTerminal => bail!(untrusted),
    }
    record(path, description)?;
    Ok(true)
}

/// Returns `None` if the file is trusted as it stands.
fn check(path: &Path, description: &str) -> Result<Option<Untrusted>> {
    if is_users_own(path)? {
        return Ok(None);
    }
    let reason = match fs::read_to_string(record_path(path)?).ok() {
        Some(recorded) if recorded == digest(description) => return Ok(None),
        Some(_) => UntrustedReason::Changed,
        None => UntrustedReason::New,
    };
    Ok(Some(Untrusted { path: path.into(), reason, description: description.into() }))
}

/// Being under `~/.agent-room` is not enough, because the worktrees that agents write in are there too.
fn is_users_own(path: &Path) -> Result<bool> {
    Ok(path == paths::own_team_file()? || path.parent() == Some(&paths::own_flows()?))
}

fn record(path: &Path, description: &str) -> Result<()> {
    let record_path = record_path(path)?;
    private_file()
        .write(true)
        .truncate(true)
        .open(&record_path)
        .and_then(|mut file| file.write_all(digest(description).as_bytes()))
        .with_context(|| format!("cannot write {}", record_path.display()))
}

/// The file that holds the digest of what the human last trusted at `path`.
fn record_path(path: &Path) -> Result<PathBuf> {
    Ok(paths::folder("trusted")?.join(ids::digest(&path.to_string_lossy(), 32)))
}

fn digest(description: &str) -> String {
    ids::digest(description, 64)
}

/// Sets off a value of several lines in a description. Its later lines then cannot pass for facts of their own, and
/// its empty lines, which are dropped, cannot push a fact off the screen.
pub fn indented(value: &str) -> String {
    let lines: Vec<&str> = value.lines().filter(|line| !line.trim().is_empty()).collect();
    lines.join("\n    | ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_for_the_server_can_be_told_apart_and_does_not_quote_the_file() {
        let untrusted =
            Untrusted { path: "/p/f.toml".into(), reason: UntrustedReason::Changed, description: "a\x1b[2J".into() };
        assert_eq!(untrusted.report(), "/p/f.toml has changed. It says:\n\na\\u{1b}[2J\n");
        let error = anyhow::anyhow!(untrusted);
        assert_eq!(error.to_string(), "/p/f.toml has changed; confirm it in a terminal first, with the same command");
        assert!(error.is::<Untrusted>());
    }
}
