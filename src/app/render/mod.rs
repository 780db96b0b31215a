//! Turning messages and tables into text for a terminal.

pub mod markdown;
pub mod search_hit;
pub mod style;
pub mod wrap;

pub use style::{Style, table};
