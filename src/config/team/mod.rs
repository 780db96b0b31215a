//! A team: who is to be in a room, and on what terms. docs/teams.md describes its file.

mod file;
pub mod template;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use agent_room_protocol::{
    Handle, Mode, Name, RoomName,
    team::{AgentSettings, RoomLimits},
};
use agent_room_relay::{Cli, Program};
use anyhow::{Context, Result, bail, ensure};
pub use file::{FILE_NAME, TeamFile};

use crate::git::worktree;

#[derive(Debug, Default, PartialEq)]
pub struct Team {
    pub rules: RoomLimits,
    pub agents: Vec<Agent>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Agent {
    pub name: Name,
    /// What follows `@`, if that is not made from the name.
    pub identifier: Option<Name>,
    /// With none, it keeps the mode that it had.
    pub mode: Option<Mode>,
    pub settings: AgentSettings,
    pub program: Program,
    pub site: Site,
}

/// Where an agent works.
#[derive(Clone, Debug, PartialEq)]
pub enum Site {
    Folder(PathBuf),
    /// A git worktree of this project.
    Worktree(PathBuf),
    /// It joins by itself, from another machine.
    Remote,
}

impl Agent {
    /// One that works where this command was run.
    pub fn new(name: Name, program: Program) -> Result<Self> {
        let site = Site::Folder(std::env::current_dir().context("the working directory has gone")?);
        Ok(Self { name, identifier: None, mode: None, settings: AgentSettings::default(), program, site })
    }

    pub fn handle(&self) -> Handle {
        Handle::of(self.identifier.as_ref().unwrap_or(&self.name))
    }

    /// The program that it starts with.
    pub fn executable(&self) -> &str {
        self.program.command.first().map_or(self.program.cli.name(), String::as_str)
    }

    pub fn ensure_installed(&self) -> Result<()> {
        let folder = match &self.site {
            Site::Folder(folder) | Site::Worktree(folder) => folder,
            Site::Remote => return Ok(()),
        };
        if let Some(missing) = missing(self.program.cli) {
            bail!(missing);
        }
        let is_found = |program: &String| which::which_in(program, std::env::var_os("PATH"), folder).is_ok();
        let (handle, program) = (self.handle(), self.executable());
        ensure!(self.program.command.first().is_none_or(is_found), "@{handle} runs `{program}`, which cannot be found");
        Ok(())
    }

    /// Its folder, made if it is a worktree. `key` tells its room from others of that name.
    pub fn folder(&self, room: &RoomName, key: &str) -> Result<Option<PathBuf>> {
        Ok(match &self.site {
            Site::Folder(folder) => Some(folder.clone()),
            Site::Worktree(project) => Some(worktree::of(project, room, key, &self.handle())?),
            Site::Remote => None,
        })
    }
}

/// How to get a CLI, if it is not installed.
pub fn missing(cli: Cli) -> Option<String> {
    let (product, program) = (cli.product().filter(|_| which::which(cli.name()).is_err())?, cli.name());
    Some(format!("{} (`{program}`) is not installed; get it with `npm install -g {}`", product.title, product.package))
}

/// The CLIs that are installed, the preferred one first.
pub fn installed() -> Vec<Cli> {
    Cli::PRODUCTS.into_iter().filter(|cli| missing(*cli).is_none()).collect()
}

/// `path` as the user meant it in a file that has `base` for its folder.
fn resolve(base: &Path, path: &str) -> PathBuf {
    base.join(crate::config::paths::expanded(Path::new(path)))
}
