//! `cli = "model"`. Ordinary turns use the scripted model, and a server's quirks use the plain one in `server.rs`.

mod context;
mod failures;
mod keys;
mod server;
#[cfg(not(target_os = "macos"))]
mod tls;
mod turns;
mod without_tools;
mod work;

use std::fs;

use serde_json::Value;

use crate::harness::Sandbox;

/// The table of the agent `m`.
fn table(base_url: &str) -> String {
    format!("[agents.m]\ncli = 'model'\nbase_url = '{base_url}'\nmodel = 'small'\n")
}

/// A repository with one file, and a team of `m` alone. `keys` are more lines of its table.
fn project_with(base_url: impl FnOnce(&Sandbox) -> String, keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::write(sandbox.project.join("roof.txt"), "slate\n").unwrap();
    sandbox.commit();
    sandbox.own_team(&[&table(&base_url(&sandbox)), keys]);
    sandbox
}

fn scripted_project(keys: &str) -> Sandbox {
    project_with(|sandbox| sandbox.model.chat_url(), keys)
}

fn served_project(server: &server::Server, keys: &str) -> Sandbox {
    project_with(|_| server.url(), keys)
}

/// What came of a mention of `m`.
struct Turn {
    receipt: Value,
    /// The receipt's state, reason and detail, and then the replies, such as `failed cut_short (why): Half`.
    summary: String,
}

fn ask(sandbox: &Sandbox, words: &str) -> Turn {
    ask_with(sandbox, &[], words)
}

fn ask_with(sandbox: &Sandbox, flags: &[&str], words: &str) -> Turn {
    let sent = sandbox.run(&[&["send", "--wait", "--json"], flags, &["@m", words]].concat());
    let result: Value = serde_json::from_str(&sent.stdout).unwrap_or_else(|_| panic!("{sent:?}"));
    let receipt = result["receipts"][0].clone();
    let mut summary = receipt["state"].as_str().unwrap().to_owned();
    summary.extend(receipt["reason"].as_str().map(|reason| format!(" {reason}")));
    summary.extend(receipt["detail"].as_str().map(|detail| format!(" ({detail})")));
    for reply in result["replies"].as_array().unwrap() {
        summary += &format!(": {}", reply["content"].as_str().unwrap());
    }
    Turn { receipt, summary }
}

/// The room's notices, each on a line.
fn notices(sandbox: &Sandbox) -> String {
    let events = sandbox.log("shop");
    events.iter().filter_map(|event| event["notice"]["text"].as_str()).collect::<Vec<_>>().join("\n")
}
