//! Reading Codex's state from the terminal's title.

use std::sync::LazyLock;

use regex::Regex;

/// The setting that makes Codex write the title that this file reads. The default title has prompt text in it, which
/// could pass for a state.
pub const TITLE_SETTING: &str = r#"tui.terminal_title=["activity","run-state","thread-id"]"#;

static THREAD_ID: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[0-9a-f]{8}-[0-9a-f-]{14,}").unwrap());

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RunState {
    /// Codex has set no title yet, as during the questions at its start.
    Untitled,
    Starting,
    /// No turn is running. A menu may be open.
    Ready,
    Working,
    /// A turn waits for the human.
    ActionRequired,
}

pub fn run_state(title: &str) -> RunState {
    if title.is_empty() {
        RunState::Untitled
    } else if title.contains("Action Required") {
        RunState::ActionRequired
    } else if title.contains("Ready") {
        RunState::Ready
    } else if title.contains("Starting") {
        RunState::Starting
    } else {
        RunState::Working
    }
}

/// The start of the id of the thread on screen. Codex cuts the id short in the title.
pub fn thread_id_prefix(title: &str) -> Option<&str> {
    THREAD_ID.find(title).map(|found| found.as_str())
}
