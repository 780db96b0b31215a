//! Tasks, flows and their limits, as state machines over a room's events. It knows nothing of HTTP, terminals or CLIs.
//!
//! [`Work`] is a fold over the log. [`Work::decide`] looks at it and at the [`RoomView`], and names the next event.
//!
//! These Rust items are internal to agent-room and may change in any release.

mod actions;
mod board;
mod brief;
mod decide;
pub mod flow;
mod limits;
mod room_view;
mod schedule;
mod state;
mod task;

pub use actions::TaskAction;
pub use board::Board;
pub use room_view::{AgentAvailability, RoomView};
pub use state::Work;
pub use task::{Phase, Question, Run, SnapshotRange, Task};
