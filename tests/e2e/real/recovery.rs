//! Restarts, and processes that are killed.

use rustix::process::Signal;

use super::{Scene, Way};
use crate::harness::{Gate, Step, assert_has, freeze, kill, wait_until};

each_way!(
    restart_keeps_the_conversation,
    an_answer_finished_while_the_server_is_dead_is_posted,
    a_killed_agent_is_reported_and_not_prompted_again,
);
each_way!(a_killed_relay_is_reported_and_its_name_is_free: module Module, codex Codex);
each_way!(the_left_key_does_not_send_claude_to_the_background: module Module, paste Paste);

fn the_left_key_does_not_send_claude_to_the_background(Scene { agent, prompt, sandbox, .. }: &Scene) {
    agent.replies(&agent.ask("remember the walrus", []));
    agent.wait_for_state("idle");
    agent.pane.press(&["Left"]);
    agent.pane.write("a draft");
    agent.pane.wait_to_show("a draft");
    assert!(!agent.pane.shows("for agents"), "the key is not even offered");
    agent.pane.press(&["C-u"]);
    assert_eq!(agent.replies(&agent.ask("which animal?", [Step::send("that one")])), ["that one"]);
    assert_has(&sandbox.model.wait_to_see(agent.cli, "which animal?").body.to_string(), "remember the walrus");
    prompt.enter("/exit");
    sandbox.wait_for_no_process();
}

fn restart_keeps_the_conversation(Scene { agent, prompt, sandbox, .. }: &Scene) {
    agent.replies(&agent.ask("remember the walrus", []));
    prompt.enter(&format!("/mode @{} people", agent.handle));
    prompt.wait_to_show("is now in mode people");
    for round in 1..=2 {
        prompt.enter(&format!("/restart @{}", agent.handle));
        wait_until("it to connect again", || prompt.text().matches("connected (").count() > round);
    }
    sandbox.model.on(agent.cli, "with no mention", [Step::send("heard")]);
    assert_eq!(agent.replies(&sandbox.send("with no mention")), ["heard"]);
    assert_has(&sandbox.model.wait_to_see(agent.cli, "with no mention").body.to_string(), "remember the walrus");
    assert_eq!(agent.saw("For you to answer"), 2, "a restart costs no turn");
}

fn an_answer_finished_while_the_server_is_dead_is_posted(Scene { agent, prompt, sandbox, .. }: &Scene) {
    let gate = Gate::default();
    let id = agent.ask("across the gap", [Step::Wait(gate.clone()), Step::say("finished meanwhile")]);
    agent.wait_for(&id, "delivered");
    let waiting = agent.ask("still waiting", [Step::say("not forgotten")]);
    // It is stopped first, so that nobody can start another before the turn has ended.
    let server = sandbox.pid(&["agent-room serve"]);
    freeze(server);
    gate.open();
    agent.pane.wait_to_show("finished meanwhile");
    kill(server, Signal::KILL);
    assert_eq!(agent.replies(&id), ["finished meanwhile"]);
    assert_eq!(agent.replies(&waiting), ["not forgotten"]);
    prompt.wait_to_show("not forgotten");
    assert_eq!((agent.saw("across the gap"), agent.said().len()), (1, 2));
    assert!(!prompt.shows("left"));
}

fn a_killed_agent_is_reported_and_not_prompted_again(Scene { agent, prompt, sandbox, way, .. }: &Scene) {
    let id = agent.ask("cut short", [Step::Wait(Gate::default())]);
    agent.wait_for(&id, "delivered");
    kill(sandbox.pid(if *way == Way::Codex { &["/vendor/", "--no-daemon"] } else { &["--plugin-dir"] }), Signal::KILL);
    agent.wait_for(&id, "failed exited");
    prompt.wait_to_show(&format!("@{} has exited", agent.handle));
    sandbox.run(&["restart", agent.handle]).ok();
    agent.assert_answers();
    assert_eq!(agent.receipts(&id).iter().filter(|receipt| receipt["state"] == "sending").count(), 1);
}

fn a_killed_relay_is_reported_and_its_name_is_free(Scene { agent, prompt, sandbox, .. }: &Scene) {
    sandbox
        .run(&["run", agent.cli, "--no-attach", "--name", &agent.handle.to_uppercase()])
        .fails(1, &format!("@{} is already running", agent.handle));
    let id = agent.ask("cut short", [Step::Wait(Gate::default())]);
    agent.wait_for(&id, "delivered");
    kill(sandbox.pid(&["agent-room relay"]), Signal::KILL);
    agent.wait_for(&id, "failed lost");
    prompt.wait_to_show(&format!("@{} left", agent.handle));
    let kept = agent.ask("while away", [Step::send("here again")]);
    agent.wait_for(&kept, "held away");
    assert_has(&sandbox.run(&["run", agent.cli, "--no-attach"]).ok(), &format!("agent_room_{}", agent.handle));
    assert_eq!(agent.replies(&kept), ["here again"]);
    assert!(!sandbox.model.wait_to_see(agent.cli, "while away").text.contains("cut short"));
    sandbox.run(&["stop"]).ok();
    sandbox.wait_for_no_process();
}

#[test]
#[ignore = "needs the real CLIs: run scripts/test"]
fn a_prompt_among_the_arguments_does_not_run_again_at_a_restart() {
    for way in [Way::Module, Way::Paste, Way::Codex] {
        let sandbox = way.sandbox();
        let trio = sandbox.trio(&["--cc-arg=the opening job", "--codex-arg=the opening job"]);
        let agent = trio.agent(way.cli());
        // That prompt can go out before the room's tools are listed, and Claude Code then defers them for good.
        let assert_answers = |mark| assert_eq!(agent.replies(&agent.ask(mark, [Step::say(mark)])), [mark]);
        assert_answers("before it");
        sandbox.run(&["restart", agent.handle]).ok();
        assert_answers("after it");
        assert_eq!(agent.saw("the opening job"), 1);
    }
}
