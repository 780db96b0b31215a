//! Everything that runs git: snapshots for diff and undo, and worktrees.

mod command;
pub mod snapshots;
pub mod worktree;
