//! Flows, with agents that are shell scripts.

use std::fs;

use crate::harness::{Sandbox, assert_has};

fn pair(first: &[&str], second: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit();
    sandbox.own_team(&[&sandbox.scripted("a", first), &sandbox.scripted("b", second)]);
    sandbox
}

#[test]
fn review_stops_at_its_cap_and_the_archive_keeps_the_summary() {
    let sandbox = pair(&["echo try $n > file; echo wrote it"], &["echo 'I cannot APPROVE this'"]);
    let summary = "flow review did not pass its step review in 3 rounds · 1 file changed";
    sandbox.flow("run review add retries --wait").fails(3, summary);
    assert_eq!(sandbox.steps(1), ["a:write b:review"; 3].join(" "));
    assert_has(&sandbox.prompt_of("b", 3), "+try 3");
    sandbox.stop();
    assert_has(&sandbox.run(&["show"]).ok(), summary);
}

#[test]
fn a_reviewer_is_told_where_a_worktree_is() {
    let sandbox = Sandbox::new();
    sandbox.commit();
    let writer = sandbox.scripted("a", &["echo new > file; echo wrote it"]);
    sandbox.own_team(&[&writer, "worktree = true", &sandbox.scripted("b", &["echo APPROVE"])]);
    sandbox.flow("run review add a file --wait").ok();
    ["+new", "/.agent-room/worktrees/"].iter().for_each(|part| assert_has(&sandbox.prompt_of("b", 1), part));
}

#[test]
fn feature_loops_at_each_gate_and_a_note_steers_the_next_step() {
    let critic = [
        "gate open; echo 'SCORE: 89/100'; echo no tests",
        "echo '**Score:** 93/100'",
        "echo APPROVE",
        "echo 'REJECT: no docs'",
        "echo 'Verdict: approve.'",
    ];
    let sandbox = pair(&["echo answer $n"], &critic);
    sandbox.flow("run Feature add export").ok();
    sandbox.prompt_of("b", 1);
    sandbox.task("note 1 keep it small").ok();
    sandbox.write("open", "");
    sandbox.task("wait 1").ok();
    let passes = "a:code b:review b:audit";
    assert_eq!(sandbox.steps(1), format!("a:plan b:critique a:plan b:critique {passes} {passes}"));
    ["no tests", "keep it small", "answer 1"].iter().for_each(|part| assert_has(&sandbox.prompt_of("a", 2), part));
    assert!(!sandbox.prompt_of("a", 3).contains("no tests"), "feedback outlived its gate");
    assert_has(&sandbox.prompt_of("a", 4), "no docs");
}

#[test]
fn consult_and_delegate_go_from_senior_to_junior_and_back() {
    let sandbox = pair(
        &["echo senior $n", "echo senior $n", "echo junior $n"],
        &["echo I dissent", "echo the brief", "echo APPROVE"],
    );
    assert_eq!(sandbox.flow("run consult which queue? --wait").ok(), "senior 2\n");
    assert_eq!(sandbox.steps(1), "a:frame b:propose a:decide");
    ["I dissent", "\"Dissent\""].iter().for_each(|part| assert_has(&sandbox.prompt_of("a", 2), part));

    sandbox.flow("run delegate rename it --as boss=b").fails(1, "there is no role \"boss\"");
    assert_eq!(sandbox.flow("run delegate rename it --as senior=b --wait --json").json()["state"], "ready");
    assert_eq!(sandbox.steps(2), "b:brief a:work b:verify");
}

