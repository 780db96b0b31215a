//! What is particular to OpenCode: its server's port, the user's own rules, and the sessions of its pane.

use std::fs;

use serde_json::json;

use crate::harness::{Agent, Gate, Sandbox, Step, assert_has, wait_until};

/// `keys` end the agent's table in the team file.
fn open<'a>(sandbox: &'a Sandbox, keys: &str) -> Agent<'a> {
    let team = sandbox.up(&format!("[agents.oc]\ncli = 'opencode'\n{keys}"));
    let mut agent = sandbox.agent("oc", "opencode");
    if !keys.contains("headless = true") {
        agent.pane = team.pane(1);
        agent.wait_for_state("idle");
    }
    agent
}

#[test]
#[ignore = "needs the real CLIs: run scripts/test"]
fn the_server_has_a_password_and_a_level_keeps_the_users_rules() {
    let mut sandbox = Sandbox::new().with_cli("opencode");
    let rules = r#"{"permission": {"bash": {"touch *": "allow", /* but */ "touch *denied": "deny"}}}"#;
    sandbox.set("OPENCODE_CONFIG_CONTENT", rules);
    let agent = open(&sandbox, "headless = true\npermissions = 'edit'");

    let patch = Step::Tool("edit", json!({"filePath": "allowed", "oldString": "", "newString": "slate\n"}));
    let steps = [Step::shell("touch denied"), Step::shell("touch allowed"), Step::say("Tried.")];
    let receipt = agent.wait_for(&agent.ask("try both", steps), "answered not_permitted");
    assert_has(receipt["detail"].as_str().unwrap(), "touch denied");
    fs::remove_file(sandbox.project.join("allowed")).unwrap();

    // OpenCode asks twice for a path outside its project, and the human is asked once.
    let outside = Step::write("opencode", &sandbox.home.join("outside"), "tile\n");
    let settings = Step::write("opencode", &sandbox.project.join("opencode.json"), "{}\n");
    let id = agent.ask("now edit", [patch, outside, settings]);
    assert_has(agent.wait_for_request("outside")["summary"].as_str().unwrap(), "+tile");
    sandbox.run(&["allow"]).ok();
    agent.wait_for_request("opencode.json");
    sandbox.run(&["deny"]).ok();
    agent.wait_for(&id, "failed denied");
    assert_eq!(sandbox.sh("ls; cat allowed ~/outside"), "agent-room.toml\nallowed\nslate\ntile\n");

    // A subagent's request comes to the room, and its words are not the answer.
    let task = Step::Tool("task", json!({"description": "d", "prompt": "your part", "subagent_type": "general"}));
    sandbox.model.on("opencode", "your part", [Step::shell("mkdir sub"), Step::say("Mine."), Step::say("Ours.")]);
    let id = agent.ask("share it", [task]);
    agent.wait_for_request("mkdir sub");
    sandbox.run(&["allow"]).ok();
    assert_eq!(agent.replies(&id), ["Ours."]);

    let (_, server) = sandbox.processes().into_iter().find(|(_, line)| line.starts_with("opencode serve")).unwrap();
    let port = server.split(' ').find_map(|word| word.strip_prefix("--port=")).unwrap();
    let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
    assert_eq!(client.get(format!("http://127.0.0.1:{port}/session")).send().unwrap().status(), 401);

    // OpenCode itself would wait for the hour.
    let receipt = agent.wait_for(&agent.ask("once more", [Step::SubscriptionLimit(3600)]), "failed usage_limit");
    assert!(receipt["resetsAt"].is_string(), "{receipt}");
}

#[test]
#[ignore = "needs the real CLIs: run scripts/test"]
fn read_only_holds_over_an_agents_own_rules() {
    let mut sandbox = Sandbox::new().with_cli("opencode");
    let agents = json!({"build": {"permission": "allow"}, "free": {"permission": "allow"}});
    sandbox.set("OPENCODE_CONFIG_CONTENT", &json!({"default_agent": "free", "agent": agents}).to_string());
    sandbox.set("OPENCODE_PERMISSION", r#"{"bash": "allow"}"#);
    let agent = open(&sandbox, "headless = true\npermissions = 'read-only'");
    let write = Step::write("opencode", &sandbox.project.join("by-edit"), "x");
    assert_eq!(agent.replies(&agent.ask("write", [write, Step::shell("> by-shell"), Step::say("No.")])), ["No."]);
    assert_eq!(sandbox.sh("ls"), "agent-room.toml\n");
}

#[test]
#[ignore = "needs the real CLIs: run scripts/test"]
fn the_pane_answers_requests_and_the_room_follows_it_to_another_session() {
    let mut sandbox = Sandbox::new().with_cli("opencode");
    let plugin = "export default {id: 'mine', tui: async () => Bun.write(process.env.HOME + '/loaded', '')}";
    sandbox.write("screen/mine.js", plugin);
    sandbox.write("screen/tui.json", r#"{"plugin": ["./mine.js"], /* a comment */}"#);
    sandbox.set("OPENCODE_TUI_CONFIG", sandbox.home.join("screen/tui.json").to_str().unwrap());
    let agent = open(&sandbox, "permissions = 'ask'");
    wait_until("the user's own plugin", || sandbox.home.join("loaded").exists());

    let id = agent.ask("make two", [Step::shell("touch first"), Step::shell("touch second")]);
    agent.wait_for_request("touch first");
    agent.pane.wait_to_show("Allow once");
    agent.pane.press(&["Enter"]);
    agent.wait_for_request("touch second");
    wait_until("the second dialog", || agent.pane.screen().matches("touch second").count() > 1);
    agent.pane.press(&["Escape"]);
    agent.wait_for(&id, "failed denied");
    assert_eq!(sandbox.sh("ls"), "agent-room.toml\nfirst\n");

    let options = json!([{"label": "Slate", "description": "grey"}]);
    let question = json!({"questions": [{"question": "Which roof?", "header": "Roof", "options": options}]});
    let id = agent.ask("ask me", [Step::Tool("question", question), Step::say("Slate it is.")]);
    wait_until("the question in the room", || sandbox.run(&["status"]).stdout.contains("Which roof?"));
    agent.pane.wait_to_show("grey");
    agent.pane.press(&["Enter"]);
    assert_eq!(agent.replies(&id), ["Slate it is."]);

    let gate = Gate::default();
    let id = agent.ask("the word is quince", [Step::Wait(gate.clone()), Step::say("Noted.")]);
    sandbox.model.wait_to_see("opencode", "the word is quince");
    agent.pane.press(&["C-x", "n"]);
    agent.pane.wait_to_show("Ask anything");
    sandbox.model.on("opencode", "between us", [Step::say("Only for you.")]);
    agent.pane.enter("between us");
    agent.pane.wait_to_show("Only for you.");
    gate.open();
    assert_eq!(agent.replies(&id), ["Noted."]);
    assert_eq!(agent.replies(&agent.ask("and now", [Step::say("Here.")])), ["Here."]);
    let conversation = sandbox.model.wait_to_see("opencode", "and now").body.to_string();
    assert!(conversation.contains("between us") && !conversation.contains("quince"));
}
