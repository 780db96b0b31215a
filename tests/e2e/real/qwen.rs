//! What is particular to Qwen Code: its input box, the user's own settings, and its subagents.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Agent, Gate, Sandbox, Step, assert_has, wait_until};

fn open<'a>(sandbox: &'a Sandbox, is_headless: bool, keys: &str) -> Agent<'a> {
    let team = sandbox.up(&format!("[agents.qwen]\ncli = 'qwen'\nheadless = {is_headless}\n{keys}"));
    let mut agent = sandbox.agent("qwen", "qwen");
    if !is_headless {
        agent.pane = team.pane(1);
    }
    agent.wait_for_state("idle");
    agent
}

#[test]
#[ignore = "needs the real CLIs: run scripts/test"]
fn a_prompt_is_never_run_or_expanded_and_an_interrupt_spares_a_draft() {
    let sandbox = Sandbox::new().with_cli("qwen");
    fs::write(sandbox.project.join("notes.txt"), "quince").unwrap();
    let agent = open(&sandbox, false, "");
    agent.pane.write("!");
    agent.pane.wait_to_show("shell mode enabled");
    sandbox.model.on("qwen", "For you to answer", [Step::Room("catch_up", json!({})), Step::say("Read.")]);
    let id = sandbox.send("@qwen try @notes.txt\ntouch marker");
    agent.wait_for(&id, "held draft");
    agent.pane.press(&["Escape"]);
    assert_eq!(agent.replies(&id), ["Read."]);
    assert_eq!((agent.saw("try @notes.txt"), agent.saw("quince")), (1, 0));
    assert!(!sandbox.project.join("marker").exists());

    // Esc moves a correction that is queued into the input box, from where the room takes it back.
    let id = agent.ask("add prices", [Step::Wait(Gate::default()), Step::say("never")]);
    sandbox.model.wait_to_see("qwen", "add prices");
    agent.wait_for(&id, "delivered");
    let gate = Gate::default();
    sandbox.model.on("qwen", "use cents", [Step::Wait(gate.clone()), Step::say("In cents.")]);
    sandbox.run(&["send", "--steer", "@qwen use cents"]).ok();
    agent.pane.wait_to_show("edit queued messages");
    agent.pane.press(&["Escape"]);
    sandbox.model.wait_to_see("qwen", "use cents");

    agent.pane.write("half a thought");
    agent.pane.wait_to_show("> half a thought");
    sandbox.run(&["interrupt"]).ok();
    wait_until("the notice", || sandbox.run(&["tail"]).ok().contains("cannot be interrupted while you have a draft"));
    gate.open();
    assert_eq!(agent.replies(&id), ["In cents."]);
    assert!(agent.pane.screen().contains("> half a thought"));
}

fn the_users_settings_hold_and_a_turn_waits_for_its_subagent(is_headless: bool) {
    let sandbox = Sandbox::new().with_cli("qwen");
    let path = sandbox.home.join(".qwen/settings.json");
    let mut settings: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let hook = json!({"type": "command", "command": "if grep -q 'on Friday'; then echo not today >&2; exit 2; fi"});
    settings["hooks"] = json!({"UserPromptSubmit": [{"hooks": [hook]}]});
    settings["permissions"] = json!({"deny": ["Bash(touch forbidden)"]});
    fs::write(&path, settings.to_string()).unwrap();
    let servers = json!({"mine": {"command": "touch", "args": [sandbox.home.join("mine-started")]}});
    let agent = open(&sandbox, is_headless, &format!("permissions = 'all'\nargs = ['--mcp-config={servers}']"));

    let id = agent.ask("try it", [Step::shell("touch forbidden"), Step::send("Tried.")]);
    assert_eq!(agent.replies(&id), ["Tried."]);
    assert!(!sandbox.project.join("forbidden").exists());
    assert!(sandbox.home.join("mine-started").exists());

    let gate = Gate::default();
    let subagent_gate = gate.clone();
    sandbox.model.respond_with(move |_, request| {
        let last = request["messages"].as_array().unwrap().last().unwrap().to_string();
        if last.contains("<result>") {
            Step::say("It is slate.")
        } else if last.contains("Background agent launched") {
            Step::say("Started.")
        } else if last.contains("delegate it") {
            Step::Tool("agent", json!({"description": "Look", "prompt": "look at the roof"}))
        } else {
            Step::Wait(subagent_gate.clone())
        }
    });
    let id = sandbox.send("@qwen delegate it");
    wait_until("the first answer", || agent.said().contains(&"Started.".into()));
    gate.open();
    assert_eq!(agent.replies(&id), ["Started.", "It is slate."]);

    let receipt = agent.wait_for(&sandbox.send("@qwen deploy on Friday"), "failed blocked");
    assert_has(receipt["detail"].as_str().unwrap(), "not today");
}

#[test]
#[ignore = "needs the real CLIs: run scripts/test"]
fn the_users_settings_hold_and_a_turn_waits_for_its_subagent_in_a_pane() {
    the_users_settings_hold_and_a_turn_waits_for_its_subagent(false);
}

#[test]
#[ignore = "needs the real CLIs: run scripts/test"]
fn the_users_settings_hold_and_a_turn_waits_for_its_subagent_headless() {
    the_users_settings_hold_and_a_turn_waits_for_its_subagent(true);
}
