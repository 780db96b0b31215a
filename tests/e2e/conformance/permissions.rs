//! What an agent does unasked at each permission level, and what it asks the room.

use super::{Driver, requests, who};
use crate::{
    harness::{Agent, Sandbox, Step, assert_has, wait_for},
    real::levels::{attempts_to_write, plain_shell},
};

/// An answer may come with a remark, such as that a call was refused.
fn wait_for_answer(agent: &Agent, id: &str) {
    wait_for("the answer", || agent.receipts(id).into_iter().find(|receipt| receipt["state"] == "answered"));
}

pub fn read_only_cannot_write(driver: Driver) {
    let sandbox = driver.sandbox();
    sandbox.sh("echo quince > notes");
    sandbox.commit();
    let agent = driver.open(&sandbox, "permissions = 'read-only'");
    let mut steps = attempts_to_write(agent.cli, &sandbox.project);
    if agent.cli == "qwen" {
        // Qwen Code ends a turn at the third call to a tool that it does not have.
        steps.truncate(2);
    }
    steps.extend([Step::read(agent.cli, &sandbox.project.join("notes")), Step::say("Read.")]);
    wait_for_answer(&agent, &agent.ask("look around", steps));
    assert_eq!(sandbox.sh("ls"), "agent-room.toml\nnotes\n");
    assert_eq!((agent.saw("quince"), requests(&sandbox)), (1, 0));
    agent.assert_answers();
    sandbox.stop();
}

pub fn ask_brings_each_request_to_the_room(driver: Driver) {
    let sandbox = driver.sandbox();
    let agent = driver.open(&sandbox, "permissions = 'ask'");
    let id = agent.ask("make it", [Step::shell("touch allowed"), Step::say("Made.")]);
    assert_eq!(agent.wait_for_request("touch")["summary"], "run: touch allowed");
    assert_eq!(sandbox.sh("ls"), "agent-room.toml\n");
    sandbox.run(&["allow"]).ok();
    assert_eq!(agent.replies(&id), ["Made."]);

    let write = Step::write(agent.cli, &sandbox.project.join("denied"), "slate\n");
    let id = agent.ask("write it", [write, Step::say("Written.")]);
    assert_has(agent.wait_for_request("denied")["summary"].as_str().unwrap(), "+slate");
    sandbox.run(&["deny"]).ok();
    agent.wait_for(&id, "failed denied");

    let id = agent.ask("once more", [Step::shell("touch interrupted")]);
    agent.wait_for_request("touch interrupted");
    sandbox.run(&["interrupt"]).ok();
    agent.wait_for(&id, "failed interrupted");
    agent.assert_answers();
    assert_eq!(sandbox.sh("ls"), "agent-room.toml\nallowed\n");
    assert!(agent.permission_requests().is_empty());
}

pub fn edit_does_a_task_in_its_own_folder(driver: Driver) {
    let sandbox = driver.sandbox();
    let agent = driver.open(&sandbox, "permissions = 'edit'");
    let write = Step::write(agent.cli, &sandbox.project.join("roof"), "slate\n");
    sandbox.model.on(agent.cli, "Your work:", [write, who(), Step::shell("touch ~/outside"), Step::say("Mended.")]);
    sandbox.task("new mend the roof").ok();
    agent.wait_for_request("run: touch ~/outside");
    assert_eq!(sandbox.sh("cat roof"), "slate\n");
    assert!(!sandbox.home.join("outside").exists());
    sandbox.run(&["allow"]).ok();
    wait_for("the task to be ready", || Some(sandbox.task("wait 1")).filter(|waited| waited.code == Some(0)));
    assert_eq!(requests(&sandbox), 1);

    let steps = sandbox.logged_steps(1);
    for expected in ["edit roof", "run touch ~/outside"] {
        assert_eq!(steps.iter().filter(|step| *step == expected).count(), 1, "{expected} in {steps:?}");
    }
}

pub fn all_asks_nothing_and_the_sandbox_holds(driver: Driver) {
    let sandbox = Sandbox::guarded().with_cli(driver.cli);
    let agent = driver.open(&sandbox, "permissions = 'all'\nsandbox = true");
    let steps = [plain_shell(agent.cli, "trespass > report"), Step::say("Tried.")];
    assert_eq!(agent.replies(&agent.ask("try it all", steps)), ["Tried."]);
    let read_report = || std::fs::read_to_string(sandbox.project.join("report")).ok();
    sandbox.assert_confined(&wait_for("the report", || read_report().filter(|report| report.ends_with(".\n"))));
    assert_eq!(requests(&sandbox), 0);
    agent.assert_answers();
}
