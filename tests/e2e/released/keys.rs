//! Every key of a team file and of a flow's file.

use std::fs;

use serde_json::json;

use super::{
    agents::{acp_agent, records},
    shape::{TEXT, check, find, text},
};
use crate::harness::{Sandbox, assert_has, wait_for, wait_until};

const TEAM: &str = r#"
room = "shop"
max_handoffs = 0
handoff_minutes = 2.5
max_runs = 3
max_minutes = 4.5
max_output_tokens = 5000
max_delegation_depth = 6
max_parallel_runs = 7
silence_minutes = 8.5

[agents.caller]
cli = "command"
command = ["sh", "-c", 'echo "@apart $1 $PWD"', "{prompt}"]
args = ["argument"]
role = "You call."
may_call = ["apart"]
context = 9
cwd = "inner"

[agents.apart]
CLI = "Command"
command = ["sh", "-c", 'echo "$PWD"', "{prompt}"]
role_file = "role.txt"
worktree = true
headless = true

[agents.typed]
cli = "custom"
command = ["sh", "-c", 'while printf "ask> "; read -r line; do printf "Sure? "; read -r line; done']
ready = '^ask> '
busy = 'Thinking'
dialog = 'Sure\?'

[agents.sh]
cli = "shell"

[agents."小明"]
remote = true
mode = "silent"
may_call = "all"
"#;

#[test]
fn every_key_of_a_team_file_has_its_effect() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.project.join("inner")).unwrap();
    fs::write(sandbox.project.join("role.txt"), "You work apart.").unwrap();
    sandbox.commit();
    sandbox.team_file(TEAM);
    assert_eq!(sandbox.open(&["up", "--trust", "--port", "0"]).session, "agent_room_shop_team");
    let rules = json!({
        "maxHandoffs": 0, "handoffMinutes": 2.5, "maxRuns": 3, "maxMinutes": 4.5, "maxOutputTokens": 5000,
        "maxDelegationDepth": 6, "maxParallelRuns": 7, "silenceMinutes": 8.5,
    });
    check(&sandbox.run(&["status", "--json"]).json()["rules"], rules.clone());
    find(&records(&sandbox, "rules"), rules);
    check(&sandbox.member("caller"), json!({"role": "You call.", "mayCall": ["apart"], "context": 9}));
    check(&sandbox.member("apart"), json!({"client": "command", "role": "You work apart.", "headless": true}));
    check(&sandbox.member("小明"), json!({"mode": "silent", "mayCall": ["all"]}));
    assert_has(&sandbox.git("branch"), "agent-room/shop/apart");

    let called = sandbox.run(&["send", "--wait", "--json", "@caller go"]).json()["replies"][0].clone();
    let content = format!("@apart argument {}/inner", sandbox.project.display());
    check(&called, json!({"content": content, "handoffs": [sandbox.member("apart")["id"]]}));
    let apart = sandbox.agent("apart", "");
    apart.wait_for(text(&called["id"]), "held cap");
    sandbox.run(&["continue"]).ok();
    assert_has(&apart.replies(text(&called["id"]))[0], "/.agent-room/worktrees/");
    find(&json!(sandbox.log("shop")), json!({"type": "continued"}));

    assert_has(&sandbox.run(&["send", "--wait", "@sh echo $((6 * 7))"]).ok(), "42");
    sandbox.send("@typed hello");
    let dialog =
        wait_for("the dialog", || Some(sandbox.member("typed")["request"].clone()).filter(|open| !open.is_null()));
    check(&dialog, json!({"kind": "dialog", "state": "open"}));
}

