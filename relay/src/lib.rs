//! One agent's link to the room: it runs the agent, hands it its mail and reports what came of that.
//! It knows nothing of tmux or of the transcript file.
//!
//! These Rust items are internal to agent-room and may change in any release.

mod drivers;
mod link;
mod machine;
mod processes;
mod prompt;
mod runners;
mod session;
mod socket;
mod terminal;

pub use drivers::{Cli, PLACEHOLDER, Patterns, Program, run_demo_agent};
pub use processes::{end_all, wait_out};
pub use session::{Config, run};
