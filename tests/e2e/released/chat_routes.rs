//! What the routes for chat take and give, and the records in the transcript.

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};

use super::{
    agents::{acp_agent, add, open_request, records},
    shape::{NUMBER, TEXT, TIME, check, find, items, text},
};
use crate::harness::{Api, Sandbox, assert_has, wait_for, wait_until};

/// `p_` and the first 12 hex digits of the SHA-256 of `shop:pat`.
const PAT: &str = "p_9f6a82aeafc9";

fn message(content: &str) -> Value {
    json!({
        "id": TEXT, "room": "shop", "senderId": "p_sam", "senderName": "sam", "senderType": "human",
        "content": content, "mentions": [], "to": [], "createdAt": TIME,
    })
}

#[test]
fn participants_join_change_mode_and_leave() {
    let sandbox = Sandbox::new();
    let (_host, api) = sandbox.host(&[]);
    check(&api.get("/health"), json!({"ok": true}));
    check(&api.get("/server"), json!({"version": TEXT, "room": "shop"}));
    let pat = json!({
        "id": PAT, "room": "shop", "name": "pat", "identifier": "pat", "type": "human", "client": TEXT,
        "mode": "mentioned", "joinedAt": TIME, "lastSeenAt": TIME, "status": "online",
    });
    check(&api.post("/rooms/shop/participants", json!({"name": "pat"})), pat.clone());
    check(&api.post("/rooms/shop/participants", json!({"name": "Ann Lee"})), json!({"identifier": "ann-lee"}));
    let bot = json!({
        "name": "The Bot", "id": "p_bot", "identifier": "bot", "type": "agent", "client": "cron",
        "mode": "people", "confirmed": true,
    });
    check(&api.post("/rooms/shop/participants", bot.clone()), bot.clone());
    let room = api.get("/rooms/shop");
    check(&room, json!({"room": "shop", "messages": []}));
    find(&room["participants"], pat.clone());
    find(&room["participants"], bot);

    for mode in ["mentioned", "people", "agents", "everyone", "silent"] {
        let request = api.request(Method::PATCH, "/rooms/shop/participants/p_bot/mode").json(&json!({"mode": mode}));
        check(&Api::answer(request).1, json!({"id": "p_bot", "mode": mode}));
    }
    for (id, is_known) in [("p_bot", true), ("p_nobody", false)] {
        let request = api.request(Method::DELETE, &format!("/rooms/shop/participants/{id}"));
        check(&Api::answer(request).1, json!({"ok": is_known}));
    }

    let events = api.get("/rooms/shop/events");
    find(&events, json!({"type": "participant_joined", "participant": pat}));
    find(&events, json!({"type": "mode_changed", "participant": {"id": "p_bot", "mode": "silent"}}));
    find(&events, json!({"type": "participant_left", "participant": {"id": "p_bot", "status": "offline"}}));
    for (index, event) in items(&events).iter().enumerate() {
        check(event, json!({"v": 1, "seq": index + 1, "id": TEXT, "room": "shop", "type": TEXT, "createdAt": TIME}));
    }
    assert_eq!(events, json!(sandbox.log("shop")));
}

#[test]
fn messages_are_posted_paged_and_searched() {
    let sandbox = Sandbox::new();
    let (_host, api) = sandbox.host(&[]);
    let one = api.say("item one");
    let two = api.say("item two");
    let three = api.say("an ITEM three");
    check(&one, message("item one"));
    check(&one, json!({"seq": NUMBER}));
    let all = json!([message("item one"), message("item two"), message("an ITEM three")]);
    check(&api.get("/rooms/shop")["messages"], all.clone());
    let last = text(&three["id"]);
    for (path, expected) in [
        ("messages".to_owned(), all),
        ("messages?limit=1".to_owned(), json!([{"id": last}])),
        (format!("messages?limit=1&before={last}"), json!([{"id": two["id"]}])),
        ("search?query=item&limit=1".to_owned(), json!([{"id": last, "content": "an ITEM three", "matchOffset": 3}])),
        (format!("search?query=item&before={last}"), json!([message("item one"), message("item two")])),
        ("events?since=2200-01-01T00:00:00Z".to_owned(), json!([])),
    ] {
        check(&api.get(&format!("/rooms/shop/{path}")), expected);
    }
    let since = api.get(&format!("/rooms/shop/events?since={}", text(&three["createdAt"])));
    find(&since, json!({"type": "message", "seq": three["seq"], "message": message("an ITEM three")}));

    let full = json!({
        "senderId": "p_ci", "senderName": "ci", "senderType": "agent", "replyTo": last, "clientKey": "once",
        "content": "@all @pat see\n@nobody", "quotedFrom": 13,
    });
    let posted = api.post("/rooms/shop/messages", full.clone());
    check(&posted, full.clone());
    check(&posted, json!({"mentions": ["@all", PAT]}));
    check(&api.post("/rooms/shop/messages", full), json!({"id": posted["id"], "seq": posted["seq"]}));
    check(&api.say("@nobody hello"), json!({"warnings": [TEXT]}));
}

