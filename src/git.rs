//! Running git.

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};

pub struct Git {
    folder: PathBuf,
}

impl Git {
    pub fn at(folder: &Path) -> Self {
        Self { folder: folder.into() }
    }

    /// Returns what it prints.
    pub fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        let mut command = Command::new("git");
        let output = command.arg("-C").arg(&self.folder).args(args).stdin(Stdio::null()).output();
        let output = output.context("cannot run git")?;
        ensure!(output.status.success(), "git: {}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(output.stdout)
    }
}
