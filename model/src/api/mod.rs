//! The server of a model. Its quirks stop here.

mod client;
mod connection;
mod errors;
mod reasoning;
mod reply;
mod stream;
mod window;

pub use client::Client;
pub use errors::ApiError;
pub use reply::{Reply, ToolCall};
