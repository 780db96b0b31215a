//! What agent-room keeps on disk: transcripts, attachments and markdown archives. It knows nothing of HTTP or agents.
//!
//! These Rust items are internal to agent-room and may change in any release.

pub mod archive;
pub mod attachments;
mod layout;
pub mod listing;
mod lock;
mod markdown;
pub mod reading;
pub mod search;
mod transcript;

pub use layout::{DataDir, RoomFiles, create_private_dir, private_file};
pub use lock::{Holder, LockError, RoomLock};
pub use transcript::{Cursor, Log, Record, Transcript};

#[cfg(test)]
mod testing;
