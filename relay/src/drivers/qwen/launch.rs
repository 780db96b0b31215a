//! The flags that connect Qwen Code for one launch. None of the user's settings is touched.

use std::{ffi::OsString, fs, path::Path};

use agent_room_protocol::client::SOCKET_VARIABLE;
use anyhow::{Context, Result, bail};
use serde_json::{Map, Value, json};

use crate::{
    copies,
    drivers::{
        flags::Flag,
        setup::{Setup, utf8},
    },
};

const MCP_CONFIG: Flag = Flag::with_value(&["--mcp-config"]);
const ALLOWED_SERVERS: Flag = Flag::with_value(&["--allowed-mcp-server-names"]);
/// Qwen Code has one input file and one stream of events, and the room needs both.
const PANE_FLAGS: [Flag; 3] =
    [Flag::with_value(&["--input-file"]), Flag::with_value(&["--json-file"]), Flag::with_value(&["--json-fd"])];

pub fn pane_argv(setup: &Setup, flags: &[String], args: &[OsString], resume: Option<&str>) -> Result<Vec<OsString>> {
    if let Some(flag) = PANE_FLAGS.iter().find(|flag| flag.is_in(args)) {
        bail!("the room gives Qwen Code its own {}, so take that out of its args", flag.name());
    }
    let Some(session) = resume else { return argv(setup, flags, args) };
    argv(setup, &[flags, &[format!("--resume={session}")]].concat(), &without_conversation_choice(args))
}

pub fn headless_argv(setup: &Setup, args: &[OsString]) -> Result<Vec<OsString>> {
    // Nobody could fill in this tool's form.
    argv(setup, &["--acp".into(), "--exclude-tools=ask_user_question".into()], args)
}

fn argv(setup: &Setup, flags: &[String], user_args: &[OsString]) -> Result<Vec<OsString>> {
    let mut user_args = user_args.to_vec();
    let mcp_config = setup.folder.join("mcp.json");
    write_mcp_config(setup, MCP_CONFIG.take(&mut user_args).pop(), &mcp_config)?;

    let mut argv: Vec<OsString> = vec!["qwen".into()];
    argv.extend(flags.iter().map(OsString::from));
    // These flags are lists, which add to the user's own.
    argv.push("--allowed-tools=mcp__agent_room".into());
    argv.push(format!("--include-directories={}", utf8(&copies::folder_in(&setup.folder))?).into());
    if ALLOWED_SERVERS.is_in(&user_args) {
        argv.push("--allowed-mcp-server-names=agent_room".into());
    }
    // This comes last, because a list would swallow a word that follows it.
    argv.push(format!("--mcp-config={}", utf8(&mcp_config)?).into());
    argv.extend(user_args);
    Ok(argv)
}

/// Qwen Code takes only one `--mcp-config`, so ours has the user's servers too. Those may have keys, which is why it
/// is a file.
fn write_mcp_config(setup: &Setup, users_config: Option<String>, path: &Path) -> Result<()> {
    let mut servers = match users_config {
        Some(config) => servers_in(&config).context("its --mcp-config is not JSON, or a file of JSON")?,
        None => Map::new(),
    };
    let environment = json!({SOCKET_VARIABLE: utf8(&setup.socket)?});
    let server = json!({"command": utf8(&setup.exe)?, "args": ["mcp"], "env": environment, "alwaysLoadTools": true});
    servers.insert("agent_room".into(), server);
    Ok(fs::write(path, json!({ "mcpServers": servers }).to_string())?)
}

fn servers_in(config: &str) -> Result<Map<String, Value>> {
    let text = if Path::new(config).is_file() { fs::read_to_string(config)? } else { config.into() };
    let mut config: Map<String, Value> = serde_json::from_str(&text)?;
    Ok(match config.remove("mcpServers") {
        Some(servers) => serde_json::from_value(servers)?,
        None => config,
    })
}

/// The user's arguments, less those that choose a conversation or give it a first prompt.
pub fn without_conversation_choice(args: &[OsString]) -> Vec<OsString> {
    let mut args = args.to_vec();
    // With no id after it, this flag opens a menu.
    while let Some(index) = args.iter().position(|arg| arg == "--resume" || arg == "-r") {
        let has_id = args.get(index + 1).is_some_and(|next| !next.to_string_lossy().starts_with('-'));
        args.drain(index..=index + usize::from(has_id));
    }
    Flag::with_value(&["--resume", "--session-id", "--prompt-interactive", "-i"]).take(&mut args);
    Flag::switch(&["--continue", "-c", "--fork-session"]).take(&mut args);
    args
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_restart_keeps_all_but_the_choice_of_conversation() {
        let args = "-c -r --model m --resume x --resume=y --session-id z -i hello --debug -r".split(' ');
        let args: Vec<OsString> = args.map(OsString::from).collect();
        assert_eq!(without_conversation_choice(&args), ["--model", "m", "--debug"]);
    }

    #[test]
    fn the_users_servers_are_read_in_either_form() {
        for config in [r#"{"mcpServers": {"db": {}}}"#, r#"{"db": {}}"#] {
            assert_eq!(Value::from(servers_in(config).unwrap()), json!({"db": {}}));
        }
        assert!(servers_in("no-such-file.json").is_err());
    }
}
