//! The hub: one server, with one sign-in, through which a browser reaches all of the user's rooms.
//!
//! It holds no room. It lists them, opens one when the human asks, and passes a room's requests on to that room's own
//! server. It passes them on with the browser's token and not the owner's, so each room decides what a browser may do.

mod forward;
mod process;
mod room_list;
mod routes;
mod summary;

pub use process::Hub;
#[cfg(test)]
pub use routes::HubUpdate;
