//! What a browser can start. It names no program, raises no permission level and turns off no sandbox.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Api, Process, Sandbox, acp_agent, assert_has};

struct Browser {
    _host: Process,
    api: Api,
    cookie: String,
}

impl Browser {
    fn sign_in(sandbox: &Sandbox) -> Self {
        let (_host, api) = sandbox.host(&[]);
        Self { _host, api, cookie: sandbox.sign_in() }
    }

    fn get(&self, route: &str) -> Value {
        let request = self.api.anonymous(Method::GET, &format!("/rooms/shop/{route}"));
        let (status, body) = Api::answer(request.header("Cookie", &self.cookie));
        assert_eq!(status, 200, "{body}");
        body
    }

    fn post(&self, route: &str, body: Value) -> (u16, Value) {
        let request = self.api.anonymous(Method::POST, &format!("/rooms/shop/{route}"));
        Api::answer(request.header("Cookie", &self.cookie).header("Origin", &self.api.url).json(&body))
    }

    #[track_caller]
    fn assert_refused(&self, route: &str, body: Value, why: &str) {
        let (status, answer) = self.post(route, body);
        assert!((400..500).contains(&status), "{status} {answer}");
        assert_has(answer["error"].as_str().unwrap(), why);
    }

    fn agents_in_room(&self) -> Vec<Value> {
        let mut members = self.api.get("/rooms/shop/status")["participants"].as_array().unwrap().clone();
        members.retain(|member| member["type"] == "agent");
        members
    }
}

fn agent_at(sandbox: &Sandbox, name: &str, level: &str, turns: &[&str]) -> String {
    format!("{}permissions = '{level}'\n", acp_agent(sandbox, name, turns))
}

#[test]
fn the_levels_that_are_offered_are_exactly_those_that_are_accepted() {
    let sandbox = Sandbox::new();
    sandbox.commit();
    sandbox.own_team(&[
        &agent_at(&sandbox, "judge", "read-only", &["echo done"]),
        &agent_at(&sandbox, "free", "all", &["echo done"]),
        &acp_agent(&sandbox, "plain", &["echo done"]),
        &sandbox.scripted("script", &["echo done"]),
    ]);
    let browser = Browser::sign_in(&sandbox);
    let choices = browser.get("page/agents");
    assert_eq!(choices[2]["inPlace"], json!({"usual": null, "offered": ["read-only", "ask"]}));
    assert_eq!(choices[2]["onBranch"], json!({"usual": "edit", "offered": ["read-only", "ask", "edit"]}));

    for choice in choices.as_array().unwrap() {
        for (place, branch) in [("inPlace", false), ("onBranch", true)] {
            let mut accepted = Vec::new();
            for level in ["read-only", "ask", "edit", "all"] {
                let task = json!({"text": "go", "agent": choice["handle"], "branch": branch, "permissions": level,
                    "addAgents": true});
                if browser.post("tasks", task).0 == 200 {
                    accepted.push(level);
                }
            }
            assert_eq!(choice[place]["offered"], json!(accepted), "{} {place}", choice["handle"]);
        }
    }
    sandbox.stop();
}

#[test]
fn a_flow_is_held_to_the_level_of_each_agent_that_writes() {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[
        &agent_at(&sandbox, "free", "all", &["echo APPROVE"]),
        &agent_at(&sandbox, "careful", "ask", &["echo APPROVE"]),
    ]);
    let browser = Browser::sign_in(&sandbox);
    let why = "a browser cannot give @careful more than `ask`";
    let flow =
        json!({"text": "go", "flow": "review", "cast": {"writer": "careful"}, "permissions": "all", "addAgents": true});
    browser.assert_refused("tasks", flow, why);
    browser.assert_refused(
        "page/command",
        json!({"line": "/flow review --as writer=careful --permissions edit go"}),
        why,
    );
    assert_eq!(browser.get("tasks"), json!([]));
}

