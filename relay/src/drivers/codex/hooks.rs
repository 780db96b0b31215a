//! The hooks by which Codex in a pane reports to the relay. The user's own hooks still run.

use std::{
    env,
    ffi::OsString,
    io::{self, BufRead, BufReader, Write},
    process::{ChildStdin, ChildStdout, Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::settings::{as_flags, toml_string};
use crate::{
    drivers::{
        json::{items_at, text_at},
        setup::Setup,
    },
    sandbox::Stdin,
};

const LIST_TIMEOUT: Duration = Duration::from_secs(15);
const LIST_HOOKS: &str = "hooks/list";
const READ_CONFIG: &str = "config/read";

#[derive(Clone, Copy)]
pub enum Hook {
    UserPromptSubmit,
    PreToolUse,
    PermissionRequest,
    Stop,
}

impl Hook {
    const ALL: [Self; 4] = [Self::UserPromptSubmit, Self::PreToolUse, Self::PermissionRequest, Self::Stop];

    fn name(self) -> &'static str {
        match self {
            Self::UserPromptSubmit => "UserPromptSubmit",
            Self::PreToolUse => "PreToolUse",
            Self::PermissionRequest => "PermissionRequest",
            Self::Stop => "Stop",
        }
    }

    /// The hook that sent that event.
    pub fn of(event: &Value) -> Option<Self> {
        Self::ALL.into_iter().find(|hook| event["hook_event_name"] == hook.name())
    }
}

pub struct HookSettings {
    /// The settings that add our hooks, and the trust that Codex would otherwise ask the human for. The trust covers
    /// only these hooks and this launch.
    pub settings: Vec<String>,
    /// The user's configuration, as the same app-server has read it.
    pub user_config: Value,
}

#[derive(Default)]
struct Listing {
    hooks: Option<Value>,
    config: Option<Value>,
}

pub fn settings(setup: &Setup) -> Result<HookSettings> {
    let command = setup.hook_command()?;
    let handlers = format!(r#"[{{hooks=[{{type="command",command={}}}]}}]"#, toml_string(&command));
    let mut settings: Vec<String> = Hook::ALL.iter().map(|hook| format!("hooks.{}={handlers}", hook.name())).collect();

    let Listing { hooks, config } = list_hooks(setup, &settings)?;
    let mut trusted = Vec::new();
    for hook in items_at(&hooks.unwrap_or_default(), "/data/0/hooks") {
        if hook["command"] == *command && hook["source"] == "sessionFlags" {
            let key = toml_string(text_at(hook, "/key"));
            let hash = toml_string(text_at(hook, "/currentHash"));
            trusted.push(format!("{key}={{trusted_hash={hash}}}"));
        }
    }
    ensure!(trusted.len() == Hook::ALL.len(), "it lists {} of {}", trusted.len(), Hook::ALL.len());
    settings.push(format!("hooks.state={{{}}}", trusted.join(",")));
    Ok(HookSettings { settings, user_config: config.unwrap_or_default() })
}

/// Asks a short-lived app-server to list the hooks, because only Codex knows how it hashes them.
fn list_hooks(setup: &Setup, settings: &[String]) -> Result<Listing> {
    let mut argv: Vec<OsString> = vec!["codex".into()];
    argv.extend(as_flags(settings));
    argv.push("app-server".into());
    let argv = setup.confine(argv, Stdin::Pipe)?;
    let mut command = Command::new(&argv[0]);
    command.args(&argv[1..]).env_clear().envs(setup.environment());
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let mut stdin = server.stdin.take().context("it has no pipes")?;
    let stdout = server.stdout.take().context("it has no pipes")?;

    let listing = match request_listing(&mut stdin) {
        Ok(()) => wait_for_listing(stdout),
        Err(_) => None,
    };
    // The server ends when its input does. Killing npm's wrapper instead would orphan the real program.
    drop(stdin);
    thread::spawn(move || server.wait());
    listing.context("it does not list them")
}

fn request_listing(stdin: &mut ChildStdin) -> io::Result<()> {
    let client = json!({"name": "agent-room", "version": env!("CARGO_PKG_VERSION")});
    let requests = [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": client}}),
        json!({"method": "initialized"}),
        json!({"id": LIST_HOOKS, "method": LIST_HOOKS, "params": {"cwds": [env::current_dir()?]}}),
        json!({"id": READ_CONFIG, "method": READ_CONFIG, "params": {"cwd": env::current_dir()?}}),
    ];
    for request in requests {
        writeln!(stdin, "{request}")?;
    }
    Ok(())
}

/// A thread does the reading, because a read from a pipe has no timeout.
fn wait_for_listing(stdout: ChildStdout) -> Option<Listing> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        // Sending fails only once the wait is over.
        let _ = sender.send(read_listing(stdout));
    });
    receiver.recv_timeout(LIST_TIMEOUT).ok()?
}

fn read_listing(stdout: ChildStdout) -> Option<Listing> {
    let lines = BufReader::new(stdout).lines().map_while(Result::ok);
    let mut replies = lines.filter_map(|line| serde_json::from_str::<Value>(&line).ok());
    let mut listing = Listing::default();
    while listing.hooks.is_none() || listing.config.is_none() {
        let reply = replies.next()?;
        match text_at(&reply, "/id") {
            LIST_HOOKS => listing.hooks = Some(reply["result"].clone()),
            READ_CONFIG => listing.config = Some(reply["result"]["config"].clone()),
            _ => {}
        }
    }
    Some(listing)
}
