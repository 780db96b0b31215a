//! Following the user's rooms, open or not, for the dashboard and for the web UI's list of all rooms.

mod follow;
mod source;

pub use follow::{Reading, StoredTasks, follow};
pub use source::Source;
