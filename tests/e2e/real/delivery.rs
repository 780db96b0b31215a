//! A mention goes in whole, once, and only where it belongs.

use rustix::process::Signal;
use serde_json::json;

use super::{Scene, Way};
use crate::harness::{Gate, Step, assert_has, freeze, kill, wait_until};

each_way!(
    a_draft_is_neither_sent_nor_lost,
    a_menu_is_left_alone,
    long_text_arrives_exactly,
    a_question_in_a_long_log_arrives,
    awkward_text_stays_text,
    copy_mode_keeps_its_place,
    a_narrow_pane_and_a_quoted_dialog_hold_nothing,
    mentions_during_a_turn_follow_it_in_order,
    the_pane_survives_the_humans_keys_and_resizes,
    no_shell_gets_the_mail_of_an_agent_that_has_exited,
);
each_way!(a_question_is_not_answered: module Module, paste Paste);
each_way!(a_prompt_that_is_not_confirmed_fails_in_the_open: paste Paste, codex Codex);

fn a_draft_is_neither_sent_nor_lost(Scene { way, agent, prompt, .. }: &Scene) {
    agent.pane.write("do not delete the");
    agent.pane.wait_to_show("do not delete the");
    let id = agent.ask("while you type", [Step::send("got it")]);
    if *way != Way::Module {
        agent.wait_for(&id, "held draft");
        prompt.wait_to_show("you have a draft in its pane");
        if *way == Way::Paste {
            prompt.wait_to_show("has not loaded the room's plugin module");
        }
        agent.sandbox.run(&["force", agent.handle]).fails(1, "draft");
        assert!(agent.pane.shows("do not delete the"));
        agent.pane.press(&["C-u"]);
    }
    assert_eq!(agent.replies(&id), ["got it"]);
    assert_eq!(agent.saw("do not delete"), 0);
    assert!(*way != Way::Module || agent.pane.shows("do not delete the"));
}

fn a_menu_is_left_alone(Scene { agent, prompt, sandbox, .. }: &Scene) {
    let settings = || {
        [".claude/settings.json", ".codex/config.toml"]
            .map(|name| std::fs::read_to_string(sandbox.home.join(name)).unwrap_or_default().contains("model ="))
    };
    agent.pane.enter("/model");
    agent.wait_for_state("needs_you");
    let id = agent.ask("behind the menu", [Step::send("after the menu")]);
    agent.wait_for(&id, "held dialog");
    prompt.wait_to_show(&format!("@{} needs you in its pane", agent.handle));
    sandbox.run(&["allow"]).fails(1, "only in its pane");
    assert_eq!(agent.saw("behind the menu"), 0);
    agent.pane.press(&["Escape"]);
    assert_eq!(agent.replies(&id), ["after the menu"]);
    assert_eq!(settings(), [false; 2]);
}

fn a_question_is_not_answered(Scene { agent, prompt, .. }: &Scene) {
    let options = json!([{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}]);
    let question = json!({"questions": [{"question": "Which colour?", "header": "Colour", "multiSelect": false, "options": options}]});
    let first = agent.ask("pick one", [Step::Tool("AskUserQuestion", question), Step::say("picked")]);
    prompt.wait_to_show("@cc needs you in its pane: Which colour?");
    let second = agent.ask("not an answer", [Step::say("second")]);
    agent.wait_for(&second, "held dialog");
    agent.pane.press(&["Enter"]);
    assert_eq!((agent.replies(&first), agent.replies(&second)), (vec!["picked".into()], vec!["second".into()]));
    assert!(!agent.sandbox.model.wait_to_see("claude", "Red").text.contains("not an answer"));
}

/// Sends `text`, and gives all that the model got: the prompt and, after a pointer, what that leads to.
fn received(Scene { agent, sandbox, .. }: &Scene, text: &str) -> String {
    let (gate, before) = (Gate::default(), agent.saw(""));
    sandbox.model.on(agent.cli, "For you to answer", [Step::Wait(gate.clone()), Step::Room("who", json!({}))]);
    let id = sandbox.send(text);
    wait_until("the prompt", || agent.saw("") > before);
    if sandbox.model.saw(agent.cli, "")[before].text.contains(&id) {
        sandbox.model.on(agent.cli, "mode=", [Step::Room("catch_up", json!({"message": id}))]);
    }
    gate.open();
    agent.replies(&id);
    sandbox.model.saw(agent.cli, "")[before..].iter().map(|turn| turn.text.clone()).collect()
}

