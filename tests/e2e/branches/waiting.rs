//! A queue of tasks, some of which wait for the human's permission.

use crate::harness::{Sandbox, acp_agent, assert_has, wait_until};

#[test]
fn the_queue_goes_on_past_a_permission_request_and_the_answer_needs_no_slot() {
    let sandbox = Sandbox::new();
    let turns = ["permission > asked", "touch second", "gate open; touch third", "touch fourth"];
    let turns = turns.map(|turn| format!("{turn}; echo done"));
    let agent = acp_agent(&sandbox, "w", &turns.each_ref().map(String::as_str));
    sandbox.own_team(&["max_parallel_runs = 1\ncheck = 'true'", &agent]);
    sandbox.init_repository();
    sandbox.commit();
    for name in ["first", "second", "third", "fourth"] {
        sandbox.task(&format!("new --land {name}")).ok();
    }

    sandbox.task("wait 2").ok();
    assert_has(&sandbox.prompt_of("w", 3), "third");
    assert_has(&sandbox.run(&["status"]).ok(), "needs you: task 1: @w wants to run: make");

    sandbox.task("answer 1 allow").ok();
    wait_until("task 1 to land", || sandbox.shown(1)["state"] == "closed");
    assert_eq!(sandbox.git("show main:asked"), "allowed\n");
    assert_has(&sandbox.task("show 4").ok(), "the room is at its limit max_parallel_runs = 1");

    sandbox.write("open", "");
    sandbox.task("wait 3").ok();
    sandbox.task("wait 4").ok();
    assert_eq!(sandbox.git("ls-files"), "asked\nfourth\nsecond\nthird\n");
}