#[test]
fn an_attachment_is_stored_whole_and_read_in_parts() {
    let sandbox = Sandbox::new();
    let (_host, api) = sandbox.host(&[]);
    let whole = "0123456789\n".repeat(100);
    let request = api.request(Method::POST, "/rooms/shop/attachments?senderId=p_sam&senderName=sam");
    let (_, posted) = Api::answer(request.header("Content-Type", "text/plain").body(whole.clone()));
    check(&posted, json!({"senderName": "sam", "seq": NUMBER, "attachment": {"id": TEXT, "bytes": 1100}}));
    assert_eq!(text(&posted["content"]).lines().count(), 20);
    let file = sandbox.data().join(format!("attachments/shop/{}.txt", text(&posted["attachment"]["id"])));
    assert_eq!(fs::read_to_string(file).unwrap(), whole);

    let path = format!("/rooms/shop/messages/{}", text(&posted["id"]));
    check(&api.get(&path), json!({"message": {"id": posted["id"]}, "seq": posted["seq"], "text": whole, "next": null}));
    check(&api.get(&format!("{path}?offset=2&bytes=5")), json!({"text": "23456", "offset": 2, "next": 7}));
}

#[test]
fn the_stream_resumes_and_ends_with_the_archive() {
    let sandbox = Sandbox::new();
    let (host, api) = sandbox.host(&[]);
    check(&api.post("/rooms/shop/archive", json!({})), json!({"archive": null}));
    let first = api.say("one");
    api.say("two");
    let mut resumed = api.stream(first["seq"].as_u64());
    check(&resumed.event(), json!({"v": 1, "type": "message", "message": message("two")}));
    let mut fresh = api.stream(None);
    api.say("three");
    check(&fresh.event(), json!({"message": message("three")}));

    let archived = api.post("/rooms/shop/archive", json!({}));
    let archive = fs::read_to_string(text(&archived["archive"])).unwrap();
    let keys = "room archived_at message_count participant_count first_message_at last_message_at participants";
    for key in keys.split(' ') {
        assert_has(&archive, &format!("\n{key}:"));
    }
    assert_eq!(archive.matches("\n### ").count(), 3);

    let closed = api.post("/rooms/shop/close", json!({}));
    assert!(text(&closed["archive"]).starts_with(sandbox.data().join("archives/shop/").to_str().unwrap()));
    let last = wait_for("the last frame", || Some(fresh.event()).filter(|event| event["type"] == "closed"));
    check(&last, json!({"room": "shop", "archive": closed["archive"]}));
    host.finish().ok();
}

#[test]
fn the_status_shows_an_agent_and_its_request_until_that_is_answered() {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[&acp_agent(&sandbox, "bot", &["permission", "permission", "echo understood"])]);
    let (_host, api) = sandbox.host(&[]);
    add(&sandbox, &["bot"]);
    let bot = sandbox.member("bot")["id"].clone();
    let asked = api.say("@bot build it");
    check(&asked, json!({"mentions": [bot], "to": [bot]}));
    let id = open_request(&sandbox)["id"].clone();
    let request =
        json!({"id": id, "participantId": bot, "kind": "permission", "summary": "run: make", "state": "open"});
    let status = api.get("/rooms/shop/status");
    check(
        &status,
        json!({"room": "shop", "seq": NUMBER, "rules": {}, "requests": [request], "tasks": [], "warnings": []}),
    );
    wait_until("the agent to need the human", || sandbox.member("bot")["agent"]["state"] == "needs_you");
    check(
        &sandbox.member("bot"),
        json!({
            "name": "bot", "type": "agent", "client": "acp", "relayed": true, "headless": true,
            "folder": sandbox.project, "waiting": 0, "held": null, "request": request,
            "agent": {"since": TIME, "detail": TEXT, "via": TEXT},
        }),
    );
    check(&sandbox.member("pat"), json!({"agent": null, "waiting": 0, "held": null, "request": null}));

    let answered = api.post(&format!("/rooms/shop/requests/{}", text(&id)), json!({"allow": true}));
    check(&answered, json!({"id": id, "state": "allowed"}));
    assert_eq!(sandbox.agent("bot", "").replies(text(&asked["id"])), ["allowed"]);
    check(
        &sandbox.agent("bot", "").wait_for_state("idle")["agent"],
        json!({"tokens": {"input": 100, "output": 10}, "cost": 0.25}),
    );
    for state in ["queued", "sending", "delivered", "answered"] {
        find(&records(&sandbox, "delivery"), json!({"messageId": asked["id"], "participantId": bot, "state": state}));
    }
    find(&records(&sandbox, "request"), request);
    find(
        &records(&sandbox, "conversation"),
        json!({"participantId": bot, "id": "first", "client": "acp", "folder": sandbox.project}),
    );

    api.say("@bot again");
    let path = format!("/rooms/shop/requests/{}", text(&open_request(&sandbox)["id"]));
    check(&api.post(&path, json!({"allow": false, "reason": "too slow", "name": "ann"})), json!({"state": "denied"}));
    let prompt = sandbox.prompt_of("bot", 3);
    assert_has(&prompt, "ann (human)");
    assert_has(&prompt, "too slow");
}

