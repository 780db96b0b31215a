//! What the end-to-end tests and the soak share: a machine of their own for the real binary, and a scripted model.

mod acp;
mod browser;
mod chat_wire;
mod clis;
pub mod dice;
mod http;
mod model;
mod panes;
pub mod processes;
mod sandbox;
mod tasks;
mod trespass;
mod wire;

use std::{
    thread,
    time::{Duration, Instant},
};

pub use acp::{acp_agent, install_mcp_client};
pub use http::Api;
pub use model::{Gate, Step};
pub use panes::{Agent, Pane, Trio};
pub use processes::{freeze, kill};
pub use sandbox::{Process, Sandbox, node_tools};

/// An image of one red pixel.
pub const PNG: &[u8] = include_bytes!("red-dot.png");

const DEADLINE: Duration = Duration::from_secs(90);

/// The first `Some` that `check` gives. Nothing in these tests waits in any other way.
#[track_caller]
pub fn wait_for<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(start.elapsed() < DEADLINE, "gave up waiting for {what}");
        // Most checks run a program. In a long wait they would take the processor from what is waited for.
        thread::sleep((start.elapsed() / 20).clamp(Duration::from_millis(20), Duration::from_millis(250)));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut check: impl FnMut() -> bool) {
    wait_for(what, || check().then_some(()));
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
