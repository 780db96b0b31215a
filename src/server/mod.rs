//! The room server. One process is started for one room, and opens any other room that it is asked for.

mod activity;
mod app;
pub mod auth;
mod blocking;
mod branch_runs;
mod calls;
mod effects;
mod error;
mod health;
mod http;
mod hub;
mod jobs;
mod lifetime;
mod listen;
mod open_room;
mod operations;
mod process;
mod routes;
mod run_effects;
mod run_levels;
mod typed_commands;
mod web;
mod writer;

pub use error::ApiError;
pub use hub::Hub;
pub use open_room::OpenRoom;
pub use process::Server;
pub use typed_commands::{CommandFuture, CommandHelp, TypedCommands, TypedLine};