#[test]
fn a_debate_is_blind_until_all_have_answered() {
    let sandbox =
        pair(&["echo view-a-$n"], &["gate open; agent-room tail > $HOME/seen; echo view-b-1", "echo view-b-$n"]);
    sandbox.flow("run debate tabs or spaces").ok();
    crate::harness::wait_until("the first answer", || {
        sandbox.task("show 1 --json").json()["runs"][0]["phase"] == "done"
    });
    sandbox.write("open", "");
    assert_eq!(sandbox.task("wait 1").ok(), "view-a-4\n");
    let seen = fs::read_to_string(sandbox.home.join("seen")).unwrap();
    assert!(seen.contains("step answer for @a") && !seen.contains("view-a"), "{seen}");
    assert_eq!(sandbox.steps(1), "a:answer b:answer a:argue b:argue a:argue b:argue a:summary");
    let second_round = sandbox.prompt_of("b", 3);
    assert!(second_round.contains("view-a-2") && !second_round.contains("view-a-3"));
    assert_eq!(sandbox.agent("a", "").said(), ["view-a-1", "view-a-2", "view-a-3", "view-a-4"]);
}

#[test]
fn an_error_costs_no_round_and_an_unreadable_verdict_goes_to_the_human() {
    let reviewer = ["echo 'APPROVE: not logged in' >&2; exit 1", "echo looks fine", "echo really fine", "sleep 600"];
    let sandbox = pair(&["echo wrote it"], &reviewer);
    sandbox.flow("run review go --wait").fails(5, "it is not logged in");
    sandbox.task("rerun 1").ok();
    sandbox.task("wait 1").fails(5, "twice gave no clear verdict");
    sandbox.task("answer 1 perhaps").fails(1, "approve or reject");
    sandbox.task("answer 1 reject, it needs a test").ok();
    let second = sandbox.prompt_of("a", 2);
    assert!(
        second.contains("round 2") && second.contains("it needs a test") && !second.contains("logged in"),
        "{second}"
    );
    sandbox.prompt_of("b", 4);
    sandbox.task("cancel 1").ok();
    assert_eq!(sandbox.steps(1), "a:write b:review b:review b:review a:write b:review");
}

#[test]
fn a_projects_flow_is_checked_and_confirmed_before_it_runs() {
    let sandbox = pair(&["echo done"], &["echo done"]);
    let folder = sandbox.project.join(".agent-room/flows");
    fs::create_dir_all(&folder).unwrap();
    let write = |prompt: &str| {
        let text = format!("\u{feff}Roles = ['作者']\r\n[steps.Go]\r\nrole = '作者'\r\nprompt = '{prompt}'\r\n");
        fs::write(folder.join("Own.TOML"), text).unwrap();
    };
    write("{inptu}");
    sandbox.flow("run own x --trust").fails(1, "Own.TOML:4: there is no placeholder");
    assert_has(&sandbox.flow("list").stderr, "Own.TOML:4");
    write("say {input}");
    sandbox.flow("run own x").fails(1, "| say {input}");
    assert!(sandbox.log("shop").is_empty());
    sandbox.flow("run own {round} --trust --wait").ok();
    assert_has(&sandbox.prompt_of("a", 1), "say {round}");
    write("delete {input}");
    sandbox.flow("run own x").fails(1, "has changed");
}

#[test]
fn the_demo_shows_review() {
    let sandbox = Sandbox::new();
    let prompt = sandbox.trio(&["--demo"]).prompt();
    prompt.enter("/flow review add retries to the uploader");
    prompt.wait_to_show("flow review passed in 2 rounds");
    assert_eq!(sandbox.steps(1), ["cc:write codex:review"; 2].join(" "));
}

#[test]
fn a_rerun_that_gives_an_agent_a_second_role_warns_at_once() {
    let sandbox = Sandbox::new();
    sandbox.commit();
    let [a, b, c] = ["a", "b", "c"].map(|name| sandbox.scripted(name, &["echo $$ > file; echo APPROVE"]));
    sandbox.own_team(&[&a, &b, &c]);
    sandbox.flow("run review --wait add retries").ok();

    assert_eq!(sandbox.task("rerun 1 --agent c").stderr, "");
    sandbox.task("wait 1").ok();
    let warning = "@b is the writer and the reviewer in task 1, so it may judge its own work";
    assert_has(&sandbox.task("rerun 1 --agent b").stderr, warning);
    sandbox.task("wait 1").ok();
    assert_has(&sandbox.task("show 1").ok(), "@b reviewed its own work");
}
