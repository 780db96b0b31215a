//! Corrections for the real CLIs' running turns.

use serde_json::{Value, json};

use super::places::Place;
use crate::harness::{Agent, Gate, Sandbox, Step, assert_has, wait_until};

each_place!(a_correction_joins_the_turn_and_one_answer_counts_for_both);
each_place!(a_correction_that_comes_after_the_last_step_continues_the_turn: module Module, headless_claude HeadlessClaude);
each_place!(a_correction_waits_for_a_permission_and_answers_no_dialog);
each_place!(a_correction_is_not_typed_into_a_draft: module Module, paste Paste, codex Codex);
each_place!(an_interrupt_can_keep_the_correction_or_end_it_too: module Module, codex Codex, headless_claude HeadlessClaude, headless_codex HeadlessCodex);
each_place!(a_tasks_run_is_steered);

fn who() -> Step {
    Step::Room("who", json!({}))
}

/// Starts a turn whose model waits at `gate`, and then takes that step.
fn start(agent: &Agent, words: &str, gate: &Gate, then: Step) -> String {
    let id = agent.ask(words, [Step::Wait(gate.clone()), then]);
    agent.sandbox.model.wait_to_see(agent.cli, words);
    agent.wait_for(&id, "delivered");
    id
}

fn steer(agent: &Agent, words: &str, steps: impl Into<Vec<Step>>) -> String {
    agent.sandbox.model.on(agent.cli, words, steps);
    let posted = agent.sandbox.run(&["send", "--steer", "--json", &format!("@{} {words}", agent.handle)]).json();
    posted["id"].as_str().unwrap().into()
}

/// Waits until the relay has said how the correction goes in, and gives that reason.
fn way_in(agent: &Agent, id: &str) -> Value {
    let is_telling = |receipt: &Value| receipt["state"] == "sending" && receipt["reason"].is_string();
    crate::harness::wait_for("the way in", || agent.receipts(id).into_iter().find(is_telling))["reason"].clone()
}

/// A turn that is to be interrupted stays at its gate. Otherwise it could end by itself before the interrupt arrives.
fn let_the_turn_go_on(place: Place, gate: &Gate) {
    if place != Place::Paste {
        gate.open();
    }
}

fn a_correction_joins_the_turn_and_one_answer_counts_for_both(place: Place) {
    let sandbox = place.sandbox();
    let agent = place.open(&sandbox);
    let gate = Gate::default();
    let request = start(&agent, "add prices", &gate, who());
    let queued = agent.ask("then the docs", [Step::say("Documented.")]);
    let correction = steer(&agent, "use cents", [Step::say("In cents.")]);
    assert_eq!(way_in(&agent, &correction), if place == Place::Paste { "not_steerable" } else { "busy" });
    let_the_turn_go_on(place, &gate);
    assert_eq!(agent.replies(&request), ["In cents."]);
    assert_eq!(agent.replies(&correction), ["In cents."]);
    assert_eq!(agent.replies(&queued), ["Documented."]);
    assert_eq!(agent.saw("use cents"), 1);
    assert_has(&sandbox.model.wait_to_see(agent.cli, "use cents").body.to_string(), "add prices");
}

fn a_correction_that_comes_after_the_last_step_continues_the_turn(place: Place) {
    let sandbox = place.sandbox();
    let agent = place.open(&sandbox);
    let gate = Gate::default();
    let request = start(&agent, "add prices", &gate, Step::say("In dollars."));
    let correction = steer(&agent, "use cents", [Step::say("In cents.")]);
    way_in(&agent, &correction);
    gate.open();
    assert_eq!(agent.replies(&request), ["In dollars.", "In cents."]);
    assert_eq!(agent.replies(&correction), ["In cents."]);
}

fn a_correction_waits_for_a_permission_and_answers_no_dialog(place: Place) {
    let sandbox = place.sandbox();
    let agent = place.open_with_keys(&sandbox, "permissions = 'ask'");
    let request = agent.ask("add prices", [Step::shell("touch dollars")]);
    agent.wait_for_state("needs_you");
    let correction = steer(&agent, "use cents", [Step::say("In cents.")]);
    if place == Place::Paste {
        agent.wait_for(&correction, "held dialog");
        agent.pane.press(&["Escape"]);
    } else {
        agent.wait_for(&correction, "held asking");
        sandbox.run(&["deny"]).ok();
    }
    agent.wait_for(&request, "failed denied");
    assert_eq!(agent.replies(&correction), ["In cents."]);
    assert!(!sandbox.project.join("dollars").exists());
}

