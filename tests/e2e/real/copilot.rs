//! What is particular to Copilot CLI: its dialogs and sessions in a pane, its subagents, and the user's own rules.

use serde_json::json;

use crate::harness::{Agent, Gate, Sandbox, Step, assert_has, wait_until};

/// `keys` end the agent's table in the team file.
fn open<'a>(sandbox: &'a Sandbox, keys: &str) -> Agent<'a> {
    let team = sandbox.up(&format!("[agents.co]\ncli = 'copilot'\n{keys}"));
    let mut agent = sandbox.agent("co", "copilot");
    if !keys.contains("headless = true") {
        agent.pane = team.pane(1);
    }
    agent
}

fn wait_for_status(sandbox: &Sandbox, words: &str) {
    wait_until(words, || sandbox.run(&["status"]).stdout.contains(words));
}

/// The subagent's request comes to the room, and its words are not the answer.
fn runs_a_subagent(agent: &Agent) {
    let task = json!({"agent_type": "general-purpose", "name": "n", "description": "d", "prompt": "your part", "mode": "sync"});
    agent.sandbox.model.on("copilot", "your part", [Step::shell("mkdir sub"), Step::say("Mine."), Step::say("Ours.")]);
    let id = agent.ask("share it", [Step::Tool("task", task)]);
    agent.wait_for_request("mkdir sub");
    agent.sandbox.run(&["allow"]).ok();
    assert_eq!(agent.replies(&id), ["Ours."]);
}

/// Copilot CLI itself would wait until the command had ended.
fn leaves_a_server_running(agent: &Agent) {
    let server = Step::Tool("bash", json!({"command": "touch up; sleep 600", "description": "d", "mode": "async"}));
    let id = agent.ask("start it", [server, Step::say("Started.")]);
    agent.wait_for_request("sleep 600");
    agent.sandbox.run(&["allow"]).ok();
    agent.wait_for(&id, "answered left_running");
    assert_eq!(agent.said().last().unwrap(), "Started.");
    agent.assert_answers();
}

#[test]
#[ignore = "needs the real CLIs: run scripts/test"]
fn the_panes_dialogs_and_sessions_are_followed_and_a_level_wins_over_allow_all() {
    let sandbox = Sandbox::new().with_cli("copilot");
    sandbox.write(".copilot/config.json", "{}");
    sandbox.write(".copilot/settings.json", r#"{"defaultPermissionMode": "allow-all"}"#);
    let agent = open(&sandbox, "permissions = 'ask'");
    let id = agent.ask("make two", [Step::shell("touch first"), Step::shell("touch second")]);
    agent.wait_for(&id, "held dialog");
    agent.pane.press(&["Enter"]);

    agent.wait_for_request("touch first");
    agent.pane.wait_to_show("Do you want to run this command?");
    agent.pane.press(&["Enter"]);
    agent.wait_for_request("touch second");
    wait_until("the second dialog", || agent.pane.screen().contains("│ touch second"));
    agent.pane.press(&["Escape"]);
    agent.wait_for(&id, "failed interrupted");
    assert_eq!(sandbox.sh("ls"), "agent-room.toml\nfirst\n");

    let field = json!({"roof": {"type": "string", "enum": ["Slate", "Tile"]}});
    let question = Step::Tool("ask_user", json!({"message": "Which roof?", "requestedSchema": {"properties": field}}));
    let id = agent.ask("ask me", [question, Step::say("Slate it is.")]);
    wait_for_status(&sandbox, "Which roof?");
    agent.pane.press(&["Enter"]);
    assert_eq!(agent.replies(&id), ["Slate it is."]);
    runs_a_subagent(&agent);

    let gate = Gate::default();
    let id = agent.ask("the word is quince", [Step::Wait(gate.clone()), Step::say("Noted.")]);
    sandbox.model.wait_to_see("copilot", "the word is quince");
    agent.pane.enter("/new");
    agent.pane.wait_to_show("Started a new session");
    gate.open();
    assert_eq!(agent.replies(&id), ["Noted."]);
    leaves_a_server_running(&agent);
    assert!(!sandbox.model.wait_to_see("copilot", "start it").body.to_string().contains("make two"));
    assert_eq!(sandbox.sh("cat ~/.copilot/settings.json"), r#"{"defaultPermissionMode": "allow-all"}"#);
}

#[test]
#[ignore = "needs the real CLIs: run scripts/test"]
fn headless_it_shows_each_file_of_a_patch_and_keeps_the_users_deny_rule() {
    let mut sandbox = Sandbox::new().with_cli("copilot");
    sandbox.set("COPILOT_ALLOW_ALL", "1");
    // Only OpenAI's models get `apply_patch`.
    sandbox.set("COPILOT_PROVIDER_MODEL_ID", "gpt-5.4");
    sandbox.set("COPILOT_PROVIDER_WIRE_MODEL", "copilot");
    sandbox.sh("echo slate > roof; echo old > gone");
    let agent = open(&sandbox, "headless = true\npermissions = 'ask'\nargs = ['--deny-tool=shell(rm)']");

    let patch = "*** Begin Patch\n*** Update File: roof\n*** Move to: top\n@@\n-slate\n+tile\n*** Delete File: gone\n*** End Patch";
    let steps = [Step::shell("rm roof"), Step::Tool("apply_patch", json!({ "input": patch })), Step::say("Moved.")];
    let id = agent.ask("move it", steps);
    for (words, change) in [("+tile", "rename"), ("-old", "delete")] {
        assert_eq!(agent.wait_for_request(words)["permission"]["action"]["files"][0]["change"], change);
        sandbox.run(&["allow"]).ok();
    }
    assert_eq!(agent.replies(&id), ["Moved."]);
    assert_eq!(sandbox.sh("ls"), "agent-room.toml\ntop\n");

    runs_a_subagent(&agent);
    let receipt = agent.wait_for(&agent.ask("once more", [Step::Fail(402)]), "failed usage_limit");
    assert_has(receipt["detail"].as_str().unwrap(), "402");
    leaves_a_server_running(&agent);
}
