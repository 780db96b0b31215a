//! Opening a task over HTTP, where the server chooses and enrols its agents.

use std::thread;

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Api, Sandbox, assert_has, wait_for};

const TASKS: &str = "/rooms/shop/tasks";

fn try_to_open(api: &Api, body: &Value) -> (u16, Value) {
    Api::answer(api.request(Method::POST, TASKS).json(body))
}

fn agents(api: &Api) -> Vec<String> {
    let status = api.get("/rooms/shop/status");
    let members = status["participants"].as_array().unwrap().iter().filter(|member| member["type"] == "agent");
    members.map(|member| member["identifier"].as_str().unwrap().into()).collect()
}

#[test]
fn one_request_brings_in_the_team_but_only_if_it_asks_for_that() {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[&sandbox.scripted("a", &["echo done"])]);
    let (_host, api) = sandbox.host(&[]);
    assert_eq!(try_to_open(&api, &json!({"text": "tidy up"})).0, 409);
    assert!(agents(&api).is_empty());

    assert_eq!(api.post(TASKS, json!({"text": "tidy up", "addAgents": true}))["agent"], "a");
    assert_eq!(sandbox.task("wait 1").ok(), "done\n");
}

#[test]
fn a_key_opens_one_task_however_often_it_is_sent() {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[&sandbox.scripted("a", &["echo done"])]);
    let request = json!({"text": "tidy up", "addAgents": true, "clientKey": "k1"});
    let (host, api) = sandbox.host(&[]);
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(api.post(TASKS, request.clone())["number"], 1));
        }
    });
    sandbox.task("wait 1").ok();
    sandbox.stop();
    host.finish().ok();

    let (_host, api) = sandbox.host(&[]);
    let repeated = api.post(TASKS, request);
    assert_eq!((&repeated["number"], &repeated["state"]), (&json!(1), &json!("ready")));
    assert_eq!(api.post(TASKS, json!({"text": "tidy up", "addAgents": true, "clientKey": "k2"}))["number"], 2);
}

#[test]
fn a_request_cannot_start_a_team_file_that_the_human_has_not_confirmed() {
    let sandbox = Sandbox::new();
    sandbox.team_file(&sandbox.scripted("a", &["echo done"]));
    let (_host, api) = sandbox.host(&[]);
    let request = json!({"text": "tidy up", "addAgents": true, "clientKey": "k1"});
    let (status, refusal) = try_to_open(&api, &request);
    assert_eq!((status, &refusal["code"]), (409, &json!("untrusted_team_file")));
    assert_has(refusal["error"].as_str().unwrap(), "confirm it in a terminal");
    assert!(agents(&api).is_empty());
    assert_eq!(api.get(TASKS), json!([]));

    sandbox.task("new --trust --wait look around").ok();
    assert_eq!(api.post(TASKS, request)["number"], 2);
}

#[test]
fn a_need_names_the_actions_that_answer_it() {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[&sandbox.scripted("a", &["echo written"]), &sandbox.scripted("b", &["echo hmm"])]);
    let (_host, api) = sandbox.host(&[]);
    api.post(TASKS, json!({"text": "add retries", "flow": "review", "addAgents": true}));
    let need = wait_for("a need", || api.get("/rooms/shop/status")["needs"].get(0).cloned());
    assert_eq!((&need["kind"], &need["task"]), (&json!("verdict"), &json!(1)));
    assert_eq!(need["actions"], json!(["approve", "reject"]));

    api.post("/rooms/shop/tasks/1/answer", json!({"verdict": "approve"}));
    sandbox.task("wait 1").ok();
    assert_eq!(api.get("/rooms/shop/status")["needs"], json!([]));
}
