//! What the routes for tasks take and give.

use reqwest::Method;
use serde_json::{Value, json};

use super::{
    agents::{acp_agent, add, open_request, records},
    shape::{NUMBER, TEXT, TIME, check, find, text},
};
use crate::harness::{Api, Sandbox, assert_has, wait_for};

/// The line of a task that is no flow, has no parent and asks nothing.
pub fn task_line(number: usize, title: &str, agent: &str) -> Value {
    json!({
        "number": number, "state": TEXT, "title": title, "agent": agent, "flow": null, "parent": null,
        "waitsFor": null, "question": null, "isVerdict": false, "changedAt": TIME,
    })
}

#[track_caller]
fn wait_for_state(api: &Api, number: usize, state: &str) -> Value {
    wait_for(&format!("task {number} to be {state}"), || {
        Some(api.get(&format!("/rooms/shop/tasks/{number}"))).filter(|task| task["state"] == state)
    })
}

#[test]
fn a_task_is_opened_shown_undone_rerun_cancelled_and_closed() {
    let sandbox = Sandbox::new();
    let first = acp_agent(&sandbox, "first", &["echo new > made; echo more >> kept; echo done"]);
    sandbox.own_team(&[&first, &sandbox.scripted("second", &["gate never"])]);
    std::fs::write(sandbox.project.join("kept"), "old\n").unwrap();
    sandbox.commit();
    let (_host, api) = sandbox.host(&[]);
    add(&sandbox, &["first", "second"]);

    let line = task_line(1, "mend it", "first");
    check(&api.post("/rooms/shop/tasks", json!({"text": "mend it", "name": "ann"})), line.clone());
    let ending = json!({
        "outcome": "answered", "reason": null, "detail": null, "tokens": {"input": 100, "output": 10},
        "cost": 0.25, "verdict": null,
    });
    let run = json!({
        "run": 1, "agent": "first", "phase": "done", "readOnly": false, "turn": null, "headless": true,
        "folder": sandbox.project, "startedAt": TIME, "endedAt": TIME, "ending": ending, "briefId": TEXT,
        "resultId": TEXT, "result": "done", "isResultCut": false, "files": ["kept", "made"], "isUndone": false,
    });
    check(
        &wait_for_state(&api, 1, "ready"),
        json!({
            "number": 1, "reason": null, "waitsFor": null, "text": "mend it", "by": "ann", "agent": "first",
            "parent": null, "readOnly": false, "flow": null, "createdAt": TIME, "changedAt": TIME, "seconds": NUMBER,
            "notes": [], "questions": [], "runs": [run], "children": [], "undoneFiles": 0,
        }),
    );
    check(&api.get("/rooms/shop/tasks"), json!([line]));

    let diff = api.get("/rooms/shop/tasks/1/diff?run=1");
    check(&diff, json!({"warnings": []}));
    assert_has(text(&diff["diff"]), " old\n+more\n");
    assert_eq!(Api::answer(api.request(Method::GET, "/rooms/shop/tasks/1/diff?run=2")).0, 404);
    let files = json!([{"path": "kept", "action": "restore"}, {"path": "made", "action": "delete"}]);
    check(&api.post("/rooms/shop/tasks/1/undo", json!({})), json!({"applied": false, "files": files}));
    let undone = api.post("/rooms/shop/tasks/1/undo", json!({"run": 1, "apply": true}));
    check(&undone, json!({"applied": true, "files": files}));
    check(&api.post("/rooms/shop/tasks/1/note", json!({"text": "use slate", "name": "bo"})), line.clone());
    check(
        &api.get("/rooms/shop/tasks/1"),
        json!({"undoneFiles": 2, "runs": [{"isUndone": true}], "notes": [{"text": "use slate", "by": "bo"}]}),
    );
    check(&api.post("/rooms/shop/tasks/1/close", json!({})), json!({"number": 1, "state": "closed"}));

    let line = task_line(1, "mend it", "second");
    check(&api.post("/rooms/shop/tasks/1/rerun", json!({"agent": "second"})), line.clone());
    sandbox.prompt_of("second", 1);
    check(&api.get("/rooms/shop/status")["tasks"], json!([line]));
    check(&api.post("/rooms/shop/tasks", json!({"text": "next"})), json!({"state": "queued", "reason": TEXT}));
    api.post("/rooms/shop/tasks/2/cancel", json!({}));
    check(&api.post("/rooms/shop/tasks/1/cancel", json!({})), line);
    check(
        &wait_for_state(&api, 1, "closed"),
        json!({"reason": TEXT, "runs": [{}, {"ending": {"outcome": "cancelled"}}]}),
    );

    let changes = records(&sandbox, "task");
    find(
        &changes,
        json!({
            "number": 1, "change": "opened", "text": "mend it", "by": "ann", "agent": "first", "parent": null,
            "flow": null,
        }),
    );
    find(&changes, json!({"number": 1, "change": "state", "state": "ready", "reason": null}));
    find(&records(&sandbox, "message"), json!({"senderId": "system", "run": {"task": 1, "run": 1}}));
    find(&records(&sandbox, "delivery"), json!({"state": "answered", "run": {"task": 1, "run": 1}}));
}

