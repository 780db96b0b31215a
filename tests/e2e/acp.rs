//! What the room says of an ACP agent that cannot start, or that starts without the room's tools.

use crate::harness::{Agent, Sandbox, acp_agent, assert_has};

/// Answers each call with the next of its arguments, which is a `result` or an `error`.
const CANNED: &str = r#"
id=0
for answer in "$@"; do
    read -r line
    id=$((id + 1))
    printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$answer"
done
exec cat >/dev/null"#;

fn canned<'a>(sandbox: &'a Sandbox, answers: &[&str]) -> Agent<'a> {
    sandbox.install("canned", CANNED);
    sandbox.up(&format!("[agents.a]\ncli = 'acp'\ncommand = {:?}", [&["canned"], answers].concat()));
    sandbox.agent("a", "acp")
}

#[test]
fn an_agent_of_another_version_is_given_no_prompt() {
    let sandbox = Sandbox::new();
    let agent = canned(&sandbox, &[r#""result":{"protocolVersion":2}"#]);
    let receipt = agent.wait_for(&sandbox.send("@a hello"), "failed crashed");
    assert_eq!(receipt["detail"], "it speaks version 2 of ACP, and agent-room speaks version 1");
}

#[test]
fn an_agent_that_wants_a_login_says_how() {
    let sandbox = Sandbox::new();
    let methods = r#"[{"id":"a","name":"Browser","description":"Run `bot login`"},{"id":"b","name":"Set BOT_KEY"}]"#;
    let initialized = format!(r#""result":{{"protocolVersion":1,"authMethods":{methods}}}"#);
    let agent = canned(&sandbox, &[&initialized, r#""error":{"code":-32000,"message":"Who are you?"}"#]);
    let receipt = agent.wait_for(&sandbox.send("@a hello"), "failed not_logged_in");
    assert_has(receipt["detail"].as_str().unwrap(), "Run `bot login`; or: Set BOT_KEY");
}

#[test]
fn the_room_says_once_that_an_agent_has_not_loaded_its_tools() {
    let sandbox = Sandbox::new();
    let without = acp_agent(&sandbox, "without", &["echo hello"]);
    let with = acp_agent(&sandbox, "with", &["mcp tools/list '{}'; echo hello"]);
    sandbox.up(&format!("{without}{with}"));
    for name in ["without", "without", "with"] {
        assert_eq!(sandbox.run(&["send", "--wait", &format!("@{name} hi")]).ok(), "hello\n");
    }
    let notices = sandbox.log("shop").into_iter().map(|event| event["notice"]["text"].to_string());
    let about_tools: Vec<String> = notices.filter(|text| text.contains("has not loaded the room's tools")).collect();
    assert_eq!(about_tools.len(), 1, "{about_tools:?}");
    assert_has(&about_tools[0], "@without");
}
