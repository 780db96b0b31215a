//! The HTTP routes: their records, statuses and limits.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpStream,
};

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Api, Sandbox, assert_has, wait_until};

#[test]
fn participants_join_merge_change_mode_and_leave() {
    let sandbox = Sandbox::new();
    let (_host, api) = sandbox.host(&["--room", "dev"]);
    let alice = api.post("/rooms/dev/participants", json!({"name": "Alice", "type": "human"}));
    assert_eq!(
        (&alice["id"], &alice["identifier"], &alice["client"]),
        (&json!("p_fcb9620ef530"), &json!("alice"), &json!("human"))
    );
    let first = api.post(
        "/rooms/dev/participants",
        json!({"name": "My Bot!", "type": "agent", "client": "codex", "mode": "people"}),
    );
    let again = api.post("/rooms/dev/participants", json!({"name": "My Bot!", "confirmed": true}));
    assert_eq!(first["identifier"], "my-bot-");
    for key in ["id", "type", "client", "mode", "joinedAt"] {
        assert_eq!(first[key], again[key], "{key}");
    }
    assert_eq!((first.get("confirmed"), &again["confirmed"]), (None, &json!(true)));

    let path = format!("/rooms/dev/participants/{}", first["id"].as_str().unwrap());
    let patch = |path: &str, mode| {
        Api::answer(api.request(Method::PATCH, &format!("{path}/mode")).json(&json!({ "mode": mode })))
    };
    assert_eq!(patch(&path, "silent").1["mode"], "silent");
    assert_eq!((patch(&path, "loud").0, patch("/rooms/dev/participants/nobody", "silent").0), (400, 404));
    assert_eq!(Api::answer(api.request(Method::DELETE, &path)), (200, json!({"ok": true})));
    assert_eq!(Api::answer(api.request(Method::DELETE, "/rooms/dev/participants/nobody")), (200, json!({"ok": false})));
    assert_eq!(api.get("/rooms/dev")["participants"][2]["status"], "offline");

    let ids = ["设计", "测试"]
        .map(|name| api.post("/rooms/dev/participants", json!({"name": name, "type": "agent"}))["id"].clone());
    let message = api.post("/rooms/dev/messages", json!({"senderId": alice["id"], "content": "请@测试看看"}));
    assert_ne!(ids[0], ids[1]);
    assert_eq!(
        (&message["mentions"], &message["to"], &message["senderName"]),
        (&json!([ids[1]]), &json!([ids[1]]), &json!("Alice"))
    );
}

#[test]
fn messages_and_events_are_paged_and_bounded() {
    let mut sandbox = Sandbox::new();
    sandbox.set("AGENT_ROOM_MAX_MESSAGES_PER_ROOM", "3");
    sandbox.set("AGENT_ROOM_MAX_EVENTS_PER_ROOM", "4");
    let (_host, api) = sandbox.host(&[]);
    let posted: Vec<Value> = (0..60).map(|n| api.say(&n.to_string())).collect();
    let contents = |query: &str| {
        let page = api.get(&format!("/rooms/shop/messages{query}"));
        page.as_array()
            .unwrap()
            .iter()
            .map(|message| message["content"].as_str().unwrap().parse().unwrap())
            .collect::<Vec<u32>>()
    };
    assert_eq!(contents(""), (10..60).collect::<Vec<_>>());
    assert_eq!(contents(&format!("?limit=2&before={}", posted[5]["id"].as_str().unwrap())), [3, 4]);
    assert_eq!(api.contents("shop"), ["57", "58", "59"]);
    assert_eq!(api.get("/rooms/shop/events").as_array().unwrap().len(), 4);

    let since = posted[30]["createdAt"].as_str().unwrap();
    let expected: Vec<Value> =
        sandbox.log("shop").into_iter().filter(|event| event["createdAt"].as_str().unwrap() >= since).collect();
    assert_eq!(api.get(&format!("/rooms/shop/events?since={since}")), json!(expected));
    assert!(sandbox.log("shop").iter().zip(1..).all(|(event, seq)| event["seq"] == seq && event["v"] == 1));
}

