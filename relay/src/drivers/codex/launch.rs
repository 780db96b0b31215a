//! The overrides that connect Codex for one launch. The user's login, configuration and own hooks stay as they are.

use std::{
    ffi::OsString,
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

use agent_room_protocol::client::SOCKET_VARIABLE;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::drivers::{
    json::text_at,
    setup::{Setup, utf8},
};

const HOOKS: [&str; 4] = ["UserPromptSubmit", "PreToolUse", "PermissionRequest", "Stop"];
const LIST_TIMEOUT: Duration = Duration::from_secs(15);

/// A JSON string is a TOML string too.
fn quoted(text: &str) -> Value {
    text.into()
}

/// Our hooks, and the trust that Codex would otherwise ask the human for. It covers these hooks and this launch.
pub fn hook_overrides(setup: &Setup) -> Result<Vec<String>> {
    let command = setup.hook_command()?;
    let mut overrides: Vec<String> = HOOKS
        .map(|event| format!("hooks.{event}=[{{hooks=[{{type=\"command\",command={}}}]}}]", quoted(&command)))
        .into();
    let listed = list_hooks(setup, &overrides)?;
    let hooks = listed.pointer("/result/data/0/hooks").and_then(Value::as_array).into_iter().flatten();
    let trust =
        |hook| format!("{}={{trusted_hash={}}}", quoted(text_at(hook, "/key")), quoted(text_at(hook, "/currentHash")));
    let ours: Vec<String> =
        hooks.filter(|hook| hook["command"] == *command && hook["source"] == "sessionFlags").map(trust).collect();
    ensure!(ours.len() == HOOKS.len(), "it lists {} of {}", ours.len(), HOOKS.len());
    overrides.push(format!("hooks.state={{{}}}", ours.join(",")));
    Ok(overrides)
}

/// Asks a short-lived app-server what it makes of our hooks: only Codex knows how it hashes them.
fn list_hooks(setup: &Setup, overrides: &[String]) -> Result<Value> {
    let mut command = Command::new("codex");
    setup.nesting_markers.iter().fold(&mut command, |command, name| command.env_remove(name));
    command.args(overrides.iter().flat_map(|setting| ["-c", setting])).arg("app-server");
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (mut input, output) = server.stdin.take().zip(server.stdout.take()).context("it has no pipes")?;
    let client = json!({"name": "agent-room", "version": env!("CARGO_PKG_VERSION")});
    let asked = [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": client}}),
        json!({"method": "initialized"}),
        json!({"id": 2, "method": "hooks/list", "params": {"cwds": [std::env::current_dir()?]}}),
    ]
    .iter()
    .try_for_each(|request| writeln!(input, "{request}"));

    let (tell, answer) = mpsc::channel();
    thread::spawn(move || {
        let lines = BufReader::new(output).lines().map_while(Result::ok);
        let mut replies = lines.filter_map(|line| serde_json::from_str::<Value>(&line).ok());
        replies.find(|reply| reply["id"] == 2).map(|reply| tell.send(reply))
    });
    let listed = asked.ok().and_then(|()| answer.recv_timeout(LIST_TIMEOUT).ok());
    // It ends when its input does. Killing npm's wrapper instead would orphan the real program.
    drop(input);
    thread::spawn(move || server.wait());
    listed.context("it does not list them")
}

pub fn server_overrides(setup: &Setup) -> Result<[String; 5]> {
    let settings = [
        format!("command={}", quoted(utf8(&setup.exe)?)),
        "args=[\"mcp\"]".into(),
        format!("env={{{SOCKET_VARIABLE}={}}}", quoted(utf8(&setup.socket)?)),
        "default_tools_approval_mode=\"approve\"".into(),
        // Otherwise the model is not told of the tools until it searches for them.
        "omit_tools_from=[\"deferred\",\"code_mode\"]".into(),
    ];
    Ok(settings.map(|setting| format!("mcp_servers.agent_room.{setting}")))
}

pub fn argv(setup: &Setup, hooks: &[String], args: &[OsString], resume: Option<&str>) -> Result<Vec<OsString>> {
    let server = server_overrides(setup)?;
    // The default title holds prompt text, which could pass for a state.
    let title = "tui.terminal_title=[\"activity\",\"run-state\",\"thread-id\"]".to_owned();

    let mut argv: Vec<OsString> = vec!["codex".into()];
    argv.extend(server.iter().chain(hooks).chain([&title]).flat_map(|setting| ["-c".into(), setting.into()]));
    if !args.iter().any(|arg| arg == "--no-daemon") {
        // Overrides rule the shared daemon out anyway. Saying so spares the user a warning.
        argv.push("--no-daemon".into());
    }
    match resume {
        Some(thread) => argv.extend(["resume".into(), thread.into()].into_iter().chain(without_conversation(args))),
        None => argv.extend_from_slice(args),
    }
    Ok(argv)
}

/// The user's arguments, less those that choose a conversation.
fn without_conversation(args: &[OsString]) -> Vec<OsString> {
    let mut rest = args.iter().filter(|arg| *arg != "--last" && *arg != "--all").peekable();
    let mut kept = Vec::new();
    while let Some(arg) = rest.next() {
        if arg == "resume" || arg == "fork" {
            rest.next_if(|id| !id.to_string_lossy().starts_with('-'));
        } else {
            kept.push(arg.clone());
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_restart_keeps_all_but_the_choice_of_conversation() {
        for args in [["resume", "--last", "-m", "x"], ["-m", "x", "resume", "some-id"]] {
            assert_eq!(without_conversation(&args.map(OsString::from)), ["-m", "x"]);
        }
    }
}
