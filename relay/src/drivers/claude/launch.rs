//! The plugin and the flags that connect Claude Code for one launch. None of the user's settings is touched.

use std::{ffi::OsString, fs};

use agent_room_protocol::client::SOCKET_VARIABLE;
use anyhow::Result;
use serde_json::{Value, json};

use crate::drivers::setup::{Setup, utf8};

/// A permission hook waits for the human, who may be away for the day.
const HOOK_SECONDS: u64 = 24 * 60 * 60;

pub fn argv(setup: &Setup, args: &[OsString], resume: Option<&str>) -> Result<Vec<OsString>> {
    let plugin = setup.folder.join("plugin");
    let socket = utf8(&setup.socket)?;
    let hook = json!([{"hooks": [{"type": "command", "command": setup.hook_command()?, "timeout": HOOK_SECONDS}]}]);
    let hooks = json!({"modules": ["./register.js"], "hooks": {"SessionStart": hook, "PermissionRequest": hook}});
    for (folder, name, text) in [
        (".claude-plugin", "plugin.json", json!({"name": "agent-room"}).to_string()),
        ("hooks", "hooks.json", hooks.to_string()),
        (
            "hooks",
            "register.js",
            include_str!("register.js").replace("\"SOCKET_PATH\"", &Value::from(socket).to_string()),
        ),
    ] {
        fs::create_dir_all(plugin.join(folder))?;
        fs::write(plugin.join(folder).join(name), text)?;
    }

    // Hooks go in a plugin because a second `--settings` would replace the first.
    connected(setup, &[&format!("--plugin-dir={}", utf8(&plugin)?)], args, resume)
}

/// With the room's tools. These flags all add up, and in the `=` form they do not swallow the user's arguments.
pub fn connected(setup: &Setup, flags: &[&str], args: &[OsString], resume: Option<&str>) -> Result<Vec<OsString>> {
    let env = json!({SOCKET_VARIABLE: utf8(&setup.socket)?});
    let server = json!({"command": utf8(&setup.exe)?, "args": ["mcp"], "env": env, "alwaysLoad": true});
    let tools = format!("--mcp-config={}", json!({"mcpServers": {"agent_room": server}}));
    let mut argv: Vec<OsString> = [&["claude"], flags, &[&tools, "--allowedTools=mcp__agent_room"]]
        .concat()
        .into_iter()
        .map(Into::into)
        .collect();
    match resume {
        Some(id) => argv.extend([format!("--resume={id}").into()].into_iter().chain(without_conversation(args))),
        None => argv.extend_from_slice(args),
    }
    Ok(argv)
}

/// The user's arguments, less those that choose a conversation.
fn without_conversation(args: &[OsString]) -> Vec<OsString> {
    let mut rest = args.iter().peekable();
    let mut kept = Vec::new();
    while let Some(arg) = rest.next() {
        let word = arg.to_string_lossy();
        match word.split('=').next() {
            Some("--resume" | "-r" | "--session-id") if !word.contains('=') => {
                rest.next_if(|value| !value.to_string_lossy().starts_with('-'));
            }
            Some("--resume" | "--session-id" | "--continue" | "-c" | "--fork-session") => {}
            _ => kept.push(arg.clone()),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_restart_keeps_all_but_the_choice_of_conversation() {
        let args = ["-c", "--model", "opus", "--session-id", "x", "--resume=y", "-r", "--verbose"].map(OsString::from);
        assert_eq!(without_conversation(&args), ["--model", "opus", "--verbose"]);
    }
}
