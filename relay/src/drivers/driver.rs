//! The interface of a driver for an agent in a pane. `stream.rs` has the interface for a headless agent.

use std::{ffi::OsString, time::Instant};

use anyhow::Result;
use serde_json::Value;
use tokio::sync::oneshot;

use super::{
    agent_command::{CommandLine, Impossible, NO_WAY},
    setup::Setup,
};
use crate::{
    machine::{InputMethod, Keys, Observation, Outcome, Signal, Steering},
    prompt::{Prompt, Reader, TextFilter},
    terminal::{Screen, Terminal, bracketed},
};

/// This key empties an input box that has text in it, and interrupts a program whose box is empty.
pub const CTRL_C: &[u8] = b"\x03";
pub const ESCAPE: &[u8] = b"\x1b";

/// Turns what one agent shows and reports into the delivery machine's inputs, and carries out the machine's outputs.
pub trait Driver {
    /// Forgets the last process, and returns the argv of the next. The next resumes the conversation, if there is one.
    fn launch(&mut self, setup: &Setup, args: &[OsString]) -> Result<Vec<OsString>>;

    /// The variables that are added to the environment of the process that `launch` has just described.
    fn extra_environment(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    fn on_started(&mut self, _pid: u32) {}

    /// The way that prompts go in, in words for people.
    fn via(&self) -> &'static str;

    /// Takes an event from one of the agent's hooks. The hook waits until `reply` is sent or dropped.
    fn on_hook(&mut self, _event: &Value, _reply: oneshot::Sender<Value>) {}

    /// Says what the agent is doing, and whether its input box is empty.
    fn observe(&mut self, screen: &Screen, keys: Keys, now: Instant) -> Observation;

    /// What has happened since the last call.
    fn take_signals(&mut self) -> Vec<Signal>;

    /// The CLI's id for the conversation on screen.
    fn conversation(&self) -> Option<String> {
        None
    }

    /// Types a prompt in. Returns false, and writes nothing, if the human has pressed a key first.
    fn paste(&mut self, prompt: &Prompt<'_>, terminal: &Terminal) -> bool;

    /// Runs before each `observe`, for a driver whose pastes and answers take more than one step.
    fn follow_up(&mut self, _screen: &Screen, _keys: Keys, _terminal: &Terminal, _now: Instant) {}

    /// Hands over a prompt with no keys. It is called only if `observe` offered `InputMethod::Direct`.
    fn submit(&mut self, _prompt: &Prompt<'_>) {}

    fn steering(&self) -> Steering {
        Steering::Interrupt
    }

    /// Hands a correction to the running turn, for `Steering::Native`. It returns what `paste` would.
    fn steer(&mut self, _correction: &Prompt<'_>, _terminal: &Terminal) -> bool {
        false
    }

    /// Returns the keys that end the turn, or `None` if the driver has ended the turn in another way.
    fn interrupt(&mut self) -> Option<Vec<u8>> {
        Some(ESCAPE.into())
    }

    /// Whether a prompt that `submit` could take is to be pasted all the same.
    fn prefers_paste(&mut self, _prompt: &Prompt<'_>) -> bool {
        false
    }

    /// Gives the CLI a `/compact` or a `/clear`. If a key of the human's comes first, the driver signals `Refused`.
    fn start_command(&mut self, _: CommandLine<'_>, _: InputMethod, _: &Terminal) -> Result<(), Impossible> {
        Err(NO_WAY)
    }

    /// What has come of that command, once the CLI shows it. This runs after each `observe` until then.
    fn command_outcome(&mut self) -> Option<Outcome> {
        None
    }

    /// Returns the keys that end that command.
    fn interrupt_command(&mut self) -> Vec<u8> {
        ESCAPE.into()
    }

    /// Keeps the agent from going on by itself with the turn that has just hit a usage limit.
    fn prevent_resume(&mut self) {}

    /// Answers the permission request with that number, if the driver can be sure of answering no other request.
    /// `press` writes keys to the agent. Returns whether the request was answered.
    fn answer_permission(
        &mut self,
        _number: u64,
        _allow: bool,
        _screen: &Screen,
        _keys: Keys,
        _press: &dyn Fn(&[u8]) -> bool,
    ) -> bool {
        false
    }
}

/// Pastes the prompt and presses `submit_key` in one write, so that no key of the human's can come between.
pub fn paste_and_submit(prompt: &Prompt<'_>, can_paste: TextFilter, submit_key: &str, terminal: &Terminal) -> bool {
    let mut keys = bracketed(&prompt.render(Reader::WithTools(can_paste)));
    keys.push_str(submit_key);
    terminal.write(keys.into())
}

/// The notice for a conversation that was to be resumed, and cannot be.
pub fn conversation_lost() -> Signal {
    Signal::Notice("starts fresh: its CLI cannot go on with the earlier conversation".into())
}