#[test]
fn a_task_goes_only_to_members_that_are_in_the_room() {
    let sandbox = Sandbox::new();
    sandbox
        .own_team(&[&sandbox.scripted("absent", &["echo APPROVE"]), &sandbox.scripted("present", &["echo APPROVE"])]);
    let (_host, api) = sandbox.host(&[]);
    for (body, status) in [
        (json!({"text": "hello"}), 409),
        (json!({"text": "hello", "agent": "absent"}), 404),
        (json!({"text": "hello", "flow": "review"}), 400),
        (json!({"text": "hello", "flow": "review", "cast": {"writer": "absent"}}), 404),
    ] {
        assert_eq!(Api::answer(api.request(Method::POST, "/rooms/shop/tasks").json(&body)).0, status, "{body}");
    }
    check(&api.get("/rooms/shop/tasks"), json!([]));

    add(&sandbox, &["present"]);
    check(&api.post("/rooms/shop/tasks", json!({"text": "hello", "readOnly": true})), json!({"agent": "present"}));
    check(&wait_for_state(&api, 1, "ready"), json!({"readOnly": true, "runs": [{"readOnly": true}]}));
    api.post("/rooms/shop/tasks", json!({"text": "hello", "flow": "review"}));
    check(&wait_for_state(&api, 2, "ready")["runs"], json!([{"agent": "present"}, {"agent": "present"}]));
    let rerun = api.request(Method::POST, "/rooms/shop/tasks/1/rerun").json(&json!({"agent": "absent"}));
    assert_eq!(Api::answer(rerun).0, 404);
    assert_eq!(sandbox.member("absent"), Value::Null);
}

#[test]
fn a_delegated_task_asks_a_question_and_then_a_permission() {
    let sandbox = Sandbox::new();
    let delegate = r#"tool delegate '{"agent":"junior","request":"pick a colour"}'"#;
    let senior = acp_agent(&sandbox, "senior", &[delegate, "echo painted"]);
    let junior = acp_agent(&sandbox, "junior", &[r#"tool ask_human '{"question":"Which?"}'"#, "permission"]);
    sandbox.own_team(&[&senior, "may_call = ['junior']", &junior]);
    let (_host, api) = sandbox.host(&[]);
    add(&sandbox, &["junior", "senior"]);

    api.post("/rooms/shop/tasks", json!({"text": "paint it", "agent": "senior"}));
    check(&wait_for_state(&api, 1, "needs-you"), json!({"waitsFor": 2, "children": [2]}));
    check(
        &api.get("/rooms/shop/tasks"),
        json!([{"waitsFor": 2}, {"state": "needs-you", "reason": TEXT, "parent": 1, "question": "Which?"}]),
    );
    check(&api.post("/rooms/shop/tasks/2/answer", json!({"text": "green", "name": "ann"})), json!({"number": 2}));

    let request = open_request(&sandbox);
    check(&request, json!({"run": {"task": 2, "run": 2}}));
    api.post(&format!("/rooms/shop/requests/{}", text(&request["id"])), json!({"allow": true}));
    wait_for_state(&api, 1, "ready");
    check(
        &api.get("/rooms/shop/tasks/2"),
        json!({
            "by": "senior", "parent": {"task": 1, "run": 1}, "runs": [{}, {"result": "allowed"}],
            "questions": [{"text": "Which?", "answer": {"text": "green", "by": "ann"}}],
        }),
    );
}

#[test]
fn a_flow_is_cast_and_its_runs_have_steps_and_verdicts() {
    let sandbox = Sandbox::new();
    let judge = sandbox.scripted("judge", &["echo REJECT", "echo hm"]);
    sandbox.own_team(&[&judge, &sandbox.scripted("author", &["echo written"])]);
    let (_host, api) = sandbox.host(&[]);
    add(&sandbox, &["judge", "author"]);
    let flows = api.get("/rooms/shop/flows");
    for (name, roles) in [
        ("review", json!(["writer", "reviewer"])),
        ("feature", json!(["builder", "critic"])),
        ("consult", json!(["senior", "junior"])),
        ("delegate", json!(["senior", "junior"])),
        ("debate", json!(["chair"])),
    ] {
        let flow = find(&flows, json!({"name": name, "description": TEXT, "roles": roles}));
        check(&flow["steps"][0], json!({"name": TEXT, "role": TEXT, "prompt": TEXT}));
    }

    let new = json!({"text": "a sign", "flow": "review", "cast": {"writer": "author", "reviewer": "judge"}});
    check(&api.post("/rooms/shop/tasks", new), json!({"flow": "review", "agent": "author"}));
    let task = wait_for_state(&api, 1, "needs-you");
    check(&task["flow"], json!({"name": "review"}));
    check(
        &task["runs"][1],
        json!({"agent": "judge", "turn": {"step": "review", "round": 1}, "ending": {"verdict": "reject"}}),
    );
    check(&task["runs"][2], json!({"agent": "author", "turn": {"step": "write", "round": 2}}));
    check(&api.get("/rooms/shop/tasks"), json!([{"question": TEXT, "isVerdict": true}]));
    api.post("/rooms/shop/tasks/1/answer", json!({"text": "approve"}));
    wait_for_state(&api, 1, "ready");
}
