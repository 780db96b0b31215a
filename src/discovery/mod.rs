//! Finding a room, and starting its server.

mod address;
pub mod call_record;
pub mod following;
pub mod hub;
pub mod locate;
mod locked_file;
pub mod open;
pub mod registry;
pub mod registry_changes;
mod room_choice;
mod server_config;
pub mod spawn;
pub mod stored_room;
pub mod stored_tasks;

pub use address::Address;
pub use room_choice::{RoomChoice, open_and_stay};
pub use server_config::{DEFAULT_HOST, DEFAULT_PORT, ServerConfig};
