//! What comes of a turn: an answer, a pass, or a failure with its reason.

use serde_json::json;

use super::{Scene, Way};
use crate::harness::{Gate, Step, assert_has, wait_until};

each_way!(
    an_answer_left_in_the_pane_is_posted_once,
    errors_are_never_answers,
    escape_in_the_pane_is_a_failure_and_the_next_mention_works,
    interrupt_ends_the_turn_and_cancels_what_waits,
    private_talk_stays_private,
    a_new_conversation_stays_in_the_room,
);
each_way!(interrupt_works_past_a_popup_and_keeps_the_draft: module Module, codex Codex);

fn an_answer_left_in_the_pane_is_posted_once(Scene { agent, sandbox, prompt, .. }: &Scene) {
    let who = || Step::Room("who", json!({}));
    let id = agent.ask("only in the pane", [Step::say("pane answer")]);
    assert_eq!(agent.replies(&id), ["pane answer"]);
    assert!(sandbox.log("shop").iter().any(|event| event["message"]["replyTo"] == *id));
    assert_eq!(
        agent.replies(&agent.ask("early word", [Step::send("on it"), who(), Step::say("the result")])),
        ["on it", "the result"]
    );
    assert_eq!(
        agent.replies(&agent.ask("by the tool", [who(), Step::send("posted"), Step::say("I posted it.")])),
        ["posted"]
    );
    agent.wait_for(&agent.ask("nothing to say", [Step::say("[pass]")]), "passed");
    prompt.wait_to_show(&format!("@{} had nothing to add", agent.handle));
    assert_eq!(agent.said(), ["pane answer", "on it", "the result", "posted"]);
    assert!(agent.wait_for_state("idle")["agent"]["tokens"]["input"].as_u64() >= Some(700));
}

fn errors_are_never_answers(Scene { agent, sandbox, prompt, .. }: &Scene) {
    for (status, reason, words) in [
        (400, "api_error", "its model call failed"),
        (429, "usage_limit", "usage or rate limit"),
        (401, "not_logged_in", "not logged in"),
    ] {
        let id = agent.ask(&format!("fail with {status}"), [Step::Fail(status)]);
        agent.wait_for(&id, &format!("failed {reason}"));
        prompt.wait_to_show(words);
        agent.wait_for_state("failed");
        assert!(!agent.said().iter().any(|said| said.contains("made-up")));
        agent.assert_answers();
    }
    sandbox.model.on(agent.cli, "for a script", [Step::Fail(400)]);
    assert_eq!(
        sandbox
            .run(&["send", "--wait", &format!("@{} for a script", agent.handle)])
            .fails(3, "model call failed")
            .stdout,
        ""
    );
}

fn escape_in_the_pane_is_a_failure_and_the_next_mention_works(Scene { agent, prompt, sandbox, .. }: &Scene) {
    let id = agent.ask("never ends", [Step::Wait(Gate::default())]);
    sandbox.model.wait_to_see(agent.cli, "never ends");
    agent.pane.wait_to_show("esc to interrupt");
    agent.pane.press(&["Escape"]);
    agent.wait_for(&id, "failed interrupted");
    prompt.wait_to_show("it was interrupted");
    agent.assert_answers();
    agent.assert_answers();
}

fn interrupt_ends_the_turn_and_cancels_what_waits(Scene { agent, prompt, sandbox, .. }: &Scene) {
    let running = agent.ask("never ends", [Step::Wait(Gate::default())]);
    sandbox.model.wait_to_see(agent.cli, "never ends");
    let waiting = agent.ask("never mind", []);
    prompt.enter(&format!("/interrupt @{}", agent.handle));
    agent.wait_for(&running, "failed interrupted");
    agent.wait_for(&waiting, "cancelled");
    agent.assert_answers();
    assert_eq!(agent.saw("never mind"), 0);
}

fn private_talk_stays_private(Scene { agent, sandbox, .. }: &Scene) {
    let gate = Gate::default();
    sandbox.model.on(agent.cli, "between us", [Step::Wait(gate.clone()), Step::say("a private answer")]);
    agent.pane.enter("between us");
    agent.wait_for_state("working");
    let id = agent.ask("for the room", [Step::say("a public answer")]);
    agent.wait_for(&id, "held busy");
    gate.open();
    assert_eq!(agent.replies(&id), ["a public answer"]);
    assert_eq!(agent.said(), ["a public answer"]);

    // A hint that is typed into a mention's turn stays in the pane, and the turn's answer still counts.
    let gate = Gate::default();
    let id = agent.ask("shared turn", [Step::Wait(gate.clone()), Step::Room("who", json!({}))]);
    sandbox.model.wait_to_see(agent.cli, "shared turn");
    sandbox.model.on(agent.cli, "psst, secret", [Step::say("a better answer")]);
    agent.pane.enter("psst, secret");
    wait_until("the words to leave the input box", || agent.pane.format("#{cursor_x}") == "2");
    gate.open();
    assert_eq!(agent.replies(&id), ["a better answer"]);
    agent.assert_answers();
    assert!(!sandbox.log("shop").iter().any(|event| event.to_string().contains("psst")));
}

fn a_new_conversation_stays_in_the_room(Scene { agent, sandbox, way, .. }: &Scene) {
    agent.assert_answers();
    agent.wait_for_state("idle");
    agent.pane.enter("/compact");
    agent.assert_answers();
    agent.replies(&agent.ask("old conversation", []));
    agent.wait_for_state("idle");
    agent.pane.enter("/clear");
    let id = agent.ask("new conversation", [Step::send("still here")]);
    assert_eq!(agent.replies(&id), ["still here"]);
    let turn = sandbox.model.wait_to_see(agent.cli, "new conversation");
    assert!(!turn.body.to_string().contains("old conversation"));
    assert_has(&turn.text, "send_message");
    assert_eq!(agent.replies(&agent.ask("in the pane", [Step::say("read all the same")])), ["read all the same"]);
    assert!(*way == Way::Codex || agent.saw("new conversation") == 1);
}

fn interrupt_works_past_a_popup_and_keeps_the_draft(Scene { agent, sandbox, .. }: &Scene) {
    let id = agent.ask("never ends", [Step::Wait(Gate::default())]);
    sandbox.model.wait_to_see(agent.cli, "never ends");
    agent.pane.write("/mo");
    agent.pane.wait_to_show("/model");
    sandbox.run(&["interrupt", "@all"]).ok();
    agent.wait_for(&id, "failed interrupted");
    assert!(agent.pane.shows("/mo"));
}
