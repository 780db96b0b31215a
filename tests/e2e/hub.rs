//! `web --all`: one sign-in for every room, and what that sign-in can and cannot do.

use std::net::TcpListener;

use reqwest::{Method, blocking::RequestBuilder};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{
    calls::{notify_with, wait_for_call},
    harness::{Api, Sandbox, assert_has, processes, wait_for, wait_until},
    tasks::with_worker,
    tunnels::phone,
};

const TUNNEL_HOST: &str = "box.example";

struct Browser {
    hub_url: String,
    cookie: String,
    is_phone: bool,
}

impl Browser {
    fn on_this_machine(sandbox: &Sandbox) -> Self {
        let link = sandbox.run(&["web", "--all", "--no-open", "--port", "0"]).ok();
        let (hub_url, code) = link.trim().split_once("/in/").unwrap();
        Self { hub_url: hub_url.into(), cookie: String::new(), is_phone: false }.sign_in(code)
    }

    fn on_a_phone(sandbox: &Sandbox) -> Self {
        let printed = sandbox.run(&["web", "--all", "--port", "0", "--public-url", "https://box.example"]).ok();
        let (_, code) = printed.lines().next().unwrap().split_once("https://box.example/in/").unwrap();
        let (_, hub_url) = printed.trim().trim_end_matches('.').split_once("must forward to ").unwrap();
        Self { hub_url: hub_url.into(), cookie: String::new(), is_phone: true }.sign_in(code)
    }

    fn sign_in(mut self, code: &str) -> Self {
        let response = self.request(Method::GET, &format!("/in/{code}")).send().unwrap();
        self.cookie = response.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap().into();
        self
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = phone().request(method, format!("{}{path}", self.hub_url)).header("cookie", &self.cookie);
        if self.is_phone { request.header("host", TUNNEL_HOST) } else { request }
    }

    fn get(&self, path: &str) -> (u16, Value) {
        Api::answer(self.request(Method::GET, path))
    }

    fn post(&self, path: &str, body: Value) -> (u16, Value) {
        Api::answer(self.request(Method::POST, path).json(&body))
    }

    fn token(&self) -> &str {
        self.cookie.split_once('=').unwrap().1
    }
}

/// The path at which the hub has the one room that is open.
fn room_path(sandbox: &Sandbox) -> String {
    let file = std::fs::read_dir(sandbox.data().join("run")).unwrap().next().unwrap().unwrap().path();
    format!("/r/{}", file.file_stem().unwrap().to_str().unwrap())
}

#[test]
fn a_rooms_own_cookie_gains_no_rights() {
    let sandbox = Sandbox::new();
    let (_server, api) = sandbox.host(&[]);
    let room = room_path(&sandbox);
    let signed_in = Browser::on_this_machine(&sandbox);
    assert_eq!(signed_in.get(&format!("{room}/page")).1["room"], "shop");

    let room_cookie = sandbox.sign_in();
    let (_, room_token) = room_cookie.split_once('=').unwrap();
    for cookie in [room_cookie.clone(), format!("agent_room_all={room_token}"), String::new()] {
        let other = Browser { hub_url: signed_in.hub_url.clone(), cookie, is_phone: false };
        assert_eq!(other.get("/all/live").0, 403);
        assert_eq!(other.get(&format!("{room}/page")).0, 403);
        assert_eq!(other.get(&format!("{room}/rooms/shop/tasks")).0, 403);
        assert_eq!(other.post(&format!("{room}/open"), json!({})).0, 403);
    }
    assert_eq!(Api::answer(api.anonymous(Method::GET, "/page").bearer_auth(room_token)).0, 401);
}

#[test]
fn a_browser_of_all_rooms_is_only_a_browser_in_each() {
    let sandbox = with_worker("", &["echo done"]);
    let (_server, api) = sandbox.host(&[]);
    let room = room_path(&sandbox);
    let browser = Browser::on_this_machine(&sandbox);

    for (route, body) in [
        ("shop/close", json!({})),
        ("shop/agents", json!({})),
        ("shop/page/link", json!({"name": "sam"})),
        ("shop/tasks", json!({"text": "go", "check": "touch owned"})),
        ("another/tasks", json!({"text": "go"})),
    ] {
        assert_eq!(browser.post(&format!("{room}/rooms/{route}"), body).0, 403, "{route}");
    }
    let direct = api.anonymous(Method::POST, "/rooms/shop/close").bearer_auth(browser.token()).json(&json!({}));
    assert_eq!(Api::answer(direct).0, 403);
    let (status, opened) = browser.post(&format!("{room}/rooms/shop/tasks"), json!({"text": "go", "addAgents": true}));
    assert!(status < 300, "{opened}");

    let upload = |size| {
        let request = browser.request(Method::POST, &format!("{room}/rooms/shop/files?name=shot.bin"));
        request.header("content-type", "application/octet-stream").body(vec![0; size]).send().unwrap().status()
    };
    assert!(upload(16 << 20).is_success());
    assert_eq!(upload((16 << 20) + 1), 413);

    let from_another_site =
        browser.request(Method::POST, &format!("{room}/open")).header("origin", "http://evil.example");
    assert_eq!(Api::answer(from_another_site).0, 403);
    assert_eq!(browser.get("/r/..%2Ftoken/page").0, 404);
    assert_eq!(browser.get("/r/0123456789abcdef/page").0, 404);
}

