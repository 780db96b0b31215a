//! Taking the changes of runs back, and putting them in place again.
//!
//! An undo first checks every file, then saves all that it will overwrite or delete, and only then changes the folder.
//! Each file changes in one step, so an undo that is stopped leaves none half written. The same checks then tell which
//! files are done, and a second undo finishes it or a redo reverses it.

mod apply;
mod check;
mod commands;
mod journal;
mod redo;

pub use commands::Outcome;
