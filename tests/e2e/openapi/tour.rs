//! Uses one room through every operation, until each answer that the document names has been seen.

use serde_json::{Value, json};

use super::{client::CheckedClient, document::items};
use crate::harness::{PNG, Sandbox, acp_agent, wait_for};

const ASK: &str = r#"tool board '{"key":"plan","value":"slate"}'; tool ask_human '{"question":"Which?"}'"#;
const APPROVE: &str =
    r#"tool verdict '{"verdict":"approve","findings":[{"file":"made","line":1,"text":"Terse"}]}'; echo APPROVE"#;
/// This agent's screen never matches `ready`, so its messages stay queued.
const UNRECOGNISED: &str = "[agents.odd]\ncli = 'custom'\ncommand = ['cat']\nready = '^never$'\n";

#[test]
fn every_documented_answer_comes_and_fits_its_schema() {
    let sandbox = Sandbox::new();
    sandbox.init_repository();
    sandbox.commit();
    sandbox.own_team(&[
        &acp_agent(&sandbox, "asker", &["permission"]),
        &acp_agent(&sandbox, "writer", &[ASK, "echo new >> made; echo done"]),
        &acp_agent(&sandbox, "judge", &[APPROVE]),
        &sandbox.scripted("slow", &["gate never"]),
        UNRECOGNISED,
    ]);
    let (host, api) = sandbox.host(&[]);
    let client = CheckedClient::new(api);

    use_members(&client);
    use_messages(&client);
    client.expect(409, "POST R/tasks", json!({"text": "for nobody"}));
    for name in ["asker", "writer", "judge", "slow", "odd"] {
        sandbox.run(&["add", name]).ok();
    }
    use_permissions(&client);
    use_agents(&client);
    use_task_in_place(&client);
    use_flow_on_branch(&client);
    use_running_task(&client);
    for path in ["/health", "/server", "R", "R/tasks", "R/stream", "R/events?since=2020-01-01T00:00:00Z"] {
        client.get(path);
    }
    client.post("R/archive", Value::Null);
    client.post("R/close", Value::Null);
    host.finish().ok();
    assert_eq!(client.unseen_answers(), [""; 0], "no request of this test gets these");
}

fn id_of(record: &Value) -> &str {
    record["id"].as_str().unwrap()
}

fn say(client: &CheckedClient, content: &str) -> Value {
    client.post("R/messages", json!({"senderId": "p_sam", "content": content}))
}

#[track_caller]
fn wait_for_task(client: &CheckedClient, number: usize, state: &str) -> Value {
    wait_for(&format!("task {number} to be {state}"), || {
        Some(client.get(&format!("R/tasks/{number}"))).filter(|task| task["state"] == state)
    })
}

#[track_caller]
fn wait_for_member(client: &CheckedClient, name: &str, is_ready: impl Fn(&Value) -> bool) -> Value {
    wait_for(&format!("the status of @{name}"), || {
        let status = client.get("R/status");
        items(&status["participants"]).iter().find(|member| member["name"] == name && is_ready(member)).cloned()
    })
}

fn use_members(client: &CheckedClient) {
    let bot = json!({
        "name": "The Bot", "id": "p_bot", "identifier": "bot", "type": "agent", "client": "cron", "mode": "people",
        "confirmed": true,
    });
    client.post("R/participants", bot);
    client.expect(200, "PATCH R/participants/p_bot/mode", json!({"mode": "silent"}));
    client.expect(404, "PATCH R/participants/p_nobody/mode", json!({"mode": "silent"}));
    client.expect(200, "DELETE R/participants/p_bot", Value::Null);
}

fn use_messages(client: &CheckedClient) {
    let file = client.upload("R/files?name=dot.png", PNG);
    let notes = client.upload("R/files?name=notes.txt", b"notes");
    client.get(&format!("R/files/{}", id_of(&file)));
    client.get(&format!("R/files/{}", id_of(&notes)));
    client.expect(404, "GET R/files/none", Value::Null);

    let long = client.upload("R/attachments?senderId=ci&senderName=ci", "a line\n".repeat(100).as_bytes());
    let message = json!({
        "senderId": "ci", "senderName": "ci", "senderType": "human", "content": "@nobody a line\nquoted",
        "replyTo": long["id"], "clientKey": "once", "quotedFrom": 15, "files": file["id"], "steer": false,
    });
    let last = client.post("R/messages", message);
    client.expect(413, "POST R/messages", json!({"senderId": "ci", "content": "x".repeat(70_000)}));
    assert_eq!(client.get(&format!("R/messages?limit=1&before={}", id_of(&last)))[0]["id"], long["id"]);
    assert_eq!(client.get("R/search?query=line&limit=1")[0]["id"], last["id"]);
    assert_eq!(client.get(&format!("R/messages/{}?offset=2&bytes=4", id_of(&long)))["text"], "line");
    client.expect(404, "GET R/messages/msg_none", Value::Null);
}

