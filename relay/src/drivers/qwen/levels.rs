//! Qwen Code's flags for each permission level. The user's deny rules hold at all of them.

use agent_room_protocol::PermissionLevel;
use anyhow::Result;

use crate::drivers::{
    flags::Flag,
    levels::{LevelFlags, LevelLaunch},
};

pub const LEVEL_FLAGS: LevelFlags = LevelFlags {
    replaced: &[Flag::with_value(&["--approval-mode"]), Flag::switch(&["--yolo", "-y"])],
    has_settings_in: |_| false,
    for_launch,
    read_only_gap: |_| None,
};

/// These become deny rules, which come before the user's allow rules. A subagent can be given a new worktree.
const NO_WRITING_TOOLS: &str = "--exclude-tools=edit,write_file,notebook_edit,run_shell_command,monitor,agent,workflow,\
    enter_worktree,exit_worktree,create_sub_session,artifact,image_gen,save_memory";
const ASKING_MODE: &str = "--approval-mode=default";

/// The mode `auto-edit` allows edits anywhere, so at `edit` Qwen Code asks, and the relay answers by the level.
fn for_launch(launch: &LevelLaunch<'_>) -> Result<Vec<String>> {
    Ok(match launch.level {
        PermissionLevel::ReadOnly => vec![NO_WRITING_TOOLS.into(), ASKING_MODE.into()],
        PermissionLevel::Ask | PermissionLevel::Edit => vec![ASKING_MODE.into()],
        PermissionLevel::All => vec!["--approval-mode=yolo".into()],
    })
}
