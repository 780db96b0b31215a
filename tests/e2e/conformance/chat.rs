//! Turns in the chat: what goes in, what comes back, and how they end.

use std::fs;

use rustix::process::Signal;
use serde_json::Value;

use super::{Driver, requests, who};
use crate::harness::{Agent, Gate, PNG, Step, assert_has, kill, wait_for, wait_until};

const FIRST_WORDS: &str = "the word is quince\n\t$(echo 界) \"quoted\" /help";

pub fn answers_and_keeps_its_conversation(driver: Driver) {
    let sandbox = driver.sandbox();
    let agent = driver.open(&sandbox, "role = 'You test things.'");
    uses_the_rooms_tools(&agent);
    // This comes before any typing, because Claude Code's pane takes no image just after a key of the human's.
    sees_an_image(&agent);
    if !driver.is_headless {
        keeps_the_humans_own_turn_to_itself(&agent);
    }

    sandbox.run(&["restart", "a"]).ok();
    assert_has(&conversation(&agent, "after a restart"), "the word is quince");

    sandbox.model.on(agent.cli, "ummar", [Step::say("<summary>We spoke of fruit.</summary>")]);
    let compact = give_command(&agent, "/compact @a");
    agent.wait_for(&compact, if driver.can_compact() { "passed compacted" } else { "failed command_failed" });
    agent.wait_for(&give_command(&agent, "/clear @a"), "passed cleared");
    assert!(!conversation(&agent, "after clearing").contains("after a restart"));

    assert_eq!(requests(&sandbox), 0, "the room's tools need no approval");
}

fn uses_the_rooms_tools(agent: &Agent) {
    assert_eq!(agent.replies(&agent.ask(FIRST_WORDS, [who(), Step::send("Noted.")])), ["Noted."]);
    assert_eq!(agent.saw(FIRST_WORDS), 1, "the message arrives once, as it was written");
    assert_eq!(agent.saw("\n  role: You test things."), 1, "the model gets the answer of `who`");
    // The scripted model counts 10 tokens out for each response. A CLI may add a request of its own, for a title.
    let tokens = agent.wait_for_state("idle")["agent"]["tokens"].clone();
    assert!([30, 40].contains(&tokens["output"].as_u64().unwrap()), "{tokens}");
}

fn keeps_the_humans_own_turn_to_itself(agent: &Agent) {
    agent.sandbox.model.on(agent.cli, "between us", [Step::say("Only for you.")]);
    agent.pane.enter("between us");
    agent.pane.wait_to_show("Only for you.");
    assert_has(&conversation(agent, "and for the room"), "between us");
    assert!(!agent.said().concat().contains("Only for you."));
}

fn sees_an_image(agent: &Agent) {
    fs::write(agent.sandbox.project.join("shot.png"), PNG).unwrap();
    agent.sandbox.model.on(agent.cli, "what is this", [Step::say("A red dot.")]);
    assert_eq!(agent.sandbox.run(&["send", "--wait", "--file=shot.png", "@a what is this"]).ok(), "A red dot.\n");
    // In base64 every PNG starts like this. In a pane, Qwen Code makes a JPEG of it.
    let start = if agent.cli == "qwen" { "data:image/" } else { "iVBORw0KGgo" };
    assert_has(&agent.sandbox.model.wait_to_see(agent.cli, "what is this").body.to_string(), start);
}

/// All that the model is given with a new mention.
fn conversation(agent: &Agent, words: &str) -> String {
    assert_eq!(agent.replies(&agent.ask(words, [Step::say("In my own words.")])), ["In my own words."]);
    agent.sandbox.model.wait_to_see(agent.cli, words).body.to_string()
}

/// Types a command at a prompt, and gives the id of its message.
fn give_command(agent: &Agent, line: &str) -> String {
    let prompt = agent.sandbox.terminal([200, 50], "agent-room host");
    prompt.wait_to_show("you>");
    prompt.press(&[line, "Enter"]);
    wait_for("the command in the log", || {
        let event = agent.sandbox.log("shop").into_iter().find(|event| event["message"]["content"] == line)?;
        event["message"]["id"].as_str().map(String::from)
    })
}

