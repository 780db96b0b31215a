//! The room server. One process is started for one room, and opens any other room that it is asked for.

mod app;
pub mod auth;
mod effects;
mod error;
mod lifetime;
mod listen;
mod open_room;
mod process;
mod routes;
mod web;
mod writer;

pub use process::Server;
