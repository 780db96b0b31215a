//! An agent as the user has configured it, in the team file or on the command line.

use std::{
    env,
    ffi::OsStr,
    path::{Path, PathBuf},
};

use agent_room_protocol::{
    Handle, Mode, Name, Redacted, RoomKey, RoomName,
    team::{AgentSettings, RoomLimits},
};
use agent_room_relay::{Program, SandboxGrants, ensure_sandbox_works};
use anyhow::{Context, Result, bail, ensure};

use super::{installed::install_hint_for_path, task_settings::TaskSettings};
use crate::{
    config::{paths, slug::slug},
    git::worktree,
};

#[derive(Debug, Default, PartialEq)]
pub struct Team {
    pub limits: RoomLimits,
    pub tasks: TaskSettings,
    pub agents: Vec<Agent>,
    /// The commands that every agent may run without asking. Those in `agents` have them already.
    pub allow: Vec<Redacted>,
    /// The sandbox of each agent that does not say otherwise.
    pub sandbox: Option<SandboxGrants>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Agent {
    pub name: Name,
    /// What follows `@` in a mention, if that is not made from the name.
    pub identifier: Option<Name>,
    /// If no mode is given, the agent keeps the mode that it had in the room.
    pub mode: Option<Mode>,
    pub settings: AgentSettings,
    pub program: Program,
    pub workplace: Workplace,
}

/// Where an agent works.
#[derive(Clone, Debug, PartialEq)]
pub enum Workplace {
    Folder(PathBuf),
    /// The agent has its own git worktree of the project at this path.
    Worktree(PathBuf),
    /// The agent joins by itself, from another machine.
    Remote,
}

impl Agent {
    /// An agent with default settings, which works in the current directory.
    pub fn new(name: Name, program: Program) -> Result<Self> {
        let workplace = Workplace::Folder(env::current_dir().context("the working directory has gone")?);
        Ok(Self { name, identifier: None, mode: None, settings: AgentSettings::default(), program, workplace })
    }

    /// Whether it runs in a pane or a tab on this machine.
    pub fn needs_terminal(&self) -> bool {
        self.workplace != Workplace::Remote && self.program.runner().has_terminal()
    }

    pub fn handle(&self) -> Handle {
        Handle::of(self.identifier.as_ref().unwrap_or(&self.name))
    }

    /// The first word of the agent's command line.
    pub fn executable(&self) -> &str {
        self.program.command.first().map_or(self.program.cli.name(), String::as_str)
    }

    /// Fails if the agent is to run on this machine and its program, or its sandbox, is not there.
    pub fn ensure_installed(&self) -> Result<()> {
        self.ensure_on_path(env::var_os("PATH").as_deref())
    }

    /// The same for another shell's `PATH`.
    pub fn ensure_on_path(&self, search_path: Option<&OsStr>) -> Result<()> {
        let folder = match &self.workplace {
            Workplace::Folder(folder) | Workplace::Worktree(folder) => folder,
            Workplace::Remote => return Ok(()),
        };
        if let Some(how_to_install) = install_hint_for_path(self.program.cli, search_path) {
            bail!(how_to_install);
        }
        if let Some(program) = self.program.command.first() {
            let is_found = which::which_in(program, search_path, folder).is_ok();
            ensure!(is_found, "@{} runs `{program}`, which cannot be found", self.handle());
        }
        if self.program.sandbox.is_some()
            && let Err(why) = ensure_sandbox_works(search_path, folder)
        {
            bail!("@{} cannot have its sandbox: {why:#}", self.handle());
        }
        Ok(())
    }

    /// The folder that the agent works in, or `None` for a remote agent. A worktree is made if it is not there yet.
    pub fn ensure_folder(&self, room: &RoomName, room_key: &RoomKey) -> Result<Option<ReadyFolder>> {
        match &self.workplace {
            Workplace::Folder(folder) => Ok(Some(ReadyFolder { path: folder.clone(), warning: None })),
            Workplace::Worktree(project) => self.ensure_worktree(project, room, room_key).map(Some),
            Workplace::Remote => Ok(None),
        }
    }

    fn ensure_worktree(&self, project: &Path, room: &RoomName, room_key: &RoomKey) -> Result<ReadyFolder> {
        let handle = self.handle();
        let room_worktrees = paths::worktrees_of(room, room_key)?;
        paths::link_to_project(&room_worktrees, project)?;
        let path = room_worktrees.join(slug(&handle));
        let branch = format!("agent-room/{}/{}", slug(room), slug(&handle));
        let warning = worktree::ensure_exists(project, &path, &branch, &handle)?;
        Ok(ReadyFolder { path, warning })
    }
}

pub struct ReadyFolder {
    pub path: PathBuf,
    /// What went wrong while it was made.
    pub warning: Option<String>,
}
