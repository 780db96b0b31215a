//! The transcript: a file with one event on each line, which is only ever appended to.
//!
//! One [`Transcript`] writes it, and any number of [`Log`]s read it. They share an index of the part that is synced.

mod damage;
mod index;
mod line;
mod log;
mod scan;
mod writer;

pub(crate) use damage::Damage;
pub(crate) use line::{first_event, parse_line};
pub use log::{Cursor, Log, Record};
pub use writer::Transcript;
