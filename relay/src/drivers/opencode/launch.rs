//! The arguments and variables that connect OpenCode for one launch. None of the user's files is touched.

use std::{env, ffi::OsString, fs, net::TcpListener, path::PathBuf};

use agent_room_protocol::{PermissionLevel, client::SOCKET_VARIABLE};
use anyhow::{Context, Result, bail};
use serde_json::json;

use super::{
    api::{Choice, Model},
    levels, settings,
};
use crate::{
    copies,
    drivers::{
        flags::Flag,
        setup::{Setup, config_folder, utf8},
    },
};

pub type Variables = Vec<(&'static str, String)>;

pub const SESSION: Flag = Flag::with_value(&["--session", "-s"]);
const AGENT: Flag = Flag::with_value(&["--agent"]);
const MODEL: Flag = Flag::with_value(&["--model", "-m"]);
const CONVERSATION_FLAGS: [Flag; 4] =
    [SESSION, Flag::switch(&["--continue", "-c"]), Flag::switch(&["--fork"]), Flag::with_value(&["--prompt"])];
/// With one of these, OpenCode's screen loads no plugin.
const PLUGINLESS_FLAGS: [Flag; 2] = [Flag::switch(&["--pure"]), Flag::switch(&["--mini"])];
/// We send these with each prompt, or choose them for the server ourselves.
const NOT_FOR_THE_SERVER: [Flag; 7] = [
    AGENT,
    MODEL,
    SESSION,
    levels::AUTO,
    Flag::with_value(&["--port"]),
    Flag::with_value(&["--hostname"]),
    Flag::switch(&["--mdns"]),
];

const SCREEN_SETTINGS_VARIABLE: &str = "OPENCODE_TUI_CONFIG";
const DEFAULT_AGENT: &str = "build";

/// The user's arguments, less those that choose or start a conversation.
pub fn without_conversation_choice(args: &[OsString]) -> Vec<OsString> {
    without(&CONVERSATION_FLAGS, args)
}

fn without(flags: &[Flag], args: &[OsString]) -> Vec<OsString> {
    let mut kept = args.to_vec();
    for flag in flags {
        flag.take(&mut kept);
    }
    kept
}

/// A read-only launch always names its agent, because the level's rules must be added to that agent's own.
pub fn choice_in(args: &[OsString], level: Option<PermissionLevel>) -> Result<Choice> {
    let mut agent = AGENT.take(&mut args.to_vec()).pop();
    if level == Some(PermissionLevel::ReadOnly) {
        agent.get_or_insert(DEFAULT_AGENT.into());
    }
    let Some(model) = MODEL.take(&mut args.to_vec()).pop() else { return Ok(Choice { agent, ..Choice::default() }) };
    let (provider, id) = model.split_once('/').with_context(|| format!("--model takes PROVIDER/MODEL, not {model}"))?;
    Ok(Choice { agent, model: Some(Model { provider: provider.into(), id: id.into() }), variant: None })
}

pub fn pane_argv(args: &[OsString]) -> Result<Vec<OsString>> {
    if let Some(flag) = PLUGINLESS_FLAGS.iter().find(|flag| flag.is_in(args)) {
        bail!("with {}, OpenCode cannot load the room's plugin; leave it out, or set headless = true", flag.name());
    }
    Ok([&["opencode".into()], args].concat())
}

/// Given no port, OpenCode would take 4096, where the user's own clients look for the user's own server.
pub fn server_argv(args: &[OsString]) -> Result<Vec<OsString>> {
    let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
    let ours = ["opencode", "serve", "--hostname=127.0.0.1", &format!("--port={port}"), "--mdns=false"];
    Ok([ours.map(OsString::from).to_vec(), without(&NOT_FOR_THE_SERVER, args)].concat())
}

/// The variables that add the room's tools and the permission rules.
pub fn variables(setup: &Setup, choice: &Choice, is_headless: bool) -> Result<Variables> {
    let environment = json!({SOCKET_VARIABLE: utf8(&setup.socket)?});
    let server = json!({"type": "local", "command": [utf8(&setup.exe)?, "mcp"], "environment": environment});
    let mut config = json!({"mcp": {"agent_room": server}});
    if let (Some(PermissionLevel::ReadOnly), Some(agent)) = (setup.permissions, &choice.agent) {
        config["agent"][agent]["permission"] = levels::read_only_rules();
    }
    let rules = levels::rules(setup.permissions, utf8(&copies::folder_in(&setup.folder))?, is_headless);
    Ok(vec![
        settings::added_to_variable("OPENCODE_CONFIG_CONTENT", &config)?,
        settings::added_to_variable("OPENCODE_PERMISSION", &rules)?,
    ])
}

pub fn settings_folder() -> PathBuf {
    config_folder("XDG_CONFIG_HOME", ".config").join("opencode")
}

/// OpenCode does not start if it cannot create this file among its settings, which a sandbox keeps read-only.
pub fn prepare_for_sandbox(setup: &Setup) -> Result<()> {
    let file = settings_folder().join(".gitignore");
    if setup.sandbox.is_some() && !file.exists() {
        fs::create_dir_all(settings_folder())?;
        fs::write(file, "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore")?;
    }
    Ok(())
}

/// Writes the plugin, and returns the variable that loads it.
pub fn write_plugin(setup: &Setup) -> Result<(&'static str, String)> {
    let plugin = setup.folder.join("opencode/plugin.js");
    fs::create_dir_all(setup.folder.join("opencode"))?;
    fs::write(&plugin, include_str!("plugin.js"))?;
    fs::write(setup.folder.join("relay_link.js"), include_str!("../relay_link.js"))?;

    let users_file = env::var_os(SCREEN_SETTINGS_VARIABLE).map(PathBuf::from);
    let text = settings::with_plugin(users_file.as_deref(), utf8(&plugin)?);
    let file = setup.folder.join("opencode/tui.json");
    fs::write(&file, text.with_context(|| format!("cannot read the file that {SCREEN_SETTINGS_VARIABLE} names"))?)?;
    Ok((SCREEN_SETTINGS_VARIABLE, utf8(&file)?.into()))
}
