//! Running git.

use std::{
    io::{Seek, Write},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

/// A command that runs in a git hook inherits these. They would point every call at the hook's repository and index.
const HOOK_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"];

pub struct Git {
    working_dir: PathBuf,
    /// A repository of ours to use in the place of the working directory's own.
    private_repository: Option<PathBuf>,
}

impl Git {
    /// Runs in the user's repository at `folder`, with the user's settings.
    pub fn at(folder: &Path) -> Self {
        Self { working_dir: folder.into(), private_repository: None }
    }

    /// Runs in `folder` with a repository of ours. It has none of the user's settings, and so runs none of their hooks
    /// or filters.
    pub fn with_private_repository(folder: &Path, repository: &Path) -> Self {
        Self { working_dir: folder.into(), private_repository: Some(repository.into()) }
    }

    /// Returns git's standard output, or fails with its standard error.
    pub fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        self.run_with_input(args, &[])
    }

    pub fn run_with_input(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        // The input is a file and not a pipe, so that a long one cannot block while git waits to print.
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input)?;
        stdin.rewind()?;
        let output = self.command().args(args).stdin(stdin).output().context("cannot run git")?;
        ensure!(output.status.success(), "git: {}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(output.stdout)
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.working_dir);
        for name in HOOK_VARIABLES {
            command.env_remove(name);
        }
        if let Some(repository) = &self.private_repository {
            command.env("GIT_DIR", repository).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        }
        command
    }
}
