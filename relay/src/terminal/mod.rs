//! The pane's terminal, and the agent's PTY inside it. Bytes pass through unchanged in both directions, and the relay
//! watches them:
//!
//! ```text
//! pane's stdin  ──► keyboard (notes each key) ──► pty_input ──► agent
//! pane's stdout ◄── display (keeps a copy of the screen)   ◄── agent
//! ```

mod agent_terminal;
mod display;
mod keyboard;
mod keys;
mod lock;
mod pty_input;
mod recording;
mod screen;
mod spans;
mod tty;

pub use agent_terminal::Terminal;
pub use keys::bracketed;
pub use screen::{InputBoxStyle, Screen};
pub use tty::{RawMode, print_line};
