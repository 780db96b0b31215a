//! Tasks, flows and their limits, as state machines over a room's events. It knows nothing of HTTP, terminals or CLIs.
//!
//! [`Work`] is a fold over the log. [`Work::decide`] looks at it and at the [`RoomView`], and names the next event.
//!
//! These Rust items are internal to agent-room and may change in any release.

mod board;
mod brief;
mod decide;
pub mod flow;
mod fold;
mod limits;
mod orders;
mod scene;
mod schedule;
mod task;

pub use board::Board;
pub use fold::Work;
pub use orders::TaskAction;
pub use scene::{AgentAvailability, RoomView};
pub use task::{Phase, Question, Run, SnapshotRange, Task};