fn a_correction_is_not_typed_into_a_draft(place: Place) {
    let sandbox = place.sandbox();
    let agent = place.open(&sandbox);
    let gate = Gate::default();
    // Claude Code puts an interrupted input back in its box, unless the turn has done something. Just after the
    // human's keys, the relay takes that for a draft too.
    let request = agent.ask("add prices", [who(), Step::Wait(gate.clone()), who()]);
    wait_until("the turn's second request", || sandbox.model.saw(agent.cli, "").len() >= 2);
    agent.wait_for(&request, "delivered");
    agent.pane.paste("half-typed");
    wait_until("the draft", || agent.pane.screen().contains("half-typed"));
    let correction = steer(&agent, "use cents", [Step::say("In cents.")]);
    if place != Place::Module {
        agent.wait_for(&correction, "held draft");
        agent.pane.press(&["C-u"]);
    }
    way_in(&agent, &correction);
    let_the_turn_go_on(place, &gate);
    assert_eq!(agent.replies(&request), ["In cents."]);
    assert_eq!(agent.saw("half-typed"), 0);
    assert_eq!(agent.pane.screen().contains("half-typed"), place == Place::Module);
}

fn an_interrupt_can_keep_the_correction_or_end_it_too(place: Place) {
    let sandbox = place.sandbox();
    let agent = place.open_with_keys(&sandbox, "permissions = 'all'");
    // No CLI takes a correction in the middle of a command.
    let start_command = |name: &str| {
        let command = format!("touch {name}; sleep 900");
        let step = match agent.cli {
            "codex" => Step::Tool("exec_command", json!({"cmd": command, "yield_time_ms": 30_000})),
            _ => Step::shell(&command),
        };
        let id = agent.ask(name, [step]);
        wait_until("the command", || sandbox.project.join(name).exists());
        id
    };
    let request = start_command("first-job");
    let correction = steer(&agent, "use cents", [Step::say("In cents.")]);
    way_in(&agent, &correction);
    sandbox.run(&["interrupt", "--keep"]).ok();
    agent.wait_for(&request, "failed interrupted");
    assert_eq!(agent.replies(&correction), ["In cents."]);

    let request = start_command("second-job");
    let correction = steer(&agent, "use euros", [Step::Wait(Gate::default())]);
    way_in(&agent, &correction);
    sandbox.run(&["interrupt"]).ok();
    agent.wait_for(&request, "failed interrupted");
    wait_until("the correction to end", || {
        let last = agent.receipts(&correction).pop().unwrap();
        last["state"] == "cancelled" || last["reason"] == "interrupted"
    });
    agent.assert_answers();
}

fn a_tasks_run_is_steered(place: Place) {
    let sandbox = place.sandbox();
    let agent = place.open(&sandbox);
    let gate = Gate::default();
    // A brief is never pasted into Claude Code, so the model is not given its words.
    let cue = if place == Place::Paste { "Your work:" } else { "add prices" };
    sandbox.model.on(agent.cli, cue, [Step::Wait(gate.clone()), who()]);
    sandbox.task("new add prices").ok();
    sandbox.model.wait_to_see(agent.cli, cue);
    sandbox.model.on(agent.cli, "use cents", [Step::say("In cents.")]);
    let steered = sandbox.task("steer 1 use cents --json").json();
    let correction = steered["correction"]["id"].as_str().unwrap();
    way_in(&agent, correction);
    let_the_turn_go_on(place, &gate);
    assert_eq!(sandbox.task("wait 1").ok(), "In cents.\n");
    agent.wait_for(correction, "answered");
    assert_eq!(sandbox.task("show 1 --json").json()["runs"].as_array().unwrap().len(), 1);
}

#[test]
#[ignore = "needs the real CLIs: run scripts/test"]
fn codex_with_a_keymap_of_the_users_keeps_it_and_is_interrupted() {
    let sandbox = Place::Codex.sandbox();
    sandbox.sh(r#"printf '\n[tui.keymap.global]\nopen_transcript = "f12"\n' >> ~/.codex/config.toml"#);
    let agent = Place::Codex.open(&sandbox);
    assert_is_interrupted_and_goes_on(&agent);
}

#[test]
#[ignore = "needs the real CLIs: run scripts/test"]
fn gemini_is_interrupted_and_goes_on() {
    let sandbox = Sandbox::new().with_real_clis().with_gemini();
    sandbox.up("[agents.a]\ncli = 'gemini'");
    assert_is_interrupted_and_goes_on(&sandbox.agent("a", "gemini"));
}

fn assert_is_interrupted_and_goes_on(agent: &Agent) {
    let request = start(agent, "add prices", &Gate::default(), who());
    let correction = steer(agent, "use cents", [Step::say("In cents.")]);
    assert_eq!(way_in(agent, &correction), "not_steerable");
    assert_eq!(agent.replies(&request), ["In cents."]);
    assert_eq!(agent.replies(&correction), ["In cents."]);
}
