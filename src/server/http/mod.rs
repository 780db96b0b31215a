//! What route handlers are built from.

pub mod caching;
pub mod extract;
pub mod sockets;
pub mod streaming;
