//! A driver for each kind of agent. A CLI's quirks live in its driver and nowhere else.

mod acp;
mod claude;
mod codex;
mod command;
mod custom;
pub mod demo;
mod journal;
mod kinds;
mod permission;
pub mod stream;

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    time::Instant,
};

use agent_room_protocol::{Handle, Role, client::SOCKET_VARIABLE};
use anyhow::{Context, Result};
pub use command::PLACEHOLDER;
pub use custom::Patterns;
pub use kinds::{Cli, Product, Program};
use portable_pty::CommandBuilder;
use serde_json::Value;
use tokio::sync::oneshot;

use crate::{
    machine::{Keys, Observation, Signal},
    processes::MARK_VARIABLE,
    prompt::{Prompt, Reader},
    terminal::{Screen, Terminal},
};

/// Variables by which a CLI tells its children that they run inside it. An agent that saw them would take itself
/// for a nested one, or talk to the wrong parent.
const NESTING_MARKERS: [&str; 13] = [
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
    "GEMINI_CLI",
];

/// It empties an input box that has text in it, and interrupts a program that has none.
pub const CTRL_C: &[u8] = b"\x03";
const ESCAPE: &[u8] = b"\x1b";

/// What a driver may use to connect its agent.
pub struct Setup {
    pub handle: Handle,
    /// What the processes of this agent, and of no other, are known by.
    pub mark: String,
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

    /// Ours, with the socket in the place of any token.
    pub fn environment(&self) -> impl Iterator<Item = (OsString, OsString)> {
        let is_kept =
            |name: &OsString| name != "AGENT_ROOM_TOKEN" && !NESTING_MARKERS.iter().any(|marker| name == marker);
        let own =
            [(SOCKET_VARIABLE.into(), self.socket.clone().into()), (MARK_VARIABLE.into(), self.mark.clone().into())];
        env::vars_os().filter(move |(name, _)| is_kept(name)).chain(own)
    }

    pub fn pty_command(&self, argv: Vec<OsString>) -> Result<CommandBuilder> {
        let mut command = CommandBuilder::from_argv(argv);
        command.cwd(env::current_dir().context("its folder has gone")?);
        command.env_clear();
        self.environment().for_each(|(name, value)| command.env(name, value));
        Ok(command)
    }
}

/// Turns the signals of one agent in a pane into the machine's inputs, and carries out its outputs.
pub trait Driver {
    /// Forgets the last process, and gives the argv of the next. That resumes the conversation, if there was one.
    fn launch(&mut self, setup: &Setup, args: &[OsString]) -> Result<Vec<OsString>>;

    /// What it adds to the environment of each launch.
    fn variables(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    fn started(&mut self, _pid: u32) {}

    /// The way that prompts go in, in words for people.
    fn via(&self) -> &'static str;

    /// Takes an event from a hook. The hook waits until `reply` is sent or dropped.
    fn hear(&mut self, _event: &Value, _reply: oneshot::Sender<Value>) {}

    fn look(&mut self, screen: &Screen, keys: Keys, now: Instant) -> Observation;

    fn take_signals(&mut self) -> Vec<Signal>;

    fn conversation(&self) -> Option<String> {
        None
    }

    /// Types a prompt in. It fails if a key of the human's has come first.
    fn paste(&mut self, prompt: &Prompt<'_>, terminal: &Terminal) -> bool;

    /// Comes before each look, for a driver whose pastes and answers take more than one step.
    fn follow_up(&mut self, _screen: &Screen, _terminal: &Terminal, _now: Instant) {}

    /// Hands over a prompt by `InputMethod::Direct`, for drivers that offer it.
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

pub(crate) fn bracketed(text: &str) -> String {
    format!("\x1b[200~{text}\x1b[201~")
}

/// Pastes and submits in one write. `survives` says whether the CLI would pass a text to its model as it is.
fn paste_with(key: char, survives: &dyn Fn(Role, &str) -> bool, prompt: &Prompt<'_>, terminal: &Terminal) -> bool {
    terminal.write(format!("{}{key}", bracketed(&prompt.render(Reader::WithTools(survives)))).into())
}

fn conversation_lost() -> Signal {
    Signal::Notice("starts fresh: its CLI cannot go on with the earlier conversation".into())
}

/// The CLIs take these paths inside JSON and TOML.
fn utf8(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("{} is not UTF-8, which the agent needs it to be", path.display()))
}

/// The folder that `variable` names, or else `default` in the user's home.
fn config_folder(variable: &str, default: &str) -> PathBuf {
    env::var_os(variable).map_or_else(|| env::home_dir().unwrap_or_default().join(default), PathBuf::from)
}

/// The string at a JSON pointer, or an empty one.
fn string<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

/// The sum of those counts in a usage record.
fn total(usage: &Value, keys: &[&str]) -> u64 {
    keys.iter().filter_map(|key| usage[key].as_u64()).sum()
}
