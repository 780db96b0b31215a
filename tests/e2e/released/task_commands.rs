//! What `task` and `flow` print for scripts, and their exit statuses.

use std::fs;

use serde_json::json;

use super::{
    agents::acp_agent,
    shape::{TEXT, check, find},
    task_routes::task_line,
};
use crate::harness::{Sandbox, assert_has};

#[test]
fn each_command_prints_the_json_of_its_route() {
    let sandbox = Sandbox::new();
    let first = sandbox.scripted("first", &["echo new > made; echo done"]);
    sandbox.own_team(&[&first, &sandbox.scripted("second", &["gate never"])]);
    sandbox.commit();
    let (_host, api) = sandbox.host(&[]);
    let line = task_line(1, "mend it", "first");
    check(&sandbox.task("new mend it --json -n ann").json(), line.clone());
    for command in ["wait 1 --json", "show 1 --json"] {
        let task = sandbox.task(command).json();
        check(&task, json!({"state": "ready", "by": "ann", "result": "done"}));
        check(&task, api.get("/rooms/shop/tasks/1"));
    }
    check(&sandbox.flow("list --json").json(), api.get("/rooms/shop/flows"));
    for (command, expected) in [
        ("list", json!([line])),
        ("diff 1 --run 1", json!({"diff": TEXT, "warnings": []})),
        ("undo 1 --run 1", json!({"applied": false, "files": [{"path": "made", "action": "delete"}]})),
        ("note 1 use slate", line.clone()),
        ("close 1", json!({"number": 1, "state": "closed"})),
        ("list", json!([])),
        ("list -a", json!([line])),
        ("rerun 1 -a second", task_line(1, "mend it", "second")),
        ("cancel 1", json!({"number": 1, "state": "closed"})),
        ("board", json!([])),
    ] {
        check(&sandbox.task(&format!("{command} --json")).json(), expected);
    }

    let opened = sandbox.flow("run review a sign --as writer=second --as reviewer=first --json").json();
    check(&opened, json!({"number": 2, "flow": "review", "agent": "second"}));
    check(&sandbox.flow("show review --json").json(), json!({"name": "review", "roles": ["writer", "reviewer"]}));
    assert_has(&sandbox.flow("show review").ok(), "[steps.write]");
}

#[test]
fn a_wait_prints_the_result_and_its_status_says_how_the_task_stands() {
    let sandbox = Sandbox::new();
    let asker = acp_agent(&sandbox, "asker", &[r#"tool ask_human '{"question":"Which?"}'"#, "permission"]);
    sandbox.own_team(&[
        &sandbox.scripted("quick", &["echo APPROVE"]),
        &sandbox.scripted("slow", &["gate never"]),
        &sandbox.scripted("broken", &["exit 1"]),
        &sandbox.scripted("strict", &["echo REJECT"]),
        &asker,
    ]);
    for (line, status, stdout) in [
        ("task new hello", 0, "1\n"),
        ("task wait 1", 0, "APPROVE\n"),
        ("task new hello -w", 0, "APPROVE\n"),
        ("task new @broken hello -w", 3, ""),
        ("task new hello -a slow --read-only -w --timeout 0.1", 4, ""),
        ("task wait 4 --timeout 0.1", 4, ""),
        ("task new hello -a asker -w", 5, ""),
        ("flow run review hello --as reviewer=quick --as writer=quick", 0, "6\n"),
        ("task wait 6", 0, "APPROVE\n"),
        ("flow run review hello --as reviewer=strict -w", 3, ""),
        ("flow run review hello --as writer=broken -w", 5, ""),
        ("task wait 99", 1, ""),
    ] {
        let outcome = sandbox.run(&line.split(' ').collect::<Vec<_>>());
        assert_eq!(outcome.code, Some(status), "{line}: {outcome:?}");
        assert_eq!(outcome.stdout, stdout, "{line}");
    }
    check(
        &sandbox.task("show 3 --json").json(),
        json!({
            "state": "failed", "result": null,
            "runs": [{"ending": {"outcome": "failed", "reason": "crashed", "detail": TEXT}}],
        }),
    );
    sandbox.task("cancel 4").ok();
    assert_eq!(sandbox.task("wait 4").code, Some(3));

    sandbox.task("cancel 8").ok();
    check(&sandbox.task("answer 5 green --json").json(), json!({"number": 5}));
    sandbox.task("wait 5").fails(5, "run: make");
    sandbox.task("answer 5 allow").ok();
    find(&sandbox.task("list --json").json(), json!({"number": 5, "question": null}));
}

#[test]
fn a_patch_applies_and_an_undo_that_refuses_a_file_exits_with_1() {
    let sandbox = Sandbox::new();
    sandbox.team_file(&sandbox.scripted("worker", &["echo new > made; echo done"]));
    sandbox.commit();
    sandbox.task("new hello").fails(1, "--trust");
    assert_eq!(sandbox.pipe(&["task", "new", "--stdin", "--wait", "--trust"], b"piped request").ok(), "done\n");
    assert_has(&sandbox.prompt_of("worker", 1), "piped request");

    sandbox.write("patch", &sandbox.task("diff 1").ok());
    sandbox.git("apply --reverse ../home/patch");
    assert!(!sandbox.project.join("made").exists());

    fs::write(sandbox.project.join("made"), "mine\n").unwrap();
    check(&sandbox.task("undo 1 --json").json()["files"], json!([{"path": "made", "action": "refuse"}]));
    assert_eq!(sandbox.task("undo 1 --apply").code, Some(1));
}
