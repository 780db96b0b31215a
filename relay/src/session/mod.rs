//! A relay's life: `start` connects its parts, and `event_loop` runs them until the relay ends.

mod conversation;
mod event_loop;
mod start;
mod viewers;

pub use start::{RelayConfig, run};
