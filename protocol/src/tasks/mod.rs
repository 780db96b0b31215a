//! Tasks: what the log holds of them, the bodies of their routes, and the agents' tools for them.

mod bodies;
mod events;
mod tools;

pub use bodies::*;
pub use events::*;
pub use tools::*;
