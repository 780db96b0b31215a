//! Finding a room, and starting its server.

pub mod locate;
mod on_demand;
pub mod registry;
pub mod spawn;
