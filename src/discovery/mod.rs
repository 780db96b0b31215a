//! Finding a room, and starting its server.

pub mod locate;
mod on_demand;
pub mod registry;
mod server_config;
pub mod spawn;

pub use server_config::{DEFAULT_HOST, DEFAULT_PORT, ServerConfig};
