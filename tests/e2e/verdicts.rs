//! What it takes for a flow to pass, and what the human is told of the result. The agents are shell scripts.

use serde_json::json;

use crate::harness::{Sandbox, acp_agent, assert_has};

const WRITES: &str = "echo try $n > upload; echo Added try $n.";
/// It prints 95 KB.
const LONG_LOG: &str = "i=0; while [ $((i += 1)) -le 5000 ]; do echo 'test upload ... ok'; done";
const REJECTS: &str =
    r#"tool verdict '{"verdict":"reject","findings":[{"file":"upload","line":1,"text":"没有上限","blocking":true}]}'"#;
const APPROVES: &str = r#"tool verdict '{"verdict":"approve","findings":[{"text":"Name it better"}]}'"#;

fn with_prose_reviewer(writer: &str, reviewer: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit();
    sandbox.own_team(&[&sandbox.scripted("a", &[writer]), &sandbox.scripted("b", reviewer)]);
    sandbox
}

fn with_tool_reviewer(reviewer: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit();
    sandbox.own_team(&[&sandbox.scripted("a", &[WRITES]), &acp_agent(&sandbox, "b", reviewer)]);
    sandbox
}

#[test]
fn findings_reach_the_writer_and_the_human() {
    let sandbox = with_tool_reviewer(&[REJECTS, APPROVES]);
    let prompt = sandbox.terminal([120, 50], "agent-room host");
    prompt.wait_to_show("you>");
    let waited = sandbox.flow("run review add retries --wait");
    assert_has(&waited.stderr, "work of run 3 (@a):\n  Added try 2.");
    assert_has(&waited.stderr, "approved\n  - Name it better");
    assert_eq!(waited.ok(), "approved\n");

    let finding = "upload:1: (blocking) 没有上限";
    assert_has(&sandbox.prompt_of("a", 2), finding);
    assert_has(&sandbox.task("show 1").ok(), finding);
    assert_has(&sandbox.run(&["search", "没有上限"]).ok(), finding);
    prompt.wait_to_show("@b's verdict in task 1: rejected · 1 finding");
    prompt.wait_to_show("- upload:1: (blocking)");
    let task = sandbox.task("show 1 --json").json();
    let findings = json!([{"file": "upload", "line": 1, "text": "没有上限", "blocking": true}]);
    assert_eq!(task["runs"][1]["findings"], findings);
    assert_eq!((&task["workRun"], &task["resultRun"]), (&json!(3), &json!(4)));
}

#[test]
fn a_flow_that_does_not_pass_prints_the_last_findings() {
    let sandbox = with_tool_reviewer(&[REJECTS]);
    sandbox.flow("run review add retries --wait").fails(3, "rejected\n  - upload:1: (blocking) 没有上限");
}

#[test]
fn the_end_of_a_long_review_counts_as_much_as_its_start() {
    let sandbox = with_prose_reviewer(WRITES, &[&format!("echo LGTM; {LONG_LOG}; echo 'Verdict: REJECT'")]);
    sandbox.flow("run review add retries --wait").fails(5, "it both rejected and approved");

    let sandbox = with_prose_reviewer(WRITES, &[&format!("echo I ran the tests.; {LONG_LOG}; echo APPROVE")]);
    sandbox.flow("run review add retries --wait").ok();
    assert_eq!(sandbox.steps(1), "a:write b:review");
    assert_eq!(sandbox.task("show 1 --json").json()["runs"][1]["isResultCut"], true);
}

#[test]
fn an_approval_with_a_condition_is_asked_for_again_and_then_goes_to_the_human() {
    let sandbox = with_prose_reviewer(WRITES, &["echo APPROVE WITH CONDITIONS"]);
    sandbox.flow("run review add retries --wait").fails(5, "it says “APPROVE WITH CONDITIONS”");
    assert_has(&sandbox.prompt_of("b", 2), "The verdict in that was not clear");
    sandbox.task("answer 1 approve").ok();
    assert_has(&sandbox.task("wait 1").stderr, "pat passed the step review, not @b");
}

#[test]
fn the_human_is_told_when_the_reviewer_saw_less_than_the_diff() {
    let secret = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let writer = format!("echo {secret} > key; {LONG_LOG} > long; echo Done.");
    let sandbox = with_prose_reviewer(&writer, &["echo APPROVE"]);
    let gaps = "see the whole diff: text that looks like a secret was redacted, and it was cut at the size limit";
    assert_has(&sandbox.flow("run review add a key --wait").stderr, gaps);
    assert_has(&sandbox.task("show 1").ok(), &format!("  it did not {gaps}"));
    assert_eq!(sandbox.task("show 1 --json").json()["runs"][1]["diffGaps"], json!(["redacted", "cut"]));
    assert!(!sandbox.prompt_of("b", 1).contains(&secret));
}

#[test]
fn a_note_is_acted_on_or_shown_as_unread_and_an_old_result_says_whose_it_is() {
    let sandbox = with_prose_reviewer("gate open; echo answer $n", &["exit 1"]);
    sandbox.task("new add retries").ok();
    sandbox.prompt_of("a", 1);
    sandbox.task("note 1 cap it").ok();
    sandbox.write("open", "");
    assert_eq!(sandbox.task("wait 1").ok(), "answer 2\n");
    assert_has(&sandbox.prompt_of("a", 2), "cap it");

    sandbox.task("note 1 log it").ok();
    let shown = sandbox.task("show 1").ok();
    assert_has(&shown, "note from pat (given to run 2): cap it\nnote from pat (unread): log it");
    assert_has(&shown, "\nresult of run 2 (@a):");

    sandbox.task("rerun 1 --agent b").ok();
    assert_eq!(sandbox.task("wait 1").code, Some(3));
    assert_has(&sandbox.task("show 1").ok(), "earlier result of run 2 (@a):\n  answer 2");
}
