//! The plugin and the flags that connect Copilot CLI for one launch. None of the user's settings is touched.

use std::{env, ffi::OsString, fs, path::PathBuf};

use agent_room_protocol::{PermissionLevel, client::SOCKET_VARIABLE};
use anyhow::{Result, ensure};
use serde_json::json;

use crate::{
    copies,
    drivers::{
        flags::Flag,
        levels::{LevelFlags, LevelLaunch},
        setup::{Setup, config_folder, utf8},
    },
};

pub const LEVEL_FLAGS: LevelFlags = LevelFlags {
    replaced: &[
        Flag::switch(&["--allow-all", "--yolo"]),
        Flag::switch(&["--allow-all-tools"]),
        Flag::switch(&["--allow-all-paths"]),
        Flag::switch(&["--assisted-approval"]),
        Flag::switch(&["--autopilot"]),
    ],
    has_settings_in: |args| Flag::with_value(&["--allow-tool"]).is_in(args),
    for_launch: level_flags,
    read_only_gap: |_| None,
};

const FEATURES_VARIABLE: &str = "COPILOT_CLI_ENABLED_FEATURE_FLAGS";
/// Without this, Copilot CLI asks at each new session whether our extension may see its permission requests.
const ALLOW_EXTENSION: &str = "--allow-tool=extension-permission-access(plugin:agent-room:relay)";

/// A denial comes before the user's allow rules. At the other levels Copilot CLI asks, and the relay answers.
fn level_flags(launch: &LevelLaunch<'_>) -> Result<Vec<String>> {
    Ok(match launch.level {
        PermissionLevel::ReadOnly => vec!["--deny-tool=write".into(), "--deny-tool=shell".into()],
        PermissionLevel::Ask | PermissionLevel::Edit | PermissionLevel::All => Vec::new(),
    })
}

pub fn copilot_folder() -> PathBuf {
    config_folder("COPILOT_HOME", ".copilot")
}

/// A session has this file from its first prompt on.
pub fn can_resume(session: &str) -> bool {
    session_folder(session).join("events.jsonl").is_file()
}

/// A process that is killed leaves its lock. Until the system has cleared that process away, the next one would ask
/// whether to resume a session that is in use.
pub fn remove_lock(session: &str, pid: u64) {
    // A process that has ended in good order has left none.
    let _ = fs::remove_file(session_folder(session).join(format!("inuse.{pid}.lock")));
}

fn session_folder(session: &str) -> PathBuf {
    copilot_folder().join("session-state").join(session)
}

/// Also writes the plugin that the argv names.
pub fn pane_argv(setup: &Setup, user_args: &[OsString], resume: Option<&str>) -> Result<Vec<OsString>> {
    let plugin = setup.folder.join("plugin");
    fs::create_dir_all(plugin.join("extensions/relay"))?;
    fs::write(plugin.join("plugin.json"), json!({"name": "agent-room"}).to_string())?;
    fs::write(plugin.join("package.json"), json!({"type": "module"}).to_string())?;
    fs::write(plugin.join("extensions/relay/extension.mjs"), include_str!("extension.js"))?;
    fs::write(plugin.join("extensions/relay_link.js"), include_str!("../relay_link.js"))?;

    let mut flags = vec![format!("--plugin-dir={}", utf8(&plugin)?), ALLOW_EXTENSION.into()];
    flags.extend(resume.map(|session| format!("--resume={session}")));
    argv(setup, flags, user_args)
}

/// Nobody could answer the questions of the tool `ask_user`.
pub fn headless_argv(setup: &Setup, user_args: &[OsString]) -> Result<Vec<OsString>> {
    argv(setup, vec!["--acp".into(), "--no-ask-user".into()], user_args)
}

fn argv(setup: &Setup, mut flags: Vec<String>, user_args: &[OsString]) -> Result<Vec<OsString>> {
    ensure_can_start_in_sandbox(setup)?;
    let server = json!({
        "type": "local",
        "command": utf8(&setup.exe)?,
        "args": ["mcp"],
        "env": {SOCKET_VARIABLE: utf8(&setup.socket)?},
        "tools": ["*"],
        "deferTools": "never",
    });
    // The human attaches files for the agent to read here. Copilot CLI does not start if the folder is missing.
    let copies = copies::folder_in(&setup.folder);
    fs::create_dir_all(&copies)?;
    // These flags add to the user's own. In the `=` form they do not swallow the arguments that follow.
    flags.push(format!("--additional-mcp-config={}", json!({"mcpServers": {"agent_room": server}})));
    flags.push("--allow-tool=agent_room".into());
    flags.push(format!("--add-dir={}", utf8(&copies)?));

    let mut argv: Vec<OsString> = vec!["copilot".into()];
    argv.extend(flags.into_iter().map(OsString::from));
    argv.extend_from_slice(user_args);
    Ok(argv)
}

/// At its first start Copilot CLI replaces this file. In a sandbox it cannot, and exits without a word.
fn ensure_can_start_in_sandbox(setup: &Setup) -> Result<()> {
    let state = fs::read_to_string(copilot_folder().join("config.json")).unwrap_or_default();
    let can_start = setup.sandbox.is_none() || state.contains("firstLaunchAt");
    ensure!(can_start, "Copilot CLI cannot have its first start in a sandbox; run `copilot` once by itself");
    Ok(())
}

/// A level takes the place of this variable, as it does of `--allow-all-tools`.
pub fn level_variables(level: Option<PermissionLevel>) -> Vec<(&'static str, String)> {
    let allows_less = level.is_some_and(|level| level != PermissionLevel::All);
    if allows_less { vec![("COPILOT_ALLOW_ALL", "false".into())] } else { Vec::new() }
}

/// Turns extensions on, and no other experimental feature.
pub fn features_variable() -> (&'static str, String) {
    let users = env::var(FEATURES_VARIABLE).unwrap_or_default();
    (FEATURES_VARIABLE, format!("{users},EXTENSIONS").trim_start_matches(',').into())
}

/// The user's arguments, less those that choose or start a conversation.
pub fn without_conversation_choice(args: &[OsString]) -> Vec<OsString> {
    let mut kept = args.to_vec();
    for flag in [
        Flag::switch(&["--continue"]),
        Flag::with_value(&["--session-id"]),
        Flag::with_value(&["--name", "-n"]),
        Flag::with_value(&["--interactive", "-i"]),
    ] {
        flag.take(&mut kept);
    }
    // The value of `--resume` is optional.
    while let Some(index) = kept.iter().position(|arg| arg == "--resume" || arg == "-r") {
        let has_value = kept.get(index + 1).is_some_and(|next| !next.to_string_lossy().starts_with('-'));
        kept.drain(index..=index + usize::from(has_value));
    }
    Flag::with_value(&["--resume", "-r"]).take(&mut kept);
    kept
}
