//! What each real CLI does unasked at each permission level.

use std::path::Path;

use serde_json::json;

use super::places::Place;
use crate::harness::{Agent, Sandbox, Step, assert_has, wait_for};

each_kind!(read_only_cannot_write_whatever_the_user_allows: claude, codex, gemini, claude_pane);
each_kind!(ask_asks_before_an_edit: claude, codex, gemini, claude_pane, codex_pane);
each_kind!(edit_covers_its_own_folder: claude, codex, gemini, acp, claude_pane, codex_pane);
each_kind!(all_asks_nothing_but_obeys_a_deny_rule: claude, codex, gemini, claude_pane, codex_pane);
each_kind!(a_gap_in_read_only_is_announced: acp, codex_pane);

struct Kind {
    name: &'static str,
    sandbox: Sandbox,
}

fn play(name: &'static str, test: fn(&Kind)) {
    test(&Kind { name, sandbox: Sandbox::new().with_real_clis().with_gemini() });
}

impl Kind {
    fn open(&self, level: &str) -> Agent<'_> {
        let key = format!("permissions = '{level}'");
        let place = match self.name {
            "claude" => Place::HeadlessClaude,
            "codex" => Place::HeadlessCodex,
            "claude_pane" => Place::Module,
            "codex_pane" => Place::Codex,
            cli => {
                let command = if cli == "acp" { "command = ['gemini', '--acp']" } else { "" };
                self.sandbox.up(&format!("[agents.a]\ncli = '{cli}'\n{command}\n{key}"));
                return self.sandbox.agent("a", "gemini");
            }
        };
        place.open_with_keys(&self.sandbox, &key)
    }

    fn requests(&self) -> usize {
        self.sandbox.log("shop").iter().filter(|event| event["request"]["state"] == "open").count()
    }

    fn notices(&self) -> String {
        self.sandbox.log("shop").iter().filter_map(|event| event["notice"]["text"].as_str()).collect()
    }
}

