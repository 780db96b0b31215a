//! Actions on an open room that take more than one step of its writer, or that need the disk. The routes call these.

mod addressing;
mod branch_changes;
mod changes;
mod chat_agents;
mod files;
mod members;
mod messages;
mod planning;
mod prompts;
mod requests;
mod task_log;
mod tasks;
mod team;

pub use files::find_file;
pub use messages::{MAX_PART_BYTES, find_message};
