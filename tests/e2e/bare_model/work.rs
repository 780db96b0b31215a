//! A bare model in tasks and flows. It gets only the work that writes nothing.

use serde_json::json;

use super::{scripted_project, table};
use crate::harness::{Sandbox, Step, acp_agent, assert_has};

const WRITES: &str = "echo try $n > roof.txt; echo Done.";

/// The model comes first in the file, where the preferred agent is.
fn team_with(writer: impl FnOnce(&Sandbox) -> String) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit();
    sandbox.own_team(&[&table(&sandbox.model.chat_url()), &writer(&sandbox)]);
    sandbox
}

#[test]
fn it_is_the_reviewer_of_a_flow_and_never_the_writer() {
    let sandbox = team_with(|sandbox| sandbox.scripted("w", &[WRITES]));
    let finding = json!({"file": "roof.txt", "line": 1, "text": "It leaks", "blocking": true});
    let rejects = Step::Room("verdict", json!({"verdict": "reject", "findings": [finding]}));
    sandbox.model.on(
        "model",
        "+try 1",
        [Step::Tool("read_file", json!({"path": "roof.txt"})), rejects, Step::say("No")],
    );
    sandbox.model.on("model", "+try 2", [Step::Room("verdict", json!({"verdict": "approve"})), Step::say("Good")]);
    let waited = sandbox.flow("run review --branch --wait mend the roof");
    assert!(!waited.stderr.contains("@m from writing"), "{waited:?}");
    waited.ok();
    assert_eq!(sandbox.steps(1), "w:write m:review w:write m:review");
    assert_has(&sandbox.prompt_of("w", 2), "roof.txt:1: (blocking) It leaks");
    // Only the task's worktree has the file.
    assert_eq!(sandbox.model.saw("model", "1: try 1").len(), 1);
    assert!(sandbox.logged_steps(1).contains(&"read roof.txt".into()));

    for (number, flags) in [(2, ""), (3, "--branch ")] {
        sandbox.task(&format!("new {flags}--wait paint")).ok();
        assert_eq!(sandbox.task(&format!("show {number} --json")).json()["runs"][0]["agent"], "w");
    }
    let refusal = "@m is a bare model, and cannot change files";
    sandbox.task("new -a m paint").fails(1, refusal);
    sandbox.task("new -a w -a m paint").fails(1, refusal);
    sandbox.task("rerun 2 --agent m").fails(1, refusal);
    sandbox.flow("run review --as writer=m paint").fails(1, refusal);
    assert_eq!(sandbox.task("new -a m --read-only --wait look").ok(), "ok\n");
}

#[test]
fn alone_it_is_refused_for_writing_with_a_way_out() {
    let sandbox = scripted_project("");
    sandbox.task("new paint").fails(1, "cannot change files; give the task to another agent, or make it --read-only");
    sandbox.flow("run review paint").fails(1, "cannot change files; give it a role that only reads");
    sandbox.flow("run consult --wait which roof").ok();
}

#[test]
fn a_role_that_it_got_by_a_rerun_stops_at_the_step_that_writes() {
    let sandbox = team_with(|sandbox| sandbox.scripted("w", &["exit 1"]));
    sandbox.model.always("step critique", "SCORE: 95/100");
    sandbox.flow("run feature --wait mend").fails(5, "step plan");
    sandbox.task("rerun 1 --agent m").ok();
    sandbox.task("wait 1").fails(5, "a bare model cannot change files");
    assert!(sandbox.model.saw("model", "step code").is_empty());
}

#[test]
fn an_agent_can_delegate_only_a_question_to_it() {
    let delegates = r#"tool delegate '{"agent":"m","request":"paint"}'
        tool delegate '{"agent":"m","request":"which paint?","read_only":true}'"#;
    let sandbox = team_with(|sandbox| acp_agent(sandbox, "w", &[delegates, "echo Done"]) + "may_call = ['m']");
    sandbox.model.always("which paint?", "Red lead");
    sandbox.task("new --wait paint").ok();
    assert_has(&sandbox.sh("cat ~/answers"), "cannot change files; set read_only");
    assert_has(&sandbox.prompt_of("w", 2), "Red lead");
}