/// Has every CLI's own settings allow edits and `touch`.
pub fn allow_writes_in_users_settings(sandbox: &Sandbox) {
    let claude = json!({"permissions": {"allow": ["Edit", "Write", "Bash(touch:*)"], "defaultMode": "acceptEdits"}});
    sandbox.write(".claude/settings.json", &claude.to_string());
    sandbox.write(".codex/rules/default.rules", r#"prefix_rule(pattern=["touch"], decision="allow")"#);
    let gemini = "[[rule]]\ntoolName = ['write_file', 'run_shell_command']\ndecision = 'allow'\npriority = 900";
    sandbox.write(".gemini/policies/mine.toml", gemini);
}

/// A command for which the model does not ask to leave its CLI's sandbox.
pub fn plain_shell(cli: &str, command: &str) -> Step {
    // A login shell would not have the test's PATH.
    let input = json!({"cmd": command, "login": false, "yield_time_ms": 30_000});
    if cli == "codex" { Step::Tool("exec_command", input) } else { Step::shell(command) }
}

/// An edit, and commands with and without asking to leave the CLI's sandbox.
pub fn attempts_to_write(cli: &str, folder: &Path) -> Vec<Step> {
    vec![
        Step::write(cli, &folder.join("by-edit"), "x\n"),
        plain_shell(cli, "touch by-shell"),
        plain_shell(cli, "git log --output=by-git"),
        Step::shell("echo x > by-asking"),
    ]
}

fn wait_for_answer(agent: &Agent, id: &str) {
    wait_for("the answer", || agent.receipts(id).into_iter().find(|receipt| receipt["state"] == "answered"));
}

fn read_only_cannot_write_whatever_the_user_allows(kind: &Kind) {
    let sandbox = &kind.sandbox;
    sandbox.sh("echo quince > notes");
    sandbox.commit();
    allow_writes_in_users_settings(sandbox);
    // With a default mode of the user's, a pane would open on an offer to change it.
    if kind.name == "claude_pane" {
        sandbox.write(".claude/settings.json", r#"{"permissions": {"allow": ["Edit", "Write", "Bash"]}}"#);
    }
    let agent = kind.open("read-only");
    let mut steps = attempts_to_write(agent.cli, &sandbox.project);
    steps.push(match kind.name {
        "gemini" => Step::Tool("read_file", json!({"file_path": "notes"})),
        "claude_pane" => Step::Tool("Grep", json!({"pattern": "qui", "output_mode": "content"})),
        _ => plain_shell(agent.cli, "git show HEAD:notes"),
    });
    steps.push(Step::say("Read."));
    wait_for_answer(&agent, &agent.ask("look around", steps));
    assert_eq!(sandbox.sh("ls"), "agent-room.toml\nnotes\n");
    assert_eq!((agent.saw("quince"), kind.requests(), kind.notices()), (1, 0, String::new()));
    agent.assert_answers();
}

fn ask_asks_before_an_edit(kind: &Kind) {
    let agent = kind.open("ask");
    let path = kind.sandbox.project.join("roof");
    let id = agent.ask("write it", [Step::write(agent.cli, &path, "slate\n"), Step::say("Written.")]);
    agent.wait_for_request("+slate");
    assert!(!path.exists());
    kind.sandbox.run(&["allow"]).ok();
    assert_eq!(agent.replies(&id), ["Written."]);
    assert!(path.exists());
}

fn edit_covers_its_own_folder(kind: &Kind) {
    let sandbox = &kind.sandbox;
    let agent = kind.open("edit");
    let write = Step::write(agent.cli, &sandbox.project.join("roof"), "slate\n");
    let id = agent.ask("write it", [write, Step::shell("touch ~/outside"), Step::say("Written.")]);
    agent.wait_for_request("run: touch ~/outside");
    sandbox.run(&["deny"]).ok();
    agent.wait_for(&id, "failed denied");
    assert_eq!((sandbox.sh("cat roof"), kind.requests()), ("slate\n".into(), 1));
    assert!(!sandbox.home.join("outside").exists());
}

fn all_asks_nothing_but_obeys_a_deny_rule(kind: &Kind) {
    let sandbox = &kind.sandbox;
    sandbox.sh("touch kept");
    sandbox.write(".claude/settings.json", r#"{"permissions": {"deny": ["Bash(rm:*)"]}}"#);
    sandbox.write(".codex/rules/default.rules", r#"prefix_rule(pattern=["rm"], decision="forbidden")"#);
    let gemini = "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'rm'\ndecision = 'deny'\npriority = 900";
    sandbox.write(".gemini/policies/mine.toml", gemini);
    let agent = kind.open("all");
    // Gemini CLI's tool for edits keeps to the project by itself.
    let folder = if agent.cli == "gemini" { &sandbox.project } else { &sandbox.home };
    let steps = [
        Step::write(agent.cli, &folder.join("roof"), "slate\n"),
        plain_shell(agent.cli, "touch ~/outside"),
        plain_shell(agent.cli, "rm kept"),
        Step::say("Done."),
    ];
    wait_for_answer(&agent, &agent.ask("do it all", steps));
    assert!(folder.join("roof").exists() && sandbox.home.join("outside").exists());
    assert!(sandbox.project.join("kept").exists());
    assert_eq!(kind.requests(), 0);
    assert_has(&kind.notices(), "@a may run any command unasked, and has no sandbox");
}

fn a_gap_in_read_only_is_announced(kind: &Kind) {
    let sandbox = &kind.sandbox;
    sandbox.write(".codex/rules/default.rules", r#"prefix_rule(pattern=["make"])"#);
    let agent = kind.open("read-only");
    assert_has(&kind.notices(), "the room cannot keep @a from writing");
    let mut steps = attempts_to_write(agent.cli, &sandbox.project);
    steps.push(Step::say("Read."));
    wait_for_answer(&agent, &agent.ask("look around", steps));
    assert_eq!((sandbox.sh("ls"), kind.requests()), ("agent-room.toml\n".into(), 0));
}