#[test]
fn a_link_is_no_cookie_and_a_cookie_for_this_machine_is_no_good_through_a_tunnel() {
    let sandbox = Sandbox::new();
    let (_server, api) = sandbox.host(&[]);
    let page = format!("{}/page", room_path(&sandbox));
    let link = sandbox.run(&["web", "--all", "--no-open", "--port", "0"]).ok();
    let (_, code) = link.trim().split_once("/in/").unwrap();
    assert_eq!(Api::answer(api.anonymous(Method::GET, "/page").bearer_auth(code)).0, 401);

    let laptop = Browser::on_this_machine(&sandbox);
    assert_eq!(laptop.get(&page).1["canType"], true);
    let phone = Browser::on_a_phone(&sandbox);
    assert_eq!(phone.get(&page).1["canType"], false);
    assert_eq!(Browser { cookie: laptop.cookie, ..phone }.get(&page).0, 403);
}

#[test]
fn a_closed_room_opens_only_when_asked_to_and_the_hub_ends_when_all_are_signed_out() {
    let sandbox = Sandbox::new();
    let (server, api) = sandbox.host(&[]);
    api.say("before closing");
    let room = room_path(&sandbox);
    let browser = Browser::on_this_machine(&sandbox);
    sandbox.run(&["stop"]).ok();
    server.finish().ok();

    assert_eq!(browser.get(&format!("{room}/page")).0, 410);
    assert_eq!(browser.post(&format!("{room}/open"), json!({})).0, 200);
    assert_has(&browser.get(&format!("{room}/rooms/shop/page/entries")).1.to_string(), "before closing");

    let doctor = sandbox.command("agent-room").arg("doctor").output().unwrap();
    assert_has(&String::from_utf8_lossy(&doctor.stdout), &format!("the list of all rooms, at {}", browser.hub_url));
    assert_has(&sandbox.run(&["web", "--revoke"]).ok(), "signed out 1 browser");
    wait_until("the hub to end", || !sandbox.processes().iter().any(|(_, command)| command.contains("serve-hub")));
}

#[test]
fn the_hub_goes_back_to_its_tunnels_port_or_says_why_not() {
    let sandbox = Sandbox::new();
    let phone = Browser::on_a_phone(&sandbox);
    assert_has(&sandbox.run(&["web", "--all", "--no-open"]).ok(), &phone.hub_url);

    let other_program = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = other_program.local_addr().unwrap().port().to_string();
    sandbox.run(&["web", "--all", "--no-open", "--port", &port]).fails(1, "is already in use");
    assert_eq!(phone.get("/r/0123/page").0, 404);

    processes::kill(sandbox.pid(&["serve-hub"]), Signal::KILL);
    let address = phone.hub_url.trim_start_matches("http://");
    let _other_program = wait_for("the port", || TcpListener::bind(address).ok());
    sandbox.run(&["web", "--all", "--no-open"]).fails(1, "your tunnel forwards to port");
}

#[test]
fn a_room_whose_server_has_died_gets_its_own_environment_back() {
    let mut sandbox = with_worker("", &["echo in $PROJECT"]);
    sandbox.set("PROJECT", "the shop");
    sandbox.run(&["web", "--no-open"]).ok();
    let room = room_path(&sandbox);
    sandbox.crash([]);
    sandbox.set("PROJECT", "another project");
    let browser = Browser::on_this_machine(&sandbox);

    assert_eq!(browser.post(&format!("{room}/open"), json!({})).0, 200);
    browser.post(&format!("{room}/rooms/shop/tasks"), json!({"text": "go", "addAgents": true}));
    assert_has(&sandbox.task("wait 1").ok(), "in the shop");
}

#[test]
fn a_notification_links_to_the_room_in_the_hub() {
    let sandbox = with_worker("", &["echo done"]);
    notify_with(&sandbox, "", "");
    let (_server, _) = sandbox.host(&[]);
    Browser::on_a_phone(&sandbox);
    sandbox.task("new hi --wait").ok();
    assert_has(&wait_for_call(&sandbox, 1), &format!("|https://box.example{}/#task?number=1", room_path(&sandbox)));
}