#[test]
fn a_rerun_does_not_pass_the_owners_level_on_to_another_agent() {
    let sandbox = Sandbox::new();
    sandbox
        .own_team(&[&agent_at(&sandbox, "a", "ask", &["echo done"]), &agent_at(&sandbox, "b", "edit", &["echo done"])]);
    let browser = Browser::sign_in(&sandbox);
    sandbox.task("new --wait --agent a --permissions all go").ok();

    let why = "a browser cannot give @b more than `edit`";
    browser.assert_refused("tasks/1/rerun", json!({"agent": "b", "isFromBrowser": false}), why);
    browser.assert_refused("page/command", json!({"line": "/task rerun 1 --agent b"}), why);

    assert_eq!(browser.post("tasks/1/rerun", json!({"agent": "a"})).0, 200);
    sandbox.task("wait 1").ok();
    sandbox.task("rerun 1 --agent b").ok();
    let runs = sandbox.task("wait 1 --json").json()["runs"].clone();
    assert_eq!((&runs[2]["agent"], &runs[2]["permissions"]), (&json!("b"), &json!("all")));
}

#[test]
fn a_rerun_can_give_a_lower_agent_a_role_that_only_reads() {
    let sandbox = Sandbox::new();
    sandbox.commit();
    sandbox.own_team(&[
        &agent_at(&sandbox, "a", "ask", &["echo 1 > file; echo done"]),
        &sandbox.scripted("b", &["exit 1"]),
        &agent_at(&sandbox, "judge", "read-only", &["echo APPROVE"]),
    ]);
    let browser = Browser::sign_in(&sandbox);
    sandbox.flow("run review --wait --permissions all go").fails(5, "step review");
    assert_eq!(browser.post("tasks/1/rerun", json!({"agent": "judge"})).0, 200);
    assert_eq!(sandbox.task("wait 1 --json").json()["runs"][2]["permissions"], "read-only");

    // The flow has ended, so now the agent would be its writer.
    browser.assert_refused("tasks/1/rerun", json!({"agent": "judge"}), "more than `read-only`");
}

#[test]
fn a_member_is_added_only_by_its_name_and_only_as_the_team_file_says() {
    let sandbox = Sandbox::guarded();
    sandbox.install("claude", "exit 1");
    let boxed = agent_at(&sandbox, "boxed", "ask", &["echo done"]) + "sandbox = true\n";
    sandbox.own_team(&[&boxed, "[agents.cc]\ncli = 'claude'", "[agents.sh]\ncli = 'shell'"]);
    let browser = Browser::sign_in(&sandbox);

    for (body, why) in [
        (json!({"agent": "claude"}), "the team file has no agent called @claude"),
        (json!({"agent": "shell"}), "the team file has no agent called @shell"),
        (json!({"agent": "sh"}), "@sh needs a terminal"),
        (json!({"agent": "boxed", "sandbox": false}), "unknown field `sandbox`"),
        (json!({"agent": "boxed", "permissions": "all"}), "unknown field `permissions`"),
        (json!({"agent": "boxed", "command": ["true"]}), "unknown field `command`"),
    ] {
        browser.assert_refused("page/agents", body, why);
    }
    browser.assert_refused("page/command", json!({"line": "/add boxed --permissions all"}), "for the terminal");
    assert!(browser.agents_in_room().is_empty());

    assert_eq!(browser.post("page/agents", json!({"agent": "boxed"})).0, 200);
    assert_eq!(browser.post("page/agents", json!({"agent": "boxed"})).1["summary"], "@boxed is already in the room");
    let [added] = &browser.agents_in_room()[..] else { panic!("exactly one agent should have joined") };
    assert_eq!(
        (&added["runner"], &added["permissions"], &added["sandbox"]),
        (&json!("headless"), &json!("ask"), &json!(true))
    );
}

#[test]
fn no_member_is_added_without_a_team_file_that_has_been_confirmed() {
    let sandbox = Sandbox::new();
    sandbox.install("claude", "exit 1");
    let browser = Browser::sign_in(&sandbox);
    browser.assert_refused("page/agents", json!({"agent": "cc"}), "the team file has no agent called @cc");

    sandbox.team_file(&sandbox.scripted("a", &["echo done"]));
    assert_eq!(browser.post("page/agents", json!({"agent": "a"})).1["code"], "untrusted_team_file");
    assert!(browser.agents_in_room().is_empty());
}
