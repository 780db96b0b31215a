//! Tests of the files on disk. Each has a data directory of its own.

mod archive;
mod attachments;
mod layout;
mod listing;
mod scratch;
mod search;
mod transcript;
