//! A driver for each kind of agent. A CLI's quirks live in its driver and nowhere else.
//!
//! To add a kind, write a file or folder that defines a `Descriptor`, declare it here, and list it in `kinds.rs`.

// One module for each kind of agent.
mod acp;
mod claude;
mod codex;
mod command;
mod copilot;
mod custom;
mod demo;
mod gemini;
mod model;
mod opencode;
mod pi;
mod qwen;
mod shell;

// The list of the kinds.
mod kinds;
mod program;

// What the drivers are built from.
mod agent_command;
mod answer;
mod command_queue;
mod descriptor;
mod driver;
mod flags;
mod journal;
mod json;
mod levels;
mod patch;
mod patterns;
#[cfg(test)]
mod replay;
mod reset_time;
mod setup;
mod steps;
pub mod stream;
mod version_check;

pub use agent_command::{CommandLine, Impossible, NO_WAY, NOTHING_TO_COMPACT};
pub use command::PLACEHOLDER;
pub use demo::{run_agent as run_demo_agent, run_turn as run_demo_turn};
pub use descriptor::StreamFactory;
pub use driver::{CTRL_C, Driver};
pub use kinds::{Cli, nesting_markers};
pub use levels::Surroundings;
pub use patterns::Patterns;
pub use program::Program;
pub use reset_time::reset_time_in;
pub use setup::Setup;
pub use version_check::{VersionCheck, shows_trouble};
