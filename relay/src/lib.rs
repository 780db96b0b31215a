//! One agent's link to the room. A relay runs the agent, hands it the queued messages, and reports what came of them.
//! It knows nothing of tmux or of the transcript file.
//!
//! Each line imports only from the lines under it:
//!
//! ```text
//! session                      starts the relay, and runs its loop
//! runners, link, socket        I/O with the agent, with the server, and with the agent's tools and hooks
//! drivers, log                 each CLI's quirks; the lines of the diagnostic log
//! terminal                     the pane and the agent's PTY
//! machine                      decides what is delivered, and when
//! permissions                  what a tool call would do, as the human is shown it
//! sandbox                      what confines an agent, and the commands that run its code
//! copies                       the files that are attached to a prompt's messages
//! events, processes, prompt    what wakes the loop; killing what an agent started; the text of a prompt
//! step_outbox, version         the agent's steps, until they are sent; a program's version
//! ```
//!
//! These Rust items are internal to agent-room and may change in any release.

mod copies;
mod drivers;
mod events;
mod link;
mod log;
mod machine;
mod permissions;
mod processes;
mod prompt;
mod runners;
mod sandbox;
mod session;
mod socket;
mod step_outbox;
mod terminal;
pub mod version;

pub use drivers::{Cli, PLACEHOLDER, Patterns, Program, Surroundings, run_demo_agent, run_demo_turn};
pub use processes::{GroupLabel, MARK_VARIABLE, kill_agent_processes, wait_for_agent_processes};
pub use sandbox::{Sandbox, SandboxGrants, Stdin, ensure_sandbox_works, enter_sandbox};
pub use session::{RelayConfig, run};
