//! What a folder held before and after each run. A snapshot is a tree in a git repository of our own, so the user's
//! index, branches, stash and objects are never written.

mod compare;
mod files;
mod path_list;
mod store;
#[cfg(test)]
mod tests;
mod undo;

pub use store::Snapshots;