fn long_text_arrives_exactly(scene: &Scene) {
    let lines = |unit: &str, bytes: usize| {
        (0..40).map(|n| format!("{n}:{}", unit.repeat(bytes / 40 / unit.len()))).collect::<Vec<_>>().join("\n")
    };
    let code = format!("func main() {{\n\tif ok {{\n\t\t{}\n\t}}\n}}", lines("tab\t", 17_000).replace("\t\n", "x\n"));
    for body in [
        lines("abc ", 1000).replace(" \n", ".\n") + ".",
        lines("重试", 17_000),
        lines("0123456789", 60_000),
        lines("检查", 60_000),
        code,
    ] {
        let text = format!("@{} {body}", scene.agent.handle);
        assert!(received(scene, &text).contains(&text), "{} bytes that start {text:.40}", text.len());
    }
}

fn a_question_in_a_long_log_arrives(Scene { agent, sandbox, .. }: &Scene) {
    for (lines, question) in [(2_300, "why is it slow?"), (4_000, "what failed?"), (9_000, "is it the disk?")] {
        let log = "{\"a\":\"b\",\"c\":\"d\",\"e\":1}\n".repeat(lines / 2);
        sandbox.model.on(agent.cli, question, [Step::say("seen")]);
        // The whole text is too long for one argument.
        let rest = format!("{log}end");
        let sent = sandbox.run(&["send", "--json", &log, &format!(" ~~~~~~~~\n@{} {question}\n", agent.handle), &rest]);
        assert_eq!(agent.replies(sent.json()["id"].as_str().unwrap()), ["seen"]);
    }
}

fn awkward_text_stays_text(scene: &Scene) {
    let Scene { agent, sandbox, .. } = scene;
    std::fs::write(sandbox.project.join("notes.txt"), "the file's own words").unwrap();
    let image = sandbox.project.join("shot.png");
    std::fs::write(&image, b"\x89PNG\r\n\x1a\n").unwrap();
    sandbox.run(&["mode", agent.handle, "people"]).ok();
    let image = image.display().to_string();
    for text in [
        "!touch marker",
        "/clear is broken",
        "try @notes.txt",
        "echo $HOME",
        "use $imagegen",
        "ends in \\",
        "smile :smi",
        &image,
        "zero\u{200b}width",
    ] {
        let got = received(scene, text);
        assert_has(&got, text);
        assert!(!got.contains("the file's own words") && !got.contains("[Image"), "{text}: {got}");
    }
    let got = received(scene, "\x1b[31merror\x1b[0m: before\x1b[201~\rafter\x07\x1b]0;hijacked\x07");
    assert_has(&got, "error: before\nafter");
    assert!(!got.contains('\x1b') && !sandbox.project.join("marker").exists());
    scene.prompt.wait_to_show("error: before after");
    assert_eq!(scene.prompt.format("#{pane_title}"), "pat in shop");
}

fn copy_mode_keeps_its_place(Scene { agent, sandbox, .. }: &Scene) {
    sandbox.tmux(&["copy-mode", "-t", &agent.pane.id]);
    agent.pane.press(&["-X", "-N", "3", "cursor-up"]);
    let place = || agent.pane.format("#{pane_in_mode} #{scroll_position} #{copy_cursor_y}");
    let before = place();
    agent.assert_answers();
    assert!(before.starts_with('1'));
    assert_eq!(place(), before);
}

fn a_narrow_pane_and_a_quoted_dialog_hold_nothing(Scene { agent, sandbox, trio, .. }: &Scene) {
    sandbox.tmux(&["resize-window", "-t", &format!("={}:", trio.session), "-x", "81", "-y", "12"]);
    sandbox.tmux(&["resize-pane", "-t", &agent.pane.id, "-x", "40"]);
    let quote = "Do you want to proceed?\n\n❯ 1. Yes, proceed (y)\n› 2. No\n\nEsc to cancel · esc to interrupt";
    assert_eq!(agent.replies(&agent.ask("quote it", [Step::say(quote)])), [quote]);
    agent.assert_answers();
    assert!(!sandbox.log("shop").iter().any(|event| event["type"] == "request"));
}

