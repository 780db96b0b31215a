//! `agent-room mcp`, for clients that no relay runs.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Stdio},
};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::{Process, Sandbox, assert_has, node_tools, wait_for};

struct Session {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Session {
    fn start(sandbox: &Sandbox) -> Self {
        let mut command = sandbox.command("agent-room");
        command.env_clear().envs(["HOME", "PATH"].map(|name| (name, &sandbox.env[name]))).env("RUST_LOG", "trace");
        let mut child =
            command.args(["mcp", "--name", "editor"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut session = Self { output: BufReader::new(child.stdout.take().unwrap()), child };
        session.ask("server/discover", json!({}));
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(session.ask("initialize", hello)["result"]["serverInfo"]["name"], "agent_room");
        session.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        session
    }

    fn write(&mut self, message: Value) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    /// The very next line must be the answer.
    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.write(json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params}));
        let answer: Value = serde_json::from_str(&(&mut self.output).lines().next().unwrap().unwrap()).unwrap();
        assert_eq!(answer["id"], method);
        answer
    }

    fn call(&mut self, name: &str, arguments: Value) -> Result<String, String> {
        let result = self.ask("tools/call", json!({"name": name, "arguments": arguments}))["result"].clone();
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }
}

#[test]
fn tools_explain_an_absent_server_then_work_and_end_with_stdin() {
    let sandbox = Sandbox::new();
    let mut session = Session::start(&sandbox);
    assert_eq!(session.ask("tools/list", json!({}))["result"]["tools"].as_array().unwrap().len(), 3);
    assert_has(&session.call("who", json!({})).unwrap_err(), "no room is open");
    let (host, _) = sandbox.host(&[]);
    assert_has(&session.call("who", json!({})).unwrap(), "@editor editor (agent/unknown) mode=mentioned");
    host.signal(Signal::KILL);
    host.finish();
    assert_has(&session.call("send_message", json!({"content": "lost"})).unwrap_err(), "has stopped");

    let (_host, api) = sandbox.host(&[]);
    let waiting = sandbox.spawn(&["send", "--wait", "@editor are you there?"]);
    wait_for("the hold", || waiting.stderr().find("cannot wake it"));
    assert!(session.call("send_message", json!({"content": "I am"})).unwrap().starts_with("sent msg_"));
    assert_eq!(waiting.finish().ok(), "I am\n");
    assert_has(&session.call("catch_up", json!({"limit": 0})).unwrap_err(), "1 to 100");
    assert_has(&session.call("send_message", json!({})).unwrap_err(), "content");
    drop(session.child.stdin.take());
    assert!(wait_for("it to exit", || session.child.try_wait().unwrap()).success());
    assert_eq!(api.get("/rooms/shop")["participants"][1]["status"], "offline");
}

#[test]
fn catch_up_is_bounded_and_its_hints_lead_to_everything() {
    let sandbox = Sandbox::new();
    let (_host, api) = sandbox.host(&[]);
    (0..100).for_each(|n| drop(api.say(&format!("start-{n:02} {} end-{n:02}", "界".repeat(6_800)))));
    let mut session = Session::start(&sandbox);
    let (mut hints, mut all) = (vec![json!({"limit": 100})], String::new());
    while let Some(arguments) = hints.pop() {
        let answer = session.call("catch_up", arguments).unwrap();
        assert!(answer.len() < 25_000);
        hints.extend(
            answer.lines().filter_map(|line| serde_json::from_str::<Value>(line.split_once("catch_up ")?.1).ok()),
        );
        all += &answer;
    }
    assert!((0..100).all(
        |n| all.matches(&format!("start-{n:02}")).count() == 1 && all.matches(&format!("end-{n:02}")).count() == 1
    ));
    assert_eq!(all.matches('界').count(), 680_000);

    let found = session.call("catch_up", json!({"query": "END-0", "limit": 2})).unwrap();
    assert!(
        found.contains("start-08") && found.contains("start-09") && found.contains("The match is at offset 20410"),
        "{found:.300}"
    );
    let earlier = serde_json::from_str(found.lines().next().unwrap().split_once("catch_up ").unwrap().1).unwrap();
    let found = session.call("catch_up", earlier).unwrap();
    assert!(found.contains("start-07") && !found.contains("start-08"));
}

#[test]
#[ignore = "needs the pinned MCP SDK: run scripts/test"]
fn the_official_sdk_can_use_the_tools() {
    let sandbox = Sandbox::new();
    let (_host, api) = sandbox.host(&[]);
    let said = Process::start(sandbox.command("node").arg(node_tools().join("mcp-client.js"))).finish().json();
    assert_eq!(said["tools"], json!(["send_message", "catch_up", "who"]));
    assert_has(said["history"].as_str().unwrap(), "hello from the SDK");
    assert_eq!(api.contents("shop"), ["hello from the SDK"]);
}
