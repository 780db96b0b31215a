//! What is particular to Pi: the approvals that our extension adds, the user's own extensions, and its queues.

use std::fs;

use serde_json::json;

use crate::harness::{Agent, Gate, Sandbox, Step, assert_has, wait_until};

/// `keys` end the agent's table in the team file.
fn open<'a>(sandbox: &'a Sandbox, keys: &str) -> Agent<'a> {
    let team = sandbox.up(&format!("[agents.pi]\ncli = 'pi'\n{keys}"));
    let mut agent = sandbox.agent("pi", "pi");
    if !keys.contains("headless = true") {
        agent.pane = team.pane(1);
        agent.wait_for_state("idle");
    }
    agent
}

/// Starts a turn whose model waits at `gate`, and then takes that step.
fn start(agent: &Agent, words: &str, gate: &Gate, then: Step) -> String {
    let id = agent.ask(words, [Step::Wait(gate.clone()), then]);
    agent.sandbox.model.wait_to_see("pi", words);
    agent.wait_for(&id, "delivered");
    id
}

#[test]
#[ignore = "needs the real CLIs: run scripts/test"]
fn the_extensions_dialog_spares_a_draft_and_takes_no_stray_enter_for_a_yes() {
    let sandbox = Sandbox::new().with_cli("pi");
    let agent = open(&sandbox, "permissions = 'edit'");
    agent.pane.write("half a thought");
    agent.pane.wait_to_show("half a thought");

    let calls = ["touch first", "touch second", "touch third"].map(Step::shell);
    let id = agent.ask("three things", [Step::Together(calls.into()), Step::say("all three")]);
    agent.pane.wait_to_show("Allow this? run: touch first");
    agent.pane.press(&["Down", "Enter"]);
    agent.pane.wait_to_show("Allow this? run: touch second");
    agent.pane.press(&["Enter"]);
    agent.wait_for(&id, "failed denied");
    let made = ["first", "second", "third"].map(|name| sandbox.project.join(name).exists());
    assert_eq!(made, [true, false, false]);

    // To Pi, this path is not in its folder.
    let write = Step::Tool("write", json!({"path": "@~/outside", "content": "x"}));
    let id = agent.ask("write it", [write, Step::say("written")]);
    agent.wait_for_request(sandbox.home.join("outside").to_str().unwrap());
    sandbox.run(&["allow"]).ok();
    assert_eq!(agent.replies(&id), ["written"]);
    assert!(sandbox.home.join("outside").exists());
    agent.pane.wait_to_show("half a thought");
}

#[test]
#[ignore = "needs the real CLIs: run scripts/test"]
fn the_humans_queue_and_sessions_are_kept_apart_from_the_rooms() {
    let sandbox = Sandbox::new().with_cli("pi");
    let agent = open(&sandbox, "args = ['--tools', 'read,bash']");
    let id = agent.ask("with no level", [Step::shell("touch unasked"), Step::send("made")]);
    assert_eq!(agent.replies(&id), ["made"]);
    assert!(sandbox.project.join("unasked").exists());

    let gate = Gate::default();
    let id = start(&agent, "the roof?", &gate, Step::say("Slate."));
    sandbox.model.on("pi", "my own business", [Step::say("Private.")]);
    agent.pane.write("my own business");
    agent.pane.wait_to_show("my own business");
    agent.pane.press(&["M-Enter"]);
    agent.pane.wait_to_show("Follow-up: my own business");
    gate.open();
    agent.pane.wait_to_show("Private.");
    assert_eq!(agent.replies(&id), ["Slate."]);

    // At an abort, Pi moves what is queued into the input box.
    let id = start(&agent, "add prices", &Gate::default(), Step::say("never"));
    sandbox.model.on("pi", "use cents", [Step::say("In cents.")]);
    let correction = sandbox.run(&["send", "--steer", "--json", "@pi use cents"]).json();
    agent.wait_for(correction["id"].as_str().unwrap(), "sending busy");
    agent.pane.press(&["Escape"]);
    assert_eq!(agent.replies(&id), ["In cents."]);
    agent.pane.enter("/new");
    agent.pane.wait_to_show("New session");

    agent.assert_answers();
    assert!(!sandbox.model.wait_to_see("pi", "ping").body.to_string().contains("the roof?"));
    assert!(!agent.said().iter().any(|said| said.contains("Private.")));
}

const USERS_EXTENSION: &str = r#"
export default function (pi) {
  pi.on("tool_call", async ({ input }, { ui }) => {
    if (input.command === "touch forbidden") return { block: true, reason: "my own rule" };
    if (input.command === "touch doubtful" && !(await ui.confirm("Really?", input.command))) return { block: true };
    if (input.command === "touch chosen" && !(await ui.select("Which?", ["this"]))) return { block: true };
  });
}"#;

#[test]
#[ignore = "needs the real CLIs: run scripts/test"]
fn the_users_own_extension_still_blocks_and_asks_when_headless() {
    let sandbox = Sandbox::new().with_cli("pi");
    sandbox.write(".pi/agent/extensions/mine.js", USERS_EXTENSION);
    let agent = open(&sandbox, "headless = true\npermissions = 'all'");
    let steps = ["touch forbidden", "touch chosen", "touch doubtful"].map(Step::shell);
    let id = agent.ask("try them", [steps.into(), vec![Step::say("tried")]].concat());
    agent.wait_for_request("Really?");
    sandbox.run(&["allow"]).ok();
    assert_eq!(agent.replies(&id), ["tried"]);
    let made = ["forbidden", "chosen", "doubtful"].map(|name| sandbox.project.join(name).exists());
    assert_eq!(made, [false, false, true]);
    assert_has(&sandbox.run(&["tail"]).ok(), "an extension's question was cancelled: Which?");
}

#[test]
#[ignore = "needs the real CLIs: run scripts/test"]
fn pi_with_no_model_is_not_logged_in() {
    let sandbox = Sandbox::new().with_cli("pi");
    fs::remove_file(sandbox.home.join(".pi/agent/models.json")).unwrap();
    open(&sandbox, "[agents.quiet]\ncli = 'pi'\nheadless = true");
    for handle in ["pi", "quiet"] {
        let agent = sandbox.agent(handle, "pi");
        let id = agent.ask("hello", []);
        assert_has(agent.wait_for(&id, "failed not_logged_in")["detail"].as_str().unwrap(), "/login");
    }
    wait_until("the pane's state", || sandbox.member("pi")["agent"]["state"] == "failed");
}
