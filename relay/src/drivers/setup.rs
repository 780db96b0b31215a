//! What a driver needs to connect its agent to the relay, and the environment that the agent runs in.

use std::{
    env,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

use agent_room_model::Endpoint;
use agent_room_protocol::{Handle, PermissionLevel, client::SOCKET_VARIABLE};
use anyhow::{Context, Result};
use portable_pty::CommandBuilder;

use crate::{
    processes::MARK_VARIABLE,
    sandbox::{Sandbox, Stdin},
};

/// An agent never gets a token. It reaches the room through the relay's socket.
const TOKEN_VARIABLE: &str = "AGENT_ROOM_TOKEN";

#[derive(Clone)]
pub struct Setup {
    pub handle: Handle,
    /// The value that the processes of this agent, and of no other, have in their environment.
    pub mark: String,
    /// The agent-room binary, which the agent runs for its MCP server and its hooks.
    pub exe: PathBuf,
    /// A private folder, which is removed when the relay ends.
    pub folder: PathBuf,
    pub socket: PathBuf,
    /// The variables that would tell the agent that it runs inside another agent's CLI.
    pub nesting_markers: Vec<&'static str>,
    pub sandbox: Option<Sandbox>,
    /// For a driver that sets the permission level in another way than by flags.
    pub permissions: Option<PermissionLevel>,
    /// Where a bare model is served.
    pub endpoint: Option<Endpoint>,
}

impl Setup {
    /// The shell command that hands a hook's event to `Driver::on_hook`.
    pub(super) fn hook_command(&self) -> Result<String> {
        Ok(shell_words::join([utf8(&self.exe)?, "hook"]))
    }

    /// The agent's whole environment: the relay's own, with the socket in the place of any token.
    pub fn environment(&self) -> Vec<(OsString, OsString)> {
        let mut variables: Vec<_> = env::vars_os().filter(|(name, _)| self.is_inherited(name)).collect();
        variables.push((SOCKET_VARIABLE.into(), self.socket.clone().into()));
        variables.push((MARK_VARIABLE.into(), self.mark.clone().into()));
        variables
    }

    fn is_inherited(&self, name: &OsStr) -> bool {
        name != TOKEN_VARIABLE && !self.nesting_markers.iter().any(|marker| name == *marker)
    }

    /// What is run in the place of `argv`. Every process of an agent is started through this.
    pub fn confine(&self, argv: Vec<OsString>, stdin: Stdin) -> Result<Vec<OsString>> {
        match &self.sandbox {
            Some(sandbox) => sandbox.wrap(argv, stdin).context("cannot make its sandbox"),
            None => Ok(argv),
        }
    }

    /// A command that runs `argv` under a PTY, in the current folder and with the agent's environment.
    pub fn pty_command(&self, argv: Vec<OsString>) -> Result<CommandBuilder> {
        let mut command = CommandBuilder::from_argv(self.confine(argv, Stdin::Terminal)?);
        command.cwd(env::current_dir().context("its folder has gone")?);
        command.env_clear();
        for (name, value) in self.environment() {
            command.env(name, value);
        }
        Ok(command)
    }
}

/// The path as text. The CLIs take paths inside JSON and TOML, which hold only UTF-8.
pub fn utf8(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("{} is not UTF-8, which the agent needs it to be", path.display()))
}

/// The folder that `variable` names, or else the folder `default` in the user's home.
pub fn config_folder(variable: &str, default: &str) -> PathBuf {
    match env::var_os(variable) {
        Some(folder) => folder.into(),
        None => env::home_dir().unwrap_or_default().join(default),
    }
}