fn mentions_during_a_turn_follow_it_in_order(Scene { agent, prompt, sandbox, .. }: &Scene) {
    let gate = Gate::default();
    let long = agent.ask("long job", [Step::Wait(gate.clone()), Step::say("long answer")]);
    agent.wait_for(&long, "delivered");
    let later = ["first-extra", "second-extra", "third-extra"].map(|words| agent.ask(words, [Step::say("all three")]));
    prompt.wait_to_show(&format!("waiting for @{}: it is busy", agent.handle));
    assert_eq!(sandbox.member(agent.handle)["waiting"], 3);
    wait_until("the border", || {
        agent.pane.format("#{@agent_room_label}").contains("working")
            && agent.pane.format("#{@agent_room_label}").contains("3 waiting")
    });
    gate.open();
    assert_eq!(agent.replies(&long), ["long answer"]);
    later.iter().for_each(|id| assert_eq!(agent.replies(id), ["all three"]));
    let prompts = sandbox.model.saw(agent.cli, "-extra");
    let places = ["first-extra", "second-extra", "third-extra"].map(|words| prompts[0].text.find(words).unwrap());
    assert!(prompts.len() == 1 && places.is_sorted() && agent.saw("long job") == 1);
    assert_eq!(prompt.text().matches("waiting for").count(), 1);
}

fn the_pane_survives_the_humans_keys_and_resizes(Scene { agent, sandbox, .. }: &Scene) {
    sandbox.tmux(&["resize-pane", "-Z", "-t", &agent.pane.id]);
    wait_until("a redraw at the full width", || agent.pane.screen().contains(&"─".repeat(150)));
    agent.assert_answers();
    sandbox.tmux(&["resize-pane", "-Z", "-t", &agent.pane.id]);
    // Focus and mouse reports, then a draft of two lines by Shift+Enter, which Ctrl-C clears.
    agent.pane.write("\x1b[I\x1b[<64;5;5M\x1b[O");
    agent.pane.paste("upper-line");
    agent.pane.wait_to_show("upper-line");
    agent.pane.write("\x1b[13;2u");
    agent.pane.paste("lower-line");
    agent.pane.wait_to_show("upper-line lower-line");
    assert!(!agent.pane.screen().lines().any(|line| line.contains("upper-line") && line.contains("lower-line")));
    agent.pane.press(&["C-c"]);
    wait_until("the draft to go", || !agent.pane.screen().contains("lower-line"));
    agent.pane.press(&["C-z"]);
    agent.assert_answers();
    assert_eq!(agent.saw("upper-line"), 0);
}

fn no_shell_gets_the_mail_of_an_agent_that_has_exited(Scene { agent, prompt, sandbox, .. }: &Scene) {
    agent.pane.enter("/quit");
    prompt.wait_to_show(&format!("@{} left", agent.handle));
    agent.pane.wait_to_show("Enter restarts it");
    let id = agent.ask("hello\ntouch marker", [Step::say("back again")]);
    agent.wait_for(&id, "held exited");
    prompt.wait_to_show(&format!("it has exited. /restart @{}", agent.handle));
    agent.pane.press(&["Enter"]);
    assert_eq!(agent.replies(&id), ["back again"]);
    assert!(!sandbox.project.join("marker").exists());
}

fn a_prompt_that_is_not_confirmed_fails_in_the_open(Scene { agent, prompt, sandbox, way, .. }: &Scene) {
    let frozen = sandbox.pid(if *way == Way::Codex { &["/vendor/", "--no-daemon"] } else { &["--plugin-dir"] });
    freeze(frozen);
    let id = agent.ask("into the void", [Step::say("late answer")]);
    agent.wait_for(&id, "failed unconfirmed");
    prompt.wait_to_show("it did not confirm that it got the message");
    kill(frozen, Signal::CONT);
    prompt.wait_to_show("late answer");
    agent.assert_answers();
    assert_eq!(agent.saw("into the void"), 1);
}

#[test]
#[ignore = "needs the real CLIs: run scripts/test"]
fn a_trust_question_holds_the_mention_until_the_human_answers() {
    for way in [Way::Module, Way::Paste, Way::Codex] {
        let sandbox = way.sandbox();
        sandbox.trust_project(false);
        let Scene { agent, prompt, .. } = way.launch(&sandbox);
        let id = agent.ask("at second zero", [Step::send("trusted")]);
        agent.wait_for(&id, "held dialog");
        prompt.wait_to_show("needs you in its pane");
        sandbox.run(&["interrupt", "@nobody"]).fails(1, "no agent here");
        assert_eq!(agent.receipts(&id).iter().filter(|receipt| receipt["state"] == "sending").count(), 0);
        if way != Way::Codex {
            agent.pane.press(&["Down"]);
            agent.pane.wait_to_show("❯ Yes");
        }
        agent.pane.press(&["Enter"]);
        assert_eq!(agent.replies(&id), ["trusted"]);
        assert_eq!(agent.saw("at second zero"), 1);
    }
}