fn use_permissions(client: &CheckedClient) {
    say(client, "@asker build it");
    let asker = wait_for_member(client, "asker", |member| !member["request"].is_null());
    let path = format!("R/requests/{}", id_of(&asker["request"]));
    client.post(&path, json!({"allow": true, "always": true, "name": "sam"}));
    client.expect(409, &format!("POST {path}"), json!({"allow": false, "reason": "too late"}));
    let rules = client.get("R/allow-rules");
    client.expect(200, &format!("DELETE R/allow-rules/{}", rules[0]["label"].as_str().unwrap()), Value::Null);
}

fn use_agents(client: &CheckedClient) {
    client.expect(409, "POST R/force", json!({"agent": "odd"}));
    say(client, "@odd hello");
    wait_for_member(client, "odd", |member| member["held"] == "unknown_screen");
    client.expect(409, "POST R/participants", json!({"name": "odd"}));
    client.post("R/force", json!({"agent": "odd"}));
    client.post("R/remove", json!({"agent": "odd"}));

    say(client, "@slow one");
    wait_for_member(client, "slow", |member| member["agent"]["state"] == "working");
    say(client, "@slow two");
    for action in ["steer", "end-turn", "interrupt", "continue"] {
        client.post(&format!("R/{action}"), json!({"agent": "slow"}));
    }
    client.expect(404, "POST R/interrupt", json!({"agent": "nobody"}));
    client.post("R/restart", json!({"agent": "judge"}));
}

fn use_task_in_place(client: &CheckedClient) {
    client.expect(404, "GET R/tasks/1", Value::Null);
    client.expect(404, "POST R/tasks", json!({"text": "paint it", "agent": "nobody"}));
    client.post("R/tasks", json!({"text": "paint it", "agent": "writer", "name": "sam", "clientKey": "first"}));
    wait_for_task(client, 1, "needs-you");
    assert_eq!(client.get("R/status")["needs"][0]["kind"], "question");
    assert_eq!(client.get("R/board")[0]["key"], "plan");
    client.post("R/tasks/1/note", json!({"text": "two coats", "name": "sam"}));
    client.post("R/tasks/1/answer", json!({"text": "green", "name": "sam"}));
    wait_for_task(client, 1, "ready");
    client.expect(409, "POST R/tasks/1/answer", json!({"verdict": "approve"}));
    assert_eq!(client.get("R/tasks/1/diff?run=2&format=stat")["files"][0]["path"], "made");
    client.post("R/tasks/1/undo", json!({"apply": true}));
    client.post("R/tasks/1/redo", json!({"apply": false}));
    client.post("R/tasks/1/close", json!({}));
}

fn use_flow_on_branch(client: &CheckedClient) {
    client.get("R/flows");
    client.expect(400, "POST R/tasks", json!({"text": "a sign", "flow": "no-such-flow"}));
    let flow = json!({
        "text": "a sign", "flow": "review", "cast": {"writer": "writer", "reviewer": "judge"}, "branch": true,
        "base": "main", "check": "echo checked",
    });
    client.post("R/tasks", flow);
    assert_eq!(wait_for_task(client, 2, "ready")["runs"][1]["findings"][0]["text"], "Terse");
    assert!(!items(&client.get("R/tasks/2/log?after=0&last=9&wait=true")["steps"]).is_empty());
    client.post("R/tasks/2/land", json!({"onto": "main", "message": "Add a sign"}));
    assert!(wait_for_task(client, 2, "closed")["landed"].is_string());
    assert!(client.post("R/tasks/2/undo", json!({}))["reverts"].is_string());
}

fn use_running_task(client: &CheckedClient) {
    client.post("R/tasks/1/rerun", json!({"agent": "slow"}));
    wait_for("the run to start", || (client.get("R/tasks/1")["runs"][2]["phase"] == "running").then_some(()));
    assert!(client.post("R/tasks/1/steer", json!({"text": "blue"}))["correction"].is_object());
    client.post("R/tasks/1/cancel", json!({}));
    wait_for_task(client, 1, "closed");
}
