//! How a kind of agent is held to a permission level.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use agent_room_protocol::PermissionLevel;
use anyhow::Result;

use super::flags::Flag;

pub enum Levels {
    /// The CLI has settings of its own for one launch.
    Flags(LevelFlags),
    /// All that we can do is answer the agent's requests.
    Answers,
    /// The agent has no way to write.
    AlwaysReadOnly,
    /// The agent never asks us.
    Unsupported,
}

pub struct LevelFlags {
    /// The flags by which a user chooses the CLI's permissions. A level takes their place.
    pub replaced: &'static [Flag],
    /// Whether the user's arguments choose the CLI's permissions in another way, over which a level wins.
    pub has_settings_in: fn(&[OsString]) -> bool,
    pub for_launch: fn(&LevelLaunch<'_>) -> Result<Vec<String>>,
    /// Why a read-only agent could write there after all, as a clause about it.
    pub read_only_gap: fn(&Surroundings<'_>) -> Option<String>,
}

pub struct LevelLaunch<'a> {
    pub level: PermissionLevel,
    pub user_args: &'a [OsString],
    /// The relay's own folder, for any file that a flag names.
    pub private_folder: &'a Path,
    pub surroundings: Surroundings<'a>,
}

/// Where an agent runs.
pub struct Surroundings<'a> {
    pub folder: &'a Path,
    pub environment: &'a [(OsString, OsString)],
    pub is_headless: bool,
}

impl Surroundings<'_> {
    pub fn path_in(&self, variable: &str) -> Option<PathBuf> {
        let (_, value) = self.environment.iter().find(|(name, value)| name == variable && !value.is_empty())?;
        Some(value.into())
    }
}
