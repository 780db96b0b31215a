//! Tasks, flows and their limits, as state machines over a room's events. It knows nothing of HTTP, terminals or CLIs.
//!
//! [`Work`] is the state of a room's tasks, and only [`Work::fold`] changes it, one logged event at a time.
//! [`Work::decide`] looks at that state and at a [`RoomView`], and returns the next event for the room to log.
//!
//! | Files | Their job |
//! |---|---|
//! | `state`, `task`, `run`, `board` | The state, and how each event changes it |
//! | `actions` | Checking what a human or an agent asks for |
//! | `review` | What a run at a gate says, and the verdict that it comes to |
//! | `caveats` | What a task that is ready says besides |
//! | `decide` | Choosing the next event, with the help of the four below |
//! | `plain_task`, `flow` | What a task does next |
//! | `limits` | Whether it may |
//! | `schedule` | Which queued run starts |
//! | `status` | Which state a task shows, and why |
//! | `brief` | A run's prompt |
//!
//! These Rust items are internal to agent-room and may change in any release.

mod actions;
mod board;
mod brief;
mod caveats;
mod decide;
pub mod flow;
mod limits;
mod next_step;
mod plain_task;
mod review;
mod room_view;
mod run;
mod schedule;
mod shown_diff;
mod snapshot_range;
mod state;
mod status;
mod task;

pub use actions::TaskAction;
pub use board::Board;
pub use brief::Brief;
pub use limits::LimitReached;
pub use room_view::{AgentAvailability, RoomView};
pub use run::{Phase, Run};
pub use shown_diff::ShownDiff;
pub use snapshot_range::{RunStart, SnapshotRange};
pub use state::Work;
pub use task::{Note, Question, Task};
