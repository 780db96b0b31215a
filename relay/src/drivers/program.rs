//! Which program an agent is, and the driver for it.

use std::{ffi::OsString, path::Path};

use agent_room_model::Endpoint;
use agent_room_protocol::{PermissionLevel, RunnerKind};
use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::{
    descriptor::{PaneOptions, PaneSupport, StreamFactory},
    driver::Driver,
    kinds::Cli,
    levels::{LevelLaunch, Levels, Surroundings},
    patterns::Patterns,
};
use crate::sandbox::SandboxGrants;

/// Job files store this as JSON, so the names of its fields cannot change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub cli: Cli,
    pub headless: bool,
    /// The start of the argv, for kinds that have no program of their own.
    pub command: Vec<String>,
    pub args: Vec<OsString>,
    pub patterns: Patterns,
    /// This is set if the program runs in a sandbox.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<SandboxGrants>,
    /// Without a level, the CLI's own settings decide.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub permissions: Option<PermissionLevel>,
    /// This is set if the agent is a bare model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub endpoint: Option<Endpoint>,
}

impl Program {
    /// The agent gets a pane if its kind can have one.
    pub fn new(cli: Cli, args: Vec<OsString>) -> Self {
        Self {
            cli,
            headless: !cli.can_have_pane(),
            command: Vec::new(),
            args,
            patterns: Patterns::default(),
            sandbox: None,
            permissions: (!cli.can_write()).then_some(PermissionLevel::ReadOnly),
            endpoint: None,
        }
    }

    pub fn runner(&self) -> RunnerKind {
        if self.headless {
            RunnerKind::Headless
        } else if self.cli.is_shell() {
            RunnerKind::Shell
        } else {
            RunnerKind::Pane
        }
    }

    /// Makes the program that of a run with no pane. Such a run must not join the conversation of its agent's pane.
    pub fn leave_pane(&mut self) {
        if let Some(product) = self.cli.product().filter(|_| !self.headless) {
            self.args = (product.without_conversation_choice)(&self.args);
        }
        self.headless = true;
    }

    /// Fails if the agent's kind cannot have that level, or if its arguments already do what a level would.
    pub fn ensure_can_have_level(&self, level: PermissionLevel) -> Result<()> {
        if !self.cli.can_write() && level != PermissionLevel::ReadOnly {
            bail!("cli = \"{}\" cannot change files, so its level is always read-only", self.cli.name());
        }
        if !self.cli.has_levels() {
            bail!("cli = \"{}\" never asks the room, so it has no permission level", self.cli.name());
        }
        match self.permission_flag() {
            Some(flag) => bail!("give a permission level or {flag}, not both"),
            None => Ok(()),
        }
    }

    /// Whether the user's arguments choose the CLI's permissions.
    pub fn has_permission_args(&self) -> bool {
        let Levels::Flags(flags) = &self.cli.descriptor().levels else { return false };
        self.permission_flag().is_some() || (flags.has_settings_in)(&self.args)
    }

    /// A flag among the user's arguments that chooses the CLI's permissions.
    fn permission_flag(&self) -> Option<&'static str> {
        let Levels::Flags(flags) = &self.cli.descriptor().levels else { return None };
        flags.replaced.iter().find(|flag| flag.is_in(&self.args)).map(|flag| flag.name())
    }

    /// Puts the CLI's flags for the permission level in the place of those that the user has given.
    pub(crate) fn apply_level(&mut self, surroundings: Surroundings<'_>, private_folder: &Path) -> Result<()> {
        let (Some(level), Levels::Flags(flags)) = (self.permissions, &self.cli.descriptor().levels) else {
            return Ok(());
        };
        for flag in flags.replaced {
            flag.take(&mut self.args);
        }
        let ours = (flags.for_launch)(&LevelLaunch { level, user_args: &self.args, private_folder, surroundings })?;
        self.args.splice(..0, ours.into_iter().map(OsString::from));
        Ok(())
    }

    /// The user's command, if there is one, and then the user's arguments.
    pub(crate) fn argv(&self) -> Vec<OsString> {
        let mut argv: Vec<OsString> = self.command.iter().map(OsString::from).collect();
        argv.extend_from_slice(&self.args);
        argv
    }

    /// Makes the driver for an agent in a pane.
    pub(crate) fn driver(&self, resume: Option<String>) -> Result<Box<dyn Driver>> {
        let Some(PaneSupport::Driver(create)) = self.cli.descriptor().pane else {
            bail!("{} has no driver for a pane", self.cli.name());
        };
        create(PaneOptions { command: &self.command, patterns: &self.patterns, resume })
    }

    /// What makes the driver for each process of a headless agent.
    pub(crate) fn stream_factory(&self) -> Result<StreamFactory> {
        self.cli.descriptor().headless.with_context(|| format!("{} cannot be headless", self.cli.name()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_program_in_a_job_file_of_the_first_release_can_be_read() {
        let stored = json!({
            "cli": "Claude",
            "headless": true,
            "command": [],
            "args": [{"Unix": [45, 99]}],
            "patterns": {"ready": null, "busy": null, "dialog": null},
        });
        let program: Program = serde_json::from_value(stored.clone()).unwrap();
        assert_eq!(program, Program { headless: true, ..Program::new(Cli::Claude, vec!["-c".into()]) });
        assert_eq!(serde_json::to_value(&program).unwrap(), stored);
    }

    #[test]
    fn a_run_leaves_the_conversation_of_the_pane_and_keeps_the_users_choice_of_permissions() {
        let args = ["resume", "--last", "-c", "sandbox_mode=read-only"].map(OsString::from);
        let mut program = Program::new(Cli::Codex, args.to_vec());
        program.leave_pane();
        assert_eq!(program.args, args[2..]);
        assert!(program.headless && program.has_permission_args());
        assert!(!Program::new(Cli::Codex, vec!["-c".into(), "model=x".into()]).has_permission_args());
    }

    #[test]
    fn a_kind_never_gets_the_driver_of_another() {
        assert!(Program::new(Cli::Gemini, Vec::new()).driver(None).is_err());
        assert!(Program::new(Cli::Shell, Vec::new()).driver(None).is_err());
        assert!(Program::new(Cli::Custom, Vec::new()).stream_factory().is_err());
    }
}
