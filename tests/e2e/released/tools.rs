//! The MCP tools.

use serde_json::{Value, json};

use super::{
    agents::{acp_agent, install_mcp_client, mcp_results, records},
    shape::{check, find, items, text},
};
use crate::harness::{Process, Sandbox, assert_has};

/// Makes one request as a client that the room does not run, and gives the result.
fn request(sandbox: &Sandbox, method: &str, params: Value) -> Value {
    Process::start(sandbox.command("mcp").args([method, &params.to_string(), "-n", "editor", "-r", "shop"]))
        .finish()
        .ok();
    mcp_results(sandbox).pop().unwrap()
}

#[track_caller]
fn call(sandbox: &Sandbox, tool: &str, arguments: Value) -> String {
    let result = request(sandbox, "tools/call", json!({"name": tool, "arguments": arguments}));
    assert_ne!(result["isError"], true, "{result}");
    text(&result["content"][0]["text"]).to_owned()
}

/// `arguments` has the type of each. No argument may be required that was not.
#[track_caller]
fn check_declared(listed: &Value, name: &str, arguments: Value, required: &[&str]) {
    let schema = &find(&listed["tools"], json!({"name": name}))["inputSchema"];
    for (argument, kind) in arguments.as_object().unwrap() {
        assert_eq!(schema["properties"][argument]["type"], *kind, "{name}'s {argument}");
    }
    for argument in schema.get("required").map(items).unwrap_or_default() {
        assert!(required.contains(&text(argument)), "{name} requires {argument}");
    }
}

#[test]
fn any_client_can_post_read_and_see_who_is_there() {
    let sandbox = Sandbox::new();
    install_mcp_client(&sandbox);
    let (_host, api) = sandbox.host(&[]);
    let listed = request(&sandbox, "tools/list", json!({}));
    check_declared(&listed, "send_message", json!({"content": "string"}), &["content"]);
    check_declared(&listed, "who", json!({}), &[]);
    let paging =
        json!({"limit": "integer", "before": "string", "query": "string", "message": "string", "offset": "integer"});
    check_declared(&listed, "catch_up", paging, &[]);

    api.say("alpha");
    let beta = api.say("beta and delta")["id"].clone();
    let sent = call(&sandbox, "send_message", json!({"content": "gamma"}));
    let id = sent.strip_prefix("sent ").unwrap();
    find(&api.get("/rooms/shop/messages"), json!({"id": id, "senderName": "editor", "senderType": "agent"}));
    for (arguments, expected) in [
        (json!({}), vec!["alpha", "beta", "delta", "gamma"]),
        (json!({"limit": 1}), vec!["gamma"]),
        (json!({"before": beta}), vec!["alpha"]),
        (json!({"query": "GAMM"}), vec!["gamma"]),
        (json!({"message": beta, "offset": 5}), vec!["delta"]),
    ] {
        let answer = call(&sandbox, "catch_up", arguments);
        let found: Vec<&str> =
            ["alpha", "beta", "delta", "gamma"].into_iter().filter(|word| answer.contains(word)).collect();
        assert_eq!(found, expected, "{answer}");
    }
    let members = call(&sandbox, "who", json!({}));
    assert_has(&members, "@pat");
    assert_has(&members, "@editor");
    check(&request(&sandbox, "tools/call", json!({"name": "send_message", "arguments": {}})), json!({"isError": true}));
}

#[test]
fn a_run_can_use_the_board_delegate_and_ask_the_human() {
    let sandbox = Sandbox::new();
    let first_turn = r#"
        mcp tools/list {}
        tool board '{"key":"plan","value":"slate"}'
        tool board '{"key":"spare","value":"tiles"}'
        tool board '{"key":"spare","delete":true}'
        tool board '{"key":"plan"}'
        tool board {}
        tool delegate '{"agent":"junior","request":"count the tiles","read_only":true}'"#;
    let senior = acp_agent(&sandbox, "senior", &[first_turn, r#"tool ask_human '{"question":"Buy more?"}'"#]);
    sandbox.own_team(&[&senior, "may_call = ['junior']", &sandbox.scripted("junior", &["echo ninety tiles"])]);
    let (_host, api) = sandbox.host(&[]);
    sandbox.run(&["add", "junior"]).ok();
    sandbox.task("new mend it --agent senior --wait").fails(5, "Buy more?");

    let results = mcp_results(&sandbox);
    check_declared(&results[0], "ask_human", json!({"question": "string"}), &["question"]);
    check_declared(&results[0], "board", json!({"key": "string", "value": "string", "delete": "boolean"}), &[]);
    let delegating = json!({"agent": "string", "request": "string", "read_only": "boolean"});
    check_declared(&results[0], "delegate", delegating, &["agent", "request"]);
    assert_has(text(&results[4]["content"][0]["text"]), "slate");
    assert_has(text(&results[5]["content"][0]["text"]), "plan");

    check(&api.get("/rooms/shop/board"), json!([{"key": "plan", "value": "slate", "by": "senior"}]));
    find(&records(&sandbox, "board"), json!({"key": "spare", "value": null, "by": "senior"}));
    check(&api.get("/rooms/shop/tasks/2"), json!({"text": "count the tiles", "agent": "junior", "readOnly": true}));
    assert_has(&sandbox.prompt_of("senior", 2), "ninety tiles");
}