#[test]
fn agents_are_steered_and_their_receipts_say_what_happened() {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[&sandbox.scripted("bot", &["gate never", "echo '[pass]'", "echo broken >&2; exit 1"])]);
    let (_host, api) = sandbox.host(&[]);
    add(&sandbox, &["bot"]);
    let bot = sandbox.agent("bot", "");
    let running = sandbox.send("@bot one");
    bot.wait_for(&running, "delivered");
    bot.wait_for_state("working");
    let waiting = sandbox.send("@bot two");
    bot.wait_for(&waiting, "held busy");
    check(&sandbox.member("bot"), json!({"waiting": 1, "held": "busy"}));
    check(&api.post("/rooms/shop/interrupt", json!({"agent": "bot"})), json!({"summary": TEXT}));
    bot.wait_for(&running, "failed interrupted");
    bot.wait_for(&waiting, "cancelled");
    bot.wait_for(&sandbox.send("@bot three"), "passed");
    assert_has(text(&bot.wait_for(&sandbox.send("@bot four"), "failed crashed")["detail"]), "broken");

    for action in ["continue", "restart", "remove"] {
        check(&api.post(&format!("/rooms/shop/{action}"), json!({"agent": "bot"})), json!({"summary": TEXT}));
    }
    find(&records(&sandbox, "participant"), json!({"name": "bot", "status": "offline", "removed": true}));
}

#[test]
fn a_bad_request_gets_the_status_that_it_did() {
    let sandbox = Sandbox::new();
    let (_host, api) = sandbox.host(&[]);
    let long_name = json!({"name": "n".repeat(101)}).to_string();
    let long_message = json!({"senderId": "ci", "content": "x".repeat(65_536)}).to_string();
    let json = "application/json";
    for (status, route, content_type, body) in [
        (400, "POST messages", json, "{"),
        (400, "POST messages", json, r#"{"content": "from nobody"}"#),
        (400, "POST participants", json, &long_name),
        (400, "PATCH participants/p_nobody/mode", json, r#"{"mode": "loud"}"#),
        (400, "GET messages?limit=101", json, ""),
        (400, "GET events?since=soon", json, ""),
        (400, "GET search", json, ""),
        (400, "POST restart", json, "{}"),
        (400, "GET tasks/first", json, ""),
        (400, "POST tasks", json, r#"{"text": "hello", "flow": "no-such-flow"}"#),
        (404, "PATCH participants/p_nobody/mode", json, r#"{"mode": "silent"}"#),
        (404, "GET messages/msg_none", json, ""),
        (404, "POST interrupt", json, r#"{"agent": "nobody"}"#),
        (404, "GET tasks/1", json, ""),
        (409, "POST requests/req_gone", json, r#"{"allow": true}"#),
        (413, "POST messages", json, &long_message),
        (415, "POST messages", "text/plain", "hello"),
        (415, "POST attachments?senderId=ci", json, "{}"),
    ] {
        let (method, path) = route.split_once(' ').unwrap();
        let request = api.request(method.parse().unwrap(), &format!("/rooms/shop/{path}"));
        let answer = Api::answer(request.header("Content-Type", content_type).body(body.to_owned()));
        assert_eq!(answer.0, status, "{route}: {}", answer.1);
        check(&answer.1, json!({"error": TEXT}));
    }

    let (_holder, _) = sandbox.host(&["--room", "attic"]);
    assert_eq!(Api::answer(api.request(Method::GET, "/rooms/attic")).0, 409);
}
