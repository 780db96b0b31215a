//! The real CLIs under `sandbox = true`.

use std::fs;

use serde_json::json;

use super::places::Place;
use crate::harness::{Agent, Sandbox, Step, assert_has, wait_until};

each_place!(it_is_confined_and_its_login_and_history_work);
// macOS allows no sandbox inside another.
#[cfg(target_os = "linux")]
each_place!(codexs_own_sandbox_works_inside: codex Codex, headless_codex HeadlessCodex);
#[cfg(target_os = "linux")]
each_place!(claudes_own_sandbox_works_inside: module Module, headless_claude HeadlessClaude);
each_place!(a_request_does_not_show_a_hidden_file: headless_claude HeadlessClaude);

/// Has the agent run a command that its own CLI allows, and gives what the model is told of it.
fn output_of(agent: &Agent<'_>, command: &str) -> String {
    let mark = agent_room_protocol::ids::random_hex(4);
    let command = format!("{command}; echo {mark}$((1 + 1))");
    let step = match agent.cli {
        "claude" => Step::shell(&command),
        _ => Step::Tool("exec_command", json!({"cmd": command, "login": false, "yield_time_ms": 30_000})),
    };
    assert_eq!(agent.replies(&agent.ask(&format!("try {mark}"), [step, Step::say("Tried.")])), ["Tried."]);
    let turns = agent.sandbox.model.saw(agent.cli, "");
    let output = turns.last().unwrap().text.clone();
    assert_has(&output, &format!("{mark}2"));
    output
}

fn it_is_confined_and_its_login_and_history_work(place: Place) {
    let sandbox = place.install_in(Sandbox::guarded()).with_claude_subscription();
    sandbox.write(".codex/auth.json", r#"{"OPENAI_API_KEY": "made-up"}"#);
    let (args, login, other_login, settings) = match place.cli() {
        "claude" => (
            "'--permission-mode=manual', '--allowedTools=Bash'",
            ".claude/.credentials.json",
            ".codex/auth.json",
            ".claude/settings.json",
        ),
        _ => ("'--sandbox=danger-full-access'", ".codex/auth.json", ".claude/.credentials.json", ".codex/config.toml"),
    };
    let agent = place.open_with_keys(&sandbox, &format!("sandbox = true\nargs = [{args}]"));
    sandbox.assert_confined(&output_of(&agent, "trespass"));
    assert_eq!(fs::read_to_string(sandbox.project.join("src/roof.txt")).unwrap(), "slate\n");

    // A CLI renews its login by replacing the file.
    sandbox.install(
        "own-files",
        &format!(
            "cd; printf can:; cat {login} > {login}.new && mv {login}.new {login} && printf ' renew'\n\
             grep -qs made-up {other_login} && printf ' read-other'\n\
             (echo >> {settings}) 2>/dev/null && printf ' set'\n\
             (echo planted >> .claude.json) 2>/dev/null; echo ."
        ),
    );
    assert_has(&output_of(&agent, "own-files"), "can: renew.");
    assert!(!fs::read_to_string(sandbox.home.join(".claude.json")).unwrap().contains("planted"));
    agent.assert_answers();
    assert!(place.is_headless() || !agent.pane.screen().contains("hook failed"));

    let before = sandbox.member("a")["agent"]["since"].clone();
    sandbox.run(&["restart", "a"]).ok();
    wait_until("the restart", || place.is_headless() || sandbox.member("a")["agent"]["since"] != before);
    agent.replies(&agent.ask("what did you try", [Step::say("Much.")]));
    assert_has(&sandbox.model.wait_to_see(agent.cli, "what did you try").body.to_string(), "worked: edit");
}

#[cfg(target_os = "linux")]
fn codexs_own_sandbox_works_inside(place: Place) {
    for (mode, expected) in [("workspace-write", "wrote 1"), ("read-only", "wrote 0")] {
        let sandbox = place.install_in(Sandbox::guarded());
        let agent = place.open_with_keys(&sandbox, &format!("sandbox = true\nargs = ['--sandbox={mode}']"));
        let output = output_of(&agent, "touch roof.txt; echo wrote $(ls | grep -c roof); cat ~/.ssh/id_test");
        assert_has(&output, expected);
        assert!(!output.contains("made-up"), "{output}");
    }
}

#[cfg(target_os = "linux")]
fn claudes_own_sandbox_works_inside(place: Place) {
    let mut sandbox = place.install_in(Sandbox::guarded());
    sandbox.add_tools(&["socat"]);
    sandbox.set("SHELL", &sandbox.bin.join("bash").display().to_string());
    let mut own_sandbox = json!({"enabled": true, "failIfUnavailable": true, "autoAllowBashIfSandboxed": true});
    if rustix::process::getuid().is_root() {
        own_sandbox["enableWeakerNestedSandbox"] = json!(true);
    }
    sandbox.write(".claude/settings.json", &json!({ "sandbox": own_sandbox }).to_string());
    let keys =
        "sandbox = true\nsandbox_write = ['~/other']\nargs = ['--permission-mode=manual', '--allowedTools=Bash']";
    let agent = place.open_with_keys(&sandbox, keys);
    // Only its own sandbox stops the second command, and only ours the third.
    let output = output_of(&agent, "touch roof.txt; touch ~/other/new.txt; cat ~/.ssh/id_test");
    assert!(sandbox.project.join("roof.txt").exists(), "{output}");
    assert!(!sandbox.home.join("other/new.txt").exists());
    assert!(!output.contains("made-up"), "{output}");
}

#[test]
#[ignore = "needs the real CLIs: run scripts/test"]
fn gemini_is_confined_too() {
    let sandbox = Sandbox::guarded().with_gemini();
    sandbox.own_team(&["[agents.a]\ncli = 'gemini'\nsandbox = true\nargs = ['--yolo']"]);
    sandbox.model.on("gemini", "try it", [Step::shell("trespass"), Step::say("Tried.")]);
    assert_eq!(sandbox.task("new try it --wait").ok(), "Tried.\n");
    sandbox.assert_confined(&sandbox.model.saw("gemini", "").last().unwrap().body.to_string());
}

fn a_request_does_not_show_a_hidden_file(place: Place) {
    let sandbox = place.install_in(Sandbox::guarded());
    let agent = place.open_with_keys(&sandbox, "sandbox = true\nargs = ['--permission-mode=manual']");
    let write = json!({"file_path": sandbox.home.join(".ssh/id_test"), "content": "new\n"});
    agent.ask("replace the key", [Step::Tool("Write", write)]);
    let request = agent.wait_for_request("id_test").to_string();
    assert_has(&request, "hidden by the agent's sandbox");
    assert!(!request.contains("made-up"), "{request}");
}

#[test]
#[ignore = "needs the real CLIs: run scripts/test"]
fn the_room_says_where_to_trust_a_folder_for_codex() {
    let sandbox = Sandbox::guarded().with_real_clis();
    sandbox.trust_project(false);
    let team = sandbox.up("[agents.a]\ncli = 'codex'\nsandbox = true");
    team.prompt().wait_to_show("cannot save your trust");
    sandbox.trust_project(true);
    sandbox.run(&["restart", "a"]).ok();
    sandbox.agent("a", "codex").assert_answers();
}
