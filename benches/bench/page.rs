//! The web UI with a long chat, a large diff and a full board. The scenarios are in `tests/node/page/speed.js`.

use crate::{harness::Sandbox, history};

pub fn run() {
    for count in [10_000, 1_000_000] {
        print!("{count} messages: {}", history::room_of(count).0.play("speed_of_the_chat"));
    }
    print!("a diff of 20,000 lines: {}", room_with_agent("gate written").play("speed_of_a_diff"));
    print!("a board of 2,000 tasks: {}", room_with_agent("gate never").play("speed_of_the_board"));
}

/// The agent `a` runs that script at each turn.
fn room_with_agent(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit();
    sandbox.own_team(&[&sandbox.scripted("a", &[&format!("{script}; echo done")])]);
    sandbox
}