#[test]
fn bad_requests_get_their_status_and_a_reason() {
    let mut sandbox = Sandbox::new();
    sandbox.set("AGENT_ROOM_MAX_LOADED_ROOMS", "2");
    let (_host, api) = sandbox.host(&[]);
    let post =
        |path: &str, kind: &str, body: String| api.request(Method::POST, path).header("content-type", kind).body(body);
    let message = |body: Value| post("/rooms/shop/messages", "application/json", body.to_string());
    let get = |path| api.request(Method::GET, path);
    api.get("/rooms/second");
    for (request, status, why) in [
        (post("/rooms/shop/messages", "application/json", "{".into()), 400, "JSON"),
        (message(json!({"content": "hi"})), 400, "senderId"),
        (message(json!({"senderId": "a", "content": " "})), 400, "empty"),
        (message(json!({"senderId": "a", "senderName": "x\ny", "content": "hi"})), 400, "line breaks"),
        (message(json!({"senderId": "a".repeat(101), "content": "hi"})), 400, "100 characters"),
        (message(json!({"senderId": "a", "content": "x".repeat(65_536)})), 413, "65536"),
        (post("/rooms/shop/messages", "text/plain", "{}".into()), 415, "application/json"),
        (post("/rooms/shop/attachments?senderId=a", "image/png", "x".into()), 415, "text/plain"),
        (post("/rooms/shop/participants", "application/json", r#"{"name":"all","type":"agent"}"#.into()), 400, "@all"),
        (get("/rooms/shop/messages?limit=0"), 400, "1 to 100"),
        (get("/rooms/shop/messages?limit=101"), 400, "1 to 100"),
        (get("/rooms/shop/messages?limit=2.5"), 400, "limit"),
        (get("/rooms/shop/messages/msg_none"), 404, "msg_none"),
        (get("/rooms/shop/events?since=soon"), 400, "not a time"),
        (get("/rooms/shop/stream").header("last-event-id", "evt_1"), 400, "Last-Event-ID"),
        (get("/nowhere"), 404, "route"),
        (api.request(Method::PUT, "/rooms/shop/messages"), 404, "route"),
        (get("/rooms/third"), 503, "AGENT_ROOM_MAX_LOADED_ROOMS"),
    ] {
        let (got, body) = Api::answer(request);
        assert_eq!(got, status, "{body}");
        assert_has(body["error"].as_str().unwrap(), why);
    }
    assert!(api.contents("shop").is_empty());
}

#[test]
fn only_the_token_opens_routes_and_never_to_another_site() {
    for no_auth in [false, true] {
        let sandbox = Sandbox::new();
        let (_host, api) = sandbox.host(if no_auth { &["--unsafe-no-auth"] } else { &[] });
        let status = |request| Api::answer(request).0;
        let body = json!({"senderId": "a", "content": "hi"});
        assert_eq!(Api::answer(api.anonymous(Method::GET, "/health")), (200, json!({"ok": true})));
        assert_eq!(status(api.anonymous(Method::GET, "/rooms/shop")), if no_auth { 200 } else { 401 });
        assert_eq!(status(api.anonymous(Method::GET, "/rooms/shop/status").bearer_auth("guess")), 401);
        for route in ["close", "interrupt", "requests/x", "relays", "attachments"] {
            assert_eq!(
                status(api.anonymous(Method::POST, &format!("/rooms/shop/{route}")).json(&body)),
                401,
                "{route}"
            );
        }
        for (name, value) in [
            ("origin", "https://other.example"),
            ("origin", "null"),
            ("host", "other.example"),
            ("sec-fetch-site", "cross-site"),
        ] {
            let response =
                api.request(Method::POST, "/rooms/shop/messages").header(name, value).json(&body).send().unwrap();
            assert_eq!(response.status(), 403, "{name}: {value}");
            assert!(!response.headers().contains_key("access-control-allow-origin"));
        }
        assert!(api.contents("shop").is_empty());
        assert_eq!(sandbox.run(&["token"]).ok().trim(), api.token);
    }
}

#[test]
fn a_retry_is_not_posted_twice_even_across_a_restart() {
    let sandbox = Sandbox::new();
    let body = json!({"senderId": "a", "content": "once", "clientKey": "k1"});
    let (host, api) = sandbox.host(&[]);
    let first = api.post("/rooms/shop/messages", body.clone());
    assert_eq!(api.post("/rooms/shop/messages", body.clone()), first);
    host.signal(rustix::process::Signal::KILL);
    host.finish();
    let (_host, api) = sandbox.host(&[]);
    assert_eq!(api.post("/rooms/shop/messages", body), first);
    assert_eq!(api.contents("shop"), ["once"]);
}

#[test]
fn one_stream_or_one_attachment_byte_too_many_is_refused() {
    let sandbox = Sandbox::new();
    let (_host, api) = sandbox.host(&[]);
    let first_line = |request: &str| {
        let mut connection = TcpStream::connect(api.url.trim_start_matches("http://")).unwrap();
        write!(connection, "{request}\r\nhost: localhost\r\nauthorization: Bearer {}\r\n\r\n", api.token).unwrap();
        (BufReader::new(&connection).lines().next().unwrap().unwrap(), connection)
    };
    // No byte of the body is sent, so the refusal cannot have waited for it.
    let upload =
        "POST /rooms/shop/attachments?senderId=a HTTP/1.1\r\ncontent-type: text/plain\r\ncontent-length: 16777217";
    assert_has(&first_line(upload).0, "413");

    let follow = || first_line("GET /rooms/shop/stream HTTP/1.1");
    let mut streams: Vec<_> = (0..500).map(|_| follow()).collect();
    assert!(streams.iter().all(|(status, _)| status.contains("200")));
    assert_has(&follow().0, "503");
    streams.pop();
    wait_until("the place to be free", || follow().0.contains("200"));
}
