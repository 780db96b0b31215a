//! The three ways to run an agent: in a pane, as a shell, and headless. A runner does the I/O for its driver.

mod headless;
mod pane;
mod shell;

use std::time::Instant;

use agent_room_protocol::RunnerKind;
use agent_room_protocol::link::ExitCause;
use anyhow::Result;
use portable_pty::ExitStatus;
use serde_json::Value;
use tokio::sync::oneshot;

use crate::{
    drivers::{Program, Setup},
    machine::{Capabilities, InputMethod, Keys, Observation, Signal},
    prompt::Prompt,
    session::Events,
    terminal::Terminal,
};

/// News for the runner.
pub enum RunnerEvent {
    Hook(Value, oneshot::Sender<Value>),
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Exited(ExitStatus),
    /// Typed in the pane while no program runs there.
    Keys(Vec<u8>),
    Resized,
}

pub trait Runner {
    fn capabilities(&self) -> Capabilities;

    /// The way that prompts go in, in words for people.
    fn via(&self) -> &'static str;

    /// Makes the agent ready for prompts, at the start and after each `stop`.
    fn launch(&mut self);

    fn is_running(&self) -> bool;

    /// Asks its process to end. `cause` is what the room is told then.
    fn stop(&mut self, cause: ExitCause);

    fn kill(&mut self);

    fn take(&mut self, stir: RunnerEvent);

    fn look(&mut self, now: Instant) -> (Observation, Keys);

    fn take_signals(&mut self) -> Vec<Signal>;

    fn deliver(&mut self, prompt: &Prompt<'_>, input_method: InputMethod);

    /// It is called again while the turn goes on.
    fn interrupt(&mut self);

    fn clear_input(&mut self) {}

    /// Answers that permission, if it can be sure of answering no other.
    fn answer(&mut self, _permission: u64, _allow: bool) -> bool {
        false
    }

    /// There is none for a headless agent.
    fn terminal(&self) -> Option<&Terminal> {
        None
    }

    /// The CLI's id for the present conversation.
    fn conversation(&self) -> Option<String> {
        None
    }
}

pub fn open(program: Program, setup: Setup, resume: Option<String>, events: Events) -> Result<Box<dyn Runner>> {
    Ok(match program.runner() {
        RunnerKind::Headless => Box::new(headless::Headless::new(program, setup, resume, events)?),
        RunnerKind::Shell => Box::new(shell::Shell::open(program, setup, events)?),
        _ => Box::new(pane::Pane::open(program, setup, resume, events)?),
    })
}

/// `status 2`, or `signal: Killed`.
fn ending(status: &ExitStatus) -> String {
    status.signal().map_or_else(|| format!("status {}", status.exit_code()), |signal| format!("signal: {signal}"))
}
