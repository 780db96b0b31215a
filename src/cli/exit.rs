//! The exit statuses of the commands that wait. Scripts switch on them, so none changes its meaning.

/// An agent did not answer, or a task failed or was closed.
pub const FAILED: u8 = 3;
pub const TIMED_OUT: u8 = 4;
pub const NEEDS_YOU: u8 = 5;
