//! Running git.

use std::{
    io::{Seek, Write},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

/// A command that runs in a git hook has these, and they would point every call at that repository and its index.
const INHERITED: [&str; 5] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"];

pub struct Git {
    folder: PathBuf,
    /// A repository of ours, in the place of the folder's own.
    store: Option<PathBuf>,
}

impl Git {
    pub fn at(folder: &Path) -> Self {
        Self { folder: folder.into(), store: None }
    }

    /// It has none of the user's settings, and so runs none of their hooks or filters.
    pub fn apart(folder: &Path, store: &Path) -> Self {
        Self { folder: folder.into(), store: Some(store.into()) }
    }

    /// Returns what it prints.
    pub fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        self.feed(args, &[])
    }

    pub fn feed(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let (mut command, mut stdin) = (Command::new("git"), tempfile::tempfile()?);
        stdin.write_all(input).and_then(|()| stdin.rewind())?;
        for name in INHERITED {
            command.env_remove(name);
        }
        if let Some(store) = &self.store {
            command.env("GIT_DIR", store).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        }
        let output = command.arg("-C").arg(&self.folder).args(args).stdin(stdin).output().context("cannot run git")?;
        ensure!(output.status.success(), "git: {}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(output.stdout)
    }
}
