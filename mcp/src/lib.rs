//! The room's tools for agents, as an MCP server on stdio. It does not know which program is calling.
//!
//! To add a tool, name and describe it in `schemas.rs`, and carry it out in `tools.rs`.
//!
//! These Rust items are internal to agent-room and may change in any release.

mod render;
mod schemas;
mod server;
mod tools;

pub use schemas::ToolName;
pub use server::{SERVER_NAME, serve};
pub use tools::{Identity, Tools};
