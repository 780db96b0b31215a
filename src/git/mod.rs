//! Everything that runs git: snapshots for diff and undo, and worktrees.

mod command;
pub mod hook_variables;
pub mod snapshots;
pub mod worktree;