#[test]
fn the_team_file_names_the_room_and_takes_every_kind_of_agent() {
    let sandbox = Sandbox::new();
    for cli in ["claude", "codex", "gemini"] {
        sandbox.install(cli, "exit 1");
    }
    sandbox.own_team(&[
        "room = 'attic'",
        "[agents.claude]\ncli = 'claude'\nheadless = true",
        "[agents.codex]\ncli = 'codex'\nheadless = true",
        "[agents.gemini]\ncli = 'gemini'",
        "[agents.acp]\ncli = 'acp'\ncommand = ['cat']",
    ]);
    sandbox.open(&["up", "--port", "0"]);
    for cli in ["claude", "codex", "gemini", "acp"] {
        check(&sandbox.member(cli), json!({"room": "attic", "client": cli, "headless": true}));
    }
    check(
        &sandbox.run(&["status", "--json"]).json()["rules"],
        json!({
            "maxHandoffs": 6, "handoffMinutes": 30.0, "maxRuns": 20, "maxMinutes": 120.0, "maxOutputTokens": null,
            "maxDelegationDepth": 2, "maxParallelRuns": 4, "silenceMinutes": 15.0,
        }),
    );
}

#[test]
fn a_limit_that_is_reached_is_told_in_a_notice() {
    let sandbox = Sandbox::new();
    let delegate = r#"tool delegate '{"agent":"junior","request":"help"}'; echo alone"#;
    let senior = acp_agent(&sandbox, "senior", &[delegate]);
    let junior = sandbox.scripted("junior", &["echo helped"]);
    sandbox.own_team(&["max_delegation_depth = 0", &senior, "may_call = 'all'", &junior]);
    assert_eq!(sandbox.task("new go --wait").ok(), "alone\n");
    wait_until("the notice", || records(&sandbox, "notice").to_string().contains("max_delegation_depth"));
    find(&json!(sandbox.log("shop")), json!({"type": "notice", "notice": {"text": TEXT}}));
}

const FLOW: &str = r#"
description = "Every key"
roles = ["author", "judge"]

[steps.draft]
role = "author"
prompt = "input={input} round={round} braces={{input}} feedback={feedback}"

[steps.score]
role = "judge"
min_score = 80
back_to = "draft"
max_rounds = 2
prompt = "draft={draft} diff={diff}"

[steps.left]
role = "author"
prompt = "left"

[steps.right]
role = "judge"
beside = true
prompt = "right"

[steps.look]
role = "author"
read_only = true
prompt = "look"

[steps.vote]
role = "all"
gate = "verdict"
prompt = "vote"
"#;

#[test]
fn every_key_and_placeholder_of_a_flow_has_its_effect() {
    let sandbox = Sandbox::new();
    let author = sandbox.scripted("a", &["echo slate > roof; echo drafted", "echo APPROVE"]);
    let judge = sandbox.scripted("j", &["echo SCORE: 79/100", "echo SCORE: 80/100", "echo APPROVE"]);
    sandbox.own_team(&[&author, &judge]);
    sandbox.commit();
    sandbox.write(".agent-room/flows/every.toml", FLOW);
    check(&sandbox.flow("show every --json").json(), json!({"description": "Every key", "roles": ["author", "judge"]}));
    sandbox.pipe(&["flow", "run", "every", "--wait", "--stdin"], b"mend").ok();

    assert_eq!(sandbox.steps(1), "a:draft j:score a:draft j:score a:left j:right a:look a:vote j:vote");
    let runs = sandbox.task("show 1 --json").json()["runs"].clone();
    check(&runs[0], json!({"readOnly": false}));
    check(&runs[1], json!({"readOnly": true, "ending": {"verdict": {"score": 79}}}));
    check(&runs[4], json!({"readOnly": true}));
    check(&runs[6], json!({"readOnly": true}));
    check(&runs[8], json!({"ending": {"verdict": "approve"}}));
    for (agent, prompt, part) in [
        ("a", 1, "input=mend round=1 braces={input}"),
        ("j", 1, "drafted"),
        ("j", 1, "+slate"),
        ("a", 2, "round=2"),
        ("a", 2, "SCORE: 79/100"),
    ] {
        assert_has(&sandbox.prompt_of(agent, prompt), part);
    }
}
