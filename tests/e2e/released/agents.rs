//! Adding scripted agents, and reading what they have done.

use std::fs;

use serde_json::{Value, json};

use super::shape::items;
use crate::harness::{Sandbox, wait_for};
pub use crate::harness::{acp_agent, install_mcp_client};

/// The result of each request that `mcp` or `tool` has made.
pub fn mcp_results(sandbox: &Sandbox) -> Vec<Value> {
    let answers = fs::read_to_string(sandbox.home.join("answers")).unwrap();
    answers.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["result"].clone()).collect()
}

/// Brings agents of the team file into the open room.
pub fn add(sandbox: &Sandbox, names: &[&str]) {
    for name in names {
        sandbox.run(&["add", name]).ok();
    }
}

/// Waits until an agent asks for permission, and gives the request.
#[track_caller]
pub fn open_request(sandbox: &Sandbox) -> Value {
    wait_for("a request", || items(&sandbox.run(&["status", "--json"]).json()["requests"]).first().cloned())
}

/// The records in one field of the transcript's events, such as every `delivery`.
pub fn records(sandbox: &Sandbox, field: &str) -> Value {
    let events = sandbox.log("shop");
    json!(events.iter().filter_map(|event| event.get(field)).collect::<Vec<_>>())
}
