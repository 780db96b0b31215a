//! Text arrives as it was written, and no mention is dropped in silence.

use std::fs;

use serde_json::json;

use crate::harness::{Sandbox, assert_has};

/// Each quote and line break of these lines takes two bytes in JSON.
fn json_lines(bytes: usize) -> String {
    let line = "{\"a\":\"b\",\"c\":\"d\"}\n";
    line.repeat(bytes / line.len())
}

#[test]
fn a_command_agent_gets_a_question_below_a_long_log() {
    let sandbox = Sandbox::new();
    sandbox.up(&sandbox.scripted("bot", &["echo seen"]));
    for (index, (bytes, is_attached)) in [(57_000, false), (110_000, true)].into_iter().enumerate() {
        let text = format!("{}  ~~~~~~~~\n@bot why?", json_lines(bytes));
        let sent = sandbox.run(&["send", "--wait", "--json", &text]).json();
        assert_eq!(sent["message"]["attachment"].is_object(), is_attached);
        assert!(sandbox.prompt_of("bot", index + 1).contains(&text), "{bytes} bytes did not arrive whole");
    }
    sandbox.run(&["task", "new", "--wait", &json_lines(57_000)]).ok();
}

#[test]
fn a_short_mention_is_answered_beside_one_that_is_too_long() {
    let sandbox = Sandbox::new();
    sandbox.up(&sandbox.scripted("bot", &["gate go; echo first", "echo seen"]));
    let bot = sandbox.agent("bot", "");
    sandbox.send("@bot wait");
    sandbox.prompt_of("bot", 1);
    let send_long = |bytes: usize| {
        let sent = sandbox.pipe(&["send", "--json", "--stdin", "@bot read"], &vec![b'x'; bytes]).json();
        sent["id"].as_str().unwrap().to_owned()
    };
    let [before, too_long, long, after] =
        [sandbox.send("@bot a"), send_long(200_000), send_long(70_000), sandbox.send("@bot b")];
    sandbox.write("go", "");
    for id in [before, long, after] {
        assert_eq!(bot.replies(&id), ["seen"]);
    }
    bot.wait_for(&too_long, "failed too_long");
}

#[test]
fn the_prompt_says_when_nobody_is_prompted_and_shows_text_as_written() {
    let sandbox = Sandbox::new();
    let answer = "rm src/*/tests/*.rs 2*3*4\n[ERROR]: timeout\n**注意：**这里";
    fs::write(sandbox.project.join("answer"), answer).unwrap();
    let prompt = sandbox.up(&sandbox.scripted("bot", &["cat answer"])).prompt();
    prompt.wait_to_show("you>");
    prompt.enter("fix the build");
    prompt.wait_to_show("no agent was asked; to ask one, mention it, as in @bot");
    prompt.enter("`@bot` fix it");
    prompt.wait_to_show("@bot was not asked: the name is only inside code");
    prompt.enter("@bot fix it");
    prompt.wait_to_show("rm src/*/tests/*.rs 2*3*4 [ERROR]: timeout 注意：这里");
}

#[test]
fn a_task_never_goes_to_another_agent_in_silence() {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[&sandbox.scripted("writer", &["echo done"]), &sandbox.scripted("tester", &["echo done"])]);
    sandbox.task("new @testr look").fails(1, "did you mean @tester?");
    assert_eq!(sandbox.task("list --json").json(), json!([]));
    for (request, name) in [("@bob look", "@bob"), ("please, @tester, look", "@tester")] {
        assert_has(&sandbox.task(&format!("new {request}")).stderr, &format!("went to @writer, not to {name};"));
    }
    let opened = sandbox.task("new --json @tester，look");
    assert!(!opened.stderr.contains("warning"), "{opened:?}");
    assert_eq!(opened.json()["agent"], "tester");
}

#[test]
fn search_reads_past_markdown_and_tells_of_damage() {
    let sandbox = Sandbox::new();
    let (_host, api) = sandbox.host(&[]);
    api.say("we use **Postgres** here");
    let transcript = fs::read_to_string(sandbox.data().join("shop.jsonl")).unwrap();
    sandbox.write("data/shop.jsonl", &format!("{{\"v\":1,\"seq\n{transcript}"));
    let data = sandbox.home.join("data");
    let search = |args: &[&str]| sandbox.run(&[&["search", "--data-dir", data.to_str().unwrap()], args].concat());

    let found = search(&["use postgres"]);
    assert_has(&found.stderr, "shop.jsonl:1: skipped a line");
    assert_has(&found.ok(), "we use **Postgres** here");
    let as_phrase = search(&["postgres", "we"]);
    assert_has(&as_phrase.stderr, "--any-order");
    assert_eq!(as_phrase.ok(), "(no matches)\n");
    assert_has(&search(&["--any-order", "postgres", "we"]).ok(), "we use **Postgres** here");
}
