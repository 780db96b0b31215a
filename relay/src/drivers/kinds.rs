//! The kinds of agent, and the driver for each.

use std::ffi::OsString;

use agent_room_protocol::{RunnerKind, team};
use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Driver, acp, claude, codex, command, custom, demo, stream::Stream};
use crate::machine::Signal;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cli {
    Claude,
    Codex,
    Gemini,
    Acp,
    Command,
    Custom,
    Shell,
    Demo,
}

/// What people need to know of a real CLI.
pub struct Product {
    pub title: &'static str,
    pub package: &'static str,
    /// The version that the end-to-end tests run.
    pub tested: &'static str,
}

impl Cli {
    /// Those that a team file can name.
    pub const OFFERED: [Self; 7] =
        [Self::Claude, Self::Codex, Self::Gemini, Self::Acp, Self::Command, Self::Custom, Self::Shell];
    /// Those that are products, in the order in which we prefer them.
    pub const PRODUCTS: [Self; 3] = [Self::Claude, Self::Codex, Self::Gemini];

    /// The participant's `client`, and for a product also its program.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Acp => "acp",
            Self::Command => "command",
            Self::Custom => "custom",
            Self::Shell => team::SHELL,
            Self::Demo => "demo",
        }
    }

    /// What an agent of this kind is called if nobody names it.
    pub fn usual_name(self) -> &'static str {
        match self {
            Self::Claude => "cc",
            Self::Shell => "sh",
            other => other.name(),
        }
    }

    pub fn product(self) -> Option<&'static Product> {
        match self {
            Self::Claude => Some(&claude::PRODUCT),
            Self::Codex => Some(&codex::PRODUCT),
            Self::Gemini => Some(&acp::GEMINI),
            _ => None,
        }
    }

    pub fn can_have_pane(self) -> bool {
        !matches!(self, Self::Gemini | Self::Acp | Self::Command)
    }

    pub fn can_be_headless(self) -> bool {
        !matches!(self, Self::Custom | Self::Shell | Self::Demo)
    }

    /// Whether we give it the room's tools.
    pub fn has_tools(self) -> bool {
        !matches!(self, Self::Command | Self::Custom | Self::Shell)
    }

    /// Whether only the user can say which program it is.
    pub fn needs_command(self) -> bool {
        matches!(self, Self::Acp | Self::Command | Self::Custom)
    }

    /// `conversation`, unless the CLI no longer has it. Then the room is told.
    pub(crate) fn resumable(self, conversation: Option<String>, signals: &mut Vec<Signal>) -> Option<String> {
        let is_there = match (self, &conversation) {
            (Self::Claude, Some(id)) => claude::can_resume(id),
            (Self::Codex, Some(id)) => codex::can_resume(id),
            _ => true,
        };
        signals.extend((!is_there).then(super::conversation_lost));
        conversation.filter(|_| is_there)
    }
}

/// All that says which program an agent is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub cli: Cli,
    pub headless: bool,
    /// The start of the argv, for kinds that have no program of their own.
    pub command: Vec<String>,
    pub args: Vec<OsString>,
    pub patterns: custom::Patterns,
}

impl Program {
    pub fn new(cli: Cli, args: Vec<OsString>) -> Self {
        Self { cli, headless: !cli.can_have_pane(), command: Vec::new(), args, patterns: custom::Patterns::default() }
    }

    pub fn runner(&self) -> RunnerKind {
        if self.headless {
            RunnerKind::Headless
        } else if self.cli == Cli::Shell {
            RunnerKind::Shell
        } else {
            RunnerKind::Pane
        }
    }

    pub(crate) fn argv(&self) -> Vec<OsString> {
        self.command.iter().map(Into::into).chain(self.args.iter().cloned()).collect()
    }

    /// For an agent in a pane.
    pub(crate) fn driver(&self, resume: Option<String>) -> Result<Box<dyn Driver>> {
        Ok(match self.cli {
            Cli::Claude => Box::new(claude::Claude::resuming(resume)),
            Cli::Codex => Box::new(codex::Codex::resuming(resume)),
            Cli::Demo => Box::<demo::Demo>::default(),
            _ => Box::new(custom::Custom::new(self.command.clone(), &self.patterns)?),
        })
    }

    /// For one process of a headless agent.
    pub(crate) fn stream(&self) -> Box<dyn Stream> {
        match self.cli {
            Cli::Claude => Box::<claude::ClaudeStream>::default(),
            Cli::Codex => Box::<codex::CodexStream>::default(),
            Cli::Gemini | Cli::Acp => Box::<acp::Acp>::default(),
            _ => Box::<command::Command>::default(),
        }
    }
}
