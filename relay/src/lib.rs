//! One agent's link to the room: it runs the agent under a PTY, hands it its mail and reports what came of that.
//! It knows nothing of tmux or of the transcript file.
//!
//! These Rust items are internal to agent-room and may change in any release.

mod drivers;
mod link;
mod machine;
mod prompt;
mod session;
mod socket;
mod terminal;

pub use drivers::{Cli, demo::agent::run as run_demo_agent};
pub use session::{Config, run};
