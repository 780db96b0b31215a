//! What the session needs from every way of running an agent.

use std::time::Instant;

use agent_room_protocol::link::ExitCause;
use portable_pty::ExitStatus;

use crate::{
    drivers::{CommandLine, Impossible, NO_WAY},
    events::RunnerEvent,
    machine::{Capabilities, InputMethod, Keys, Observation, Signal, Steering},
    prompt::Prompt,
    terminal::Terminal,
};

pub trait Runner {
    fn capabilities(&self) -> Capabilities;

    /// Names the way that prompts reach the agent, for people to read.
    fn via(&self) -> &'static str;

    /// Makes the agent ready for prompts. It is called at the start, and at each restart once the process has exited.
    fn launch(&mut self);

    /// Whether the agent has a process. A shell or a headless agent may have none between prompts.
    fn is_running(&self) -> bool;

    /// Asks the agent's process to end. The room is told `cause` when it has.
    fn stop(&mut self, cause: ExitCause);

    /// Ends the agent's process by force.
    fn kill(&mut self);

    fn on_event(&mut self, event: RunnerEvent);

    /// The room's MCP server has listed its tools for the agent.
    fn on_tools_listed(&mut self) {}

    fn observe(&mut self, now: Instant) -> (Observation, Keys);

    /// What the agent has done since the last call.
    fn take_signals(&mut self) -> Vec<Signal>;

    /// Hands a prompt to the agent. Signals report what comes of it.
    fn deliver(&mut self, prompt: &Prompt<'_>, input_method: InputMethod);

    fn steering(&self) -> Steering {
        Steering::Interrupt
    }

    /// Hands a correction to the running turn. It is called only for `Steering::Native`.
    fn steer(&mut self, _correction: &Prompt<'_>) {}

    /// Ends the running turn. The machine calls this again if the turn goes on.
    fn interrupt(&mut self);

    /// Gives the agent's CLI the `/compact` or `/clear` that `prompt` stands for. Signals report what comes of it.
    fn run_command(&mut self, _line: CommandLine<'_>, _prompt: &Prompt<'_>, _: InputMethod) -> Result<(), Impossible> {
        Err(NO_WAY)
    }

    /// Keeps the agent from going on by itself with the turn that has just hit a usage limit.
    fn prevent_resume(&mut self) {}

    /// Empties the agent's input box.
    fn clear_input(&mut self) {}

    /// Answers the permission request with that number, if the runner can be sure of answering no other. The result
    /// says whether it did.
    fn answer_permission(&mut self, _number: u64, _allow: bool) -> bool {
        false
    }

    /// A headless agent has no terminal.
    fn terminal(&self) -> Option<&Terminal> {
        None
    }

    /// The CLI's id for the present conversation.
    fn conversation(&self) -> Option<String> {
        None
    }
}

/// Gives words such as `status 2` or `signal: Killed`.
pub fn describe_exit(status: &ExitStatus) -> String {
    match status.signal() {
        Some(signal) => format!("signal: {signal}"),
        None => format!("status {}", status.exit_code()),
    }
}