pub fn fails_stops_and_is_steered(driver: Driver) {
    let sandbox = driver.sandbox();
    let endpoint = format!("base_url = '{}'\nmodel = 'model'", sandbox.model.chat_url());
    let agent = driver.open(&sandbox, if driver.cli == "model" { &endpoint } else { "" });
    takes_a_correction(&agent, driver);
    is_interrupted(&agent);
    reports_errors(&agent);
    if !driver.is_headless {
        leaves_a_draft_alone(&agent);
    }
    reports_a_crash(&agent);
}

/// Starts a turn whose model waits at `gate`, and then calls a tool.
fn start_turn(agent: &Agent, words: &str, gate: &Gate) -> String {
    let id = agent.ask(words, [Step::Wait(gate.clone()), who()]);
    agent.sandbox.model.wait_to_see(agent.cli, words);
    agent.wait_for(&id, "delivered");
    id
}

fn takes_a_correction(agent: &Agent, driver: Driver) {
    let gate = Gate::default();
    let request = start_turn(agent, "add prices", &gate);
    let queued = agent.ask("then the docs", [Step::say("Documented.")]);
    agent.sandbox.model.on(agent.cli, "use cents", [Step::say("In cents.")]);
    let posted = agent.sandbox.run(&["send", "--steer", "--json", "@a use cents"]).json();
    let correction = posted["id"].as_str().unwrap();

    let says_how = |receipt: &Value| receipt["state"] == "sending" && receipt["reason"].is_string();
    let sending = wait_for("the correction to go in", || agent.receipts(correction).into_iter().find(says_how));
    assert_eq!(sending["reason"], if driver.can_steer() { "busy" } else { "not_steerable" });
    if agent.cli == "qwen" && !driver.is_headless {
        // Qwen Code reads its input file twice a second.
        agent.pane.wait_to_show("edit queued messages");
    }
    // A turn that is to be interrupted stays at its gate. Otherwise it could end before the interrupt arrives.
    if driver.can_steer() {
        gate.open();
    }
    assert_eq!(agent.replies(&request), ["In cents."]);
    assert_eq!(agent.replies(correction), ["In cents."]);
    assert_eq!(agent.replies(&queued), ["Documented."]);
    // A bare model is told the recent chat again with the queued message.
    assert_eq!(agent.saw("use cents"), if agent.cli == "model" { 2 } else { 1 });
}

fn is_interrupted(agent: &Agent) {
    let id = start_turn(agent, "think hard", &Gate::default());
    agent.sandbox.run(&["interrupt"]).ok();
    agent.wait_for(&id, "failed interrupted");
    agent.assert_answers();
}

fn reports_errors(agent: &Agent) {
    let receipt = agent.wait_for(&agent.ask("break", [Step::Fail(400)]), "failed api_error");
    assert_has(receipt["detail"].as_str().unwrap(), "made-up error 400");
    agent.wait_for(&agent.ask("who are you", [Step::Fail(401)]), "failed not_logged_in");
    agent.assert_answers();
    assert!(!agent.said().concat().contains("made-up error"), "an error was posted as an answer");
}

fn leaves_a_draft_alone(agent: &Agent) {
    agent.pane.paste("half a thought");
    agent.pane.wait_to_show("half a thought");
    let id = agent.ask("past the draft", [Step::say("Past it.")]);
    // Codex alone takes a prompt by its input box.
    if agent.cli == "codex" {
        agent.wait_for(&id, "held draft");
        agent.pane.press(&["C-c"]);
        assert_eq!(agent.replies(&id), ["Past it."]);
    } else {
        assert_eq!(agent.replies(&id), ["Past it."]);
        wait_until("the draft to be there still", || agent.pane.screen().contains("half a thought"));
    }
    assert_eq!(agent.saw("half a thought"), 0);
}

fn reports_a_crash(agent: &Agent) {
    let id = start_turn(agent, "think once more", &Gate::default());
    let program_folder = "/node_modules/";
    for (pid, line) in agent.sandbox.processes() {
        let program = line.split(' ').next().unwrap_or_default();
        if line.contains(program_folder)
            || line.contains(" model-turn")
            || program.ends_with(agent.cli)
            || program.ends_with("node")
        {
            kill(pid, Signal::KILL);
        }
    }
    let is_final = |receipt: &Value| receipt["state"] != "delivered";
    let receipt = wait_for("the turn to end", || agent.receipts(&id).pop().filter(is_final));
    assert!(receipt["reason"] == "exited" || receipt["reason"] == "crashed", "{receipt}");
}
