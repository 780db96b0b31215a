//! One file for each subcommand, with its arguments.

pub mod add;
pub mod approve;
pub mod archive;
pub mod clean;
pub mod completions;
pub mod control;
pub mod doctor;
pub mod flow;
pub mod host;
pub mod init;
pub mod internal;
pub mod list;
pub mod mcp;
pub mod run;
pub mod search;
pub mod send;
pub mod show;
pub mod status;
pub mod stop;
pub mod tail;
pub mod task;
pub mod token;
pub mod trio;
pub mod up;
pub mod web;
