//! A driver for each kind of agent. A CLI's quirks live in its driver and nowhere else.

mod claude;
mod codex;
pub mod demo;
mod journal;

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    time::Instant,
};

use agent_room_protocol::{Message, text};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::oneshot;

use crate::{
    machine::{Keys, Sight, Signal},
    terminal::Screen,
};

/// Variables by which a CLI tells its children that they run inside it. An agent that saw them would take itself
/// for a nested one, or talk to the wrong parent.
pub const NESTING_MARKERS: [&str; 12] = [
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_MESSAGING_TOKEN",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
    "CODEX_CI",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_THREAD_ID",
];

/// Ctrl-C, which empties an input box that has text in it.
pub const CLEAR_INPUT: &[u8] = b"\x03";
const ESCAPE: &[u8] = b"\x1b";

/// The most of a command that the room shows when it asks for permission.
const SUMMARY_BYTES: usize = 4000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cli {
    Claude,
    Codex,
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
    /// The participant's `client`, and for a real CLI also its program.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Demo => "demo",
        }
    }

    pub fn product(self) -> Option<&'static Product> {
        match self {
            Self::Claude => Some(&claude::PRODUCT),
            Self::Codex => Some(&codex::PRODUCT),
            Self::Demo => None,
        }
    }

    pub(crate) fn driver(self) -> Box<dyn Driver> {
        match self {
            Self::Claude => Box::<claude::Claude>::default(),
            Self::Codex => Box::<codex::Codex>::default(),
            Self::Demo => Box::<demo::Demo>::default(),
        }
    }
}

/// What a driver may use to connect its agent.
pub struct Setup {
    pub exe: PathBuf,
    /// Private, and removed when the relay ends.
    pub folder: PathBuf,
    pub socket: PathBuf,
}

impl Setup {
    /// The shell command that hands a hook's event to `Driver::hear`.
    fn hook_command(&self) -> Result<String> {
        Ok(shell_words::join([utf8(&self.exe)?, "hook"]))
    }
}

/// Turns one agent's signals into the machine's inputs, and carries out its outputs.
pub trait Driver {
    /// Forgets the last process, and gives the argv of the next. That resumes the conversation, if there was one.
    fn launch(&mut self, setup: &Setup, args: &[OsString]) -> Result<Vec<OsString>>;

    fn started(&mut self, _pid: u32) {}

    /// The way that prompts go in, in words for people.
    fn via(&self) -> &'static str;

    /// Takes an event from a hook. The hook waits until `reply` is sent or dropped.
    fn hear(&mut self, event: &Value, reply: oneshot::Sender<Value>);

    fn look(&mut self, screen: &Screen, keys: Keys, now: Instant) -> Sight;

    fn take_signals(&mut self) -> Vec<Signal>;

    /// Whether the CLI would pass `text` to its model as it is, if it were pasted.
    fn survives_paste(&self, message: &Message, text: &str) -> bool;

    /// The key that follows a paste.
    fn submit_key(&self) -> char;

    /// Hands over a prompt by `Door::Direct`, for drivers that offer it.
    fn submit(&mut self, _prompt: String, _from_human: bool) {}

    /// Ends the turn, or gives the keys that will.
    fn interrupt(&mut self) -> Option<Vec<u8>> {
        Some(ESCAPE.into())
    }

    /// Answers that permission, if it can be sure of answering no other. `press` writes keys to the agent.
    fn answer(
        &mut self,
        _permission: u64,
        _allow: bool,
        _screen: &Screen,
        _keys: Keys,
        _press: &dyn Fn(&[u8]) -> bool,
    ) -> bool {
        false
    }
}

/// The CLIs take these paths inside JSON and TOML.
fn utf8(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("{} is not UTF-8, which the agent needs it to be", path.display()))
}

/// The folder that `variable` names, or else `default` in the user's home.
fn config_folder(variable: &str, default: &str) -> PathBuf {
    std::env::var_os(variable).map_or_else(|| std::env::home_dir().unwrap_or_default().join(default), PathBuf::from)
}

/// The string at a JSON pointer, or an empty one.
fn string<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

/// The sum of those counts in a usage record.
fn total(usage: &Value, keys: &[&str]) -> u64 {
    keys.iter().filter_map(|key| usage[key].as_u64()).sum()
}

/// What a PermissionRequest hook asks for, to follow "wants to". Both CLIs use the same fields.
fn describe_permission(event: &Value) -> String {
    let (tool, input) = (string(event, "/tool_name"), &event["tool_input"]);
    let (verb, whole) = match (tool, input["command"].as_str(), input["file_path"].as_str()) {
        ("Bash", Some(command), _) => ("run".into(), command.into()),
        (_, Some(subject), _) | (_, _, Some(subject)) => (format!("use {tool}"), subject.into()),
        _ => (format!("use {tool}"), input.to_string()),
    };
    // Escaped rather than dropped: the human must see every byte of what they allow.
    let shown: String = whole
        .chars()
        .map(|c| if c == '\n' || !c.is_control() { c.into() } else { c.escape_default().to_string() })
        .collect();
    match text::head(&shown, SUMMARY_BYTES) {
        start if start.len() == shown.len() => format!("{verb}: {start}"),
        start => format!(
            "{verb}: {start}\n… and {} more, which only its pane shows",
            text::size((shown.len() - start.len()) as u64)
        ),
    }
}
