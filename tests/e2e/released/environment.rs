//! The environment variables. `BROWSER` is tested with the `web` command.

use std::{
    fs,
    net::TcpListener,
    time::{Duration, Instant},
};

use reqwest::Method;
use serde_json::json;

use super::shape::check;
use crate::harness::{Api, Sandbox, assert_has, wait_until};

#[test]
fn the_limits_of_a_server_can_be_set() {
    let mut sandbox = Sandbox::new();
    sandbox.set("AGENT_ROOM_MAX_LOADED_ROOMS", "2");
    sandbox.set("AGENT_ROOM_MAX_MESSAGES_PER_ROOM", "2");
    sandbox.set("AGENT_ROOM_MAX_EVENTS_PER_ROOM", "1");
    let (_host, api) = sandbox.host(&[]);
    for content in ["one", "two", "three"] {
        api.say(content);
    }
    assert_eq!(api.contents("shop"), ["two", "three"]);
    check(&api.get("/rooms/shop/events"), json!([{"message": {"content": "three"}}]));
    api.get("/rooms/second");
    assert_eq!(Api::answer(api.request(Method::GET, "/rooms/third")).0, 503);
}

#[test]
fn a_number_must_be_a_positive_integer() {
    for name in ["REQUEST_TIMEOUT_MS", "MAX_LOADED_ROOMS", "MAX_MESSAGES_PER_ROOM", "MAX_EVENTS_PER_ROOM"] {
        let mut sandbox = Sandbox::new();
        sandbox.set(&format!("AGENT_ROOM_{name}"), "0");
        sandbox.run(&["host", "--port", "0"]).fails(1, name);
    }
}

#[test]
fn a_token_reaches_another_users_server_and_the_user_is_named_by_the_environment() {
    let owner = Sandbox::new();
    let (_host, api) = owner.host(&["--room", "attic"]);
    let mut guest = Sandbox::new();
    let send = ["send", "--json", "-s", &api.url, "hello"];
    guest.run(&send).fails(1, "AGENT_ROOM_TOKEN");
    guest.set("AGENT_ROOM_TOKEN", owner.run(&["token"]).ok().trim());
    guest.set("USER", "ann");
    check(&guest.run(&send).json(), json!({"room": "attic", "senderName": "ann"}));
    guest.env.remove("USER");
    check(&guest.run(&send).json(), json!({"senderName": "human"}));
}

#[test]
fn a_command_gives_up_on_a_silent_server_after_the_time_that_is_set() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut sandbox = Sandbox::new();
    sandbox.set("AGENT_ROOM_REQUEST_TIMEOUT_MS", "100");
    let start = Instant::now();
    sandbox.run(&["status", "--server", &format!("http://{}", silent.local_addr().unwrap())]).fails(1, "timed out");
    assert!(start.elapsed() < Duration::from_secs(10), "it waited as long as it does by default");
}

#[test]
fn show_uses_the_pager_and_leaves_out_colour_on_request() {
    let mut sandbox = Sandbox::new();
    let (_host, api) = sandbox.host(&[]);
    api.say("hello");
    sandbox.run(&["archive"]).ok();
    sandbox.set("PAGER", "cat > paged");
    for (command, has_colour) in [("agent-room show", true), ("NO_COLOR=1 agent-room show", false)] {
        sandbox.terminal([80, 24], command).wait_to_show("[ended 0]");
        let paged = fs::read_to_string(sandbox.project.join("paged")).unwrap();
        assert_has(&paged, "hello");
        assert_eq!(paged.contains("\u{1b}["), has_colour, "{command}");
    }
}

#[test]
fn the_bell_is_turned_off_by_a_variable_or_a_flag() {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[&sandbox.scripted("broken", &["echo out of nails >&2; exit 1"])]);
    let (_host, _) = sandbox.host(&[]);
    sandbox.run(&["add", "broken"]).ok();
    let commands =
        ["agent-room host", "AGENT_ROOM_NO_BELL=1 agent-room host -n ann", "agent-room host -n bo --no-bell"];
    let prompts = commands.map(|command| sandbox.terminal([100, 24], command));
    for prompt in &prompts {
        prompt.wait_to_show("you>");
    }
    assert_eq!(sandbox.run(&["send", "--wait", "@broken hello"]).code, Some(3));
    sandbox.send("after the failure");
    for prompt in &prompts {
        prompt.wait_to_show("after the failure");
    }
    wait_until("the bell", || prompts[0].format("#{window_bell_flag}") == "1");
    assert_eq!(prompts[1].format("#{window_bell_flag}"), "0");
    assert_eq!(prompts[2].format("#{window_bell_flag}"), "0");
}
