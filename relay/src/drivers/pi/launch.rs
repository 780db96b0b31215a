//! The extension and the flags that connect Pi for one launch. None of the user's settings is touched.

use std::{ffi::OsString, fs};

use agent_room_protocol::{PermissionLevel, client::SOCKET_VARIABLE};
use anyhow::Result;
use serde_json::{Value, json};

use crate::drivers::{
    flags::Flag,
    levels::{LevelFlags, LevelLaunch},
    setup::{Setup, utf8},
};

/// The extension holds Pi to a level. The flags only give a read-only agent something to search with.
pub const LEVEL_FLAGS: LevelFlags =
    LevelFlags { replaced: &[], has_settings_in: |_| false, for_launch: level_flags, read_only_gap: |_| None };

const CONVERSATION_FLAGS: [Flag; 2] =
    [Flag::with_value(&["--session", "--session-id", "--fork"]), Flag::switch(&["--continue", "-c", "--resume", "-r"])];
const TOOLS_FLAGS: [&str; 2] = ["--tools", "-t"];

fn level_flags(launch: &LevelLaunch<'_>) -> Result<Vec<String>> {
    // The user's own `--tools` comes later, and takes the place of this one.
    let flags: &[&str] = if launch.level == PermissionLevel::ReadOnly { &["--tools", "+grep,+find,+ls"] } else { &[] };
    Ok(flags.iter().map(|flag| flag.to_string()).collect())
}

/// Also writes the extension that the argv names. Pi takes no flag in the form `--name=value`.
pub fn argv(setup: &Setup, flags: &[&str], user_args: &[OsString], resume: Option<&str>) -> Result<Vec<OsString>> {
    let mut argv: Vec<OsString> = vec!["pi".into(), "--extension".into(), write_extension(setup)?];
    argv.extend(flags.iter().map(OsString::from));
    let user_args = with_room_tools(user_args);
    match resume {
        Some(session) => {
            argv.extend(["--session-id".into(), session.into()]);
            argv.extend(without_conversation_choice(&user_args));
        }
        None => argv.extend(user_args),
    }
    Ok(argv)
}

/// Returns the path of the extension's main file.
fn write_extension(setup: &Setup) -> Result<OsString> {
    let socket = utf8(&setup.socket)?;
    let settings = json!({
        "socket": socket,
        "server": {"command": utf8(&setup.exe)?, "args": ["mcp"], "env": {SOCKET_VARIABLE: socket}},
        "hasLevel": setup.permissions.is_some(),
    });
    let quoted_settings = Value::from(settings.to_string()).to_string();

    // Pi lists an extension by the name of its folder.
    let folder = setup.folder.join("agent-room");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("pane.js"), include_str!("pane.js"))?;
    let main_file = folder.join("index.js");
    fs::write(&main_file, include_str!("extension.js").replace("\"SETTINGS\"", &quoted_settings))?;
    Ok(main_file.into())
}

/// A list of tools hides those that it does not name, unless each of its entries only adds or removes one.
fn with_room_tools(args: &[OsString]) -> Vec<OsString> {
    let mut args = args.to_vec();
    for index in 1..args.len() {
        let is_list = TOOLS_FLAGS.iter().any(|flag| args[index - 1] == *flag);
        if is_list && !args[index].to_string_lossy().starts_with(['+', '-']) {
            args[index].push(",mcp__agent_room__*");
        }
    }
    args
}

/// The user's arguments, less those that choose a conversation.
pub fn without_conversation_choice(args: &[OsString]) -> Vec<OsString> {
    let mut args = args.to_vec();
    for flag in &CONVERSATION_FLAGS {
        flag.take(&mut args);
    }
    args
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_restart_keeps_all_but_the_choice_of_conversation() {
        let args = ["-c", "--session-dir", "d", "--session", "x", "--fork", "y", "-r", "--verbose"].map(OsString::from);
        assert_eq!(without_conversation_choice(&args), ["--session-dir", "d", "--verbose"]);
    }

    #[test]
    fn a_list_of_tools_does_not_hide_the_rooms() {
        assert_eq!(with_room_tools(&["-t".into(), "read".into()]), ["-t", "read,mcp__agent_room__*"]);
        assert_eq!(with_room_tools(&["--tools".into(), "-bash".into()]), ["--tools", "-bash"]);
    }
}
