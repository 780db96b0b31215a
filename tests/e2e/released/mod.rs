//! What the release at commit defa4da promised its users. A later release may add to it, and may take nothing away.
//!
//! Every test here passes with that release's binary. The tests use only the binary, HTTP and plain JSON, so that no
//! change to a Rust type can change what they expect.

mod agents;
mod callers;
mod chat_routes;
mod commands;
mod environment;
mod flags;
mod keys;
mod shape;
mod stored;
mod task_commands;
mod task_routes;
mod tools;
