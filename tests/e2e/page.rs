//! The web page, in headless Chromium. Each test sets a room up, and plays a scenario from `tests/node/page`.

use serde_json::json;

use crate::harness::{Sandbox, Step, acp_agent, assert_has, wait_for};

macro_rules! scenarios {
    ($($name:ident: $setup:expr),* $(,)?) => {$(
        #[test]
        #[ignore = "needs Chromium: run scripts/test"]
        fn $name() {
            $setup.play(stringify!($name));
        }
    )*};
}

scenarios! {
    writing_by_keyboard_alone: demo(),
    ten_thousand_messages: with_history(10_000),
    archives: archived(),
    a_humans_paste_is_shown_and_copied_exactly: Sandbox::new(),
    an_agents_links_marks_and_diffs_are_as_meant: agent_that_says_a_file(),
    a_link_works_once_until_it_is_revoked: Sandbox::new(),
    a_phone_reads_and_posts_but_cannot_type: demo(),
    text_stays_text_and_other_sites_change_nothing: agent_that_says_a_file(),
    approving_and_typing_with_claude_code: real_trio(),
    allowing_always_and_revoking: asking_for_the_same(),
    reading_and_answering_several_requests: asking_for_much(),
    a_flow_from_the_board_to_its_undo: writer_and_reviewer(),
    approving_an_unclear_verdict: writer_and_reviewer(),
    findings_notes_and_whose_result_it_is: reviewer_with_findings(),
    the_buttons_of_a_task: slow_agent_and_failing_agent(),
    starting_a_task_again_opens_it_once: one_agent(),
    delivering_and_cancelling_held_mentions: agents_that_call_each_other(),
}

fn demo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.trio(&["--demo", "--port", "0"]);
    sandbox
}

fn with_history(count: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let line = |n: usize| {
        let at = format!("2026-01-01T{:02}:{:02}:{:02}.000Z", n / 3600, n / 60 % 60, n % 60);
        let message = json!({"id": format!("m{n}"), "room": "shop", "senderId": "p_sam", "senderName": "sam",
            "senderType": "human", "content": format!("number {n}"), "createdAt": at});
        format!(
            "{}\n",
            json!({"id": format!("e{n}"), "room": "shop", "type": "message", "message": message, "createdAt": at})
        )
    };
    sandbox.write(".agent-room/shop.jsonl", &(1..=count).map(line).collect::<String>());
    sandbox
}

fn archived() -> Sandbox {
    let sandbox = with_history(150);
    sandbox.run(&["archive"]).ok();
    sandbox
}

fn real_trio() -> Sandbox {
    let sandbox = Sandbox::new().with_real_clis();
    sandbox.model.on("claude", "make it", [Step::shell("touch made"), Step::say("Made.")]);
    sandbox.model.on("codex", "are you there?", [Step::say("Right here.")]);
    sandbox.model.on("claude", "paint it", [Step::Room("ask_human", json!({"question": "Which colour?"}))]);
    sandbox.model.on("claude", "The answer: --green, it's calm", [Step::say("Green it is.")]);
    sandbox.trio(&["--cc-arg=--permission-mode=manual"]).agent("codex").wait_for_state("idle");
    sandbox
}

fn asking_for_the_same() -> Sandbox {
    let sandbox = Sandbox::new().with_real_clis();
    let command = Step::shell("echo x >> made");
    sandbox.model.on("claude", "make two", [command.clone(), command.clone(), Step::say("Made two.")]);
    sandbox.model.on("claude", "one more", [command, Step::say("Made three.")]);
    sandbox.up("[agents.cc]\ncli = 'claude'\nheadless = true\npermissions = 'ask'");
    sandbox
}

fn asking_for_much() -> Sandbox {
    let sandbox = Sandbox::new().with_real_clis();
    let path = sandbox.project.join("schema.sql");
    std::fs::write(&path, "-- keep this\nSELECT 1; \n").unwrap();
    let write = json!({"file_path": path, "content": "SELECT 2;\n".repeat(3500) + "<b>the last line</b>\n"});
    let command = format!("touch made; echo {}; touch tail", "x".repeat(5400));
    let read = Step::Tool("Read", json!({"file_path": path}));
    sandbox.model.on(
        "claude",
        "rewrite it",
        [read, Step::Tool("Write", write), Step::Shell(command), Step::say("Made.")],
    );
    let reads = ["one", "two", "three"].map(|name| {
        sandbox.write(name, &format!("text of {name}"));
        Step::Tool("Read", json!({"file_path": sandbox.home.join(name)}))
    });
    sandbox.model.on("claude", "read them", [Step::Together(reads.into()), Step::say("Read.")]);
    sandbox.trio(&["--cc-arg=--permission-mode=manual"]).agent("claude").wait_for_state("idle");
    sandbox
}

fn writer_and_reviewer() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit();
    let verdicts = ["echo not logged in >&2; exit 1", "echo hmm", "echo hmm", "echo APPROVE"];
    sandbox
        .own_team(&[&sandbox.scripted("a", &["echo try $n > upload; echo done"]), &sandbox.scripted("b", &verdicts)]);
    sandbox
}

/// `a` writes a binary file, and fails at its second run. `b` approves with a finding, when the scenario lets it.
fn reviewer_with_findings() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit();
    let writer = sandbox.scripted("a", &["printf '\\0' > logo; echo Drew the logo.", "exit 1"]);
    let review =
        r#"gate open; tool verdict '{"verdict":"approve","findings":[{"file":"logo","line":1,"text":"<b>Dark</b>"}]}'"#;
    sandbox.own_team(&[&writer, &acp_agent(&sandbox, "b", &[review])]);
    sandbox
}

/// `@bot` answers with the text of the file `answer`.
fn agent_that_says_a_file() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.up(&sandbox.scripted("bot", &["cat answer"]));
    sandbox
}

fn one_agent() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[&sandbox.scripted("a", &["echo done"])]);
    sandbox
}

/// `a` works until it is cancelled. `b` answers once, and is then logged out.
fn slow_agent_and_failing_agent() -> Sandbox {
    let sandbox = Sandbox::new();
    let slow = sandbox.scripted("a", &["gate never"]);
    let failing = sandbox.scripted("b", &["echo b has done it", "echo not logged in >&2; exit 1"]);
    sandbox.own_team(&[&slow, &failing]);
    sandbox
}

fn agents_that_call_each_other() -> Sandbox {
    let sandbox = Sandbox::new();
    let a = sandbox.scripted("a", &["echo @b turn $n"]);
    let b = sandbox.scripted("b", &["echo @a turn $n"]);
    sandbox.up(&format!("max_handoffs = 1\n{a}may_call = ['b']\n{b}may_call = ['a']\n"));
    sandbox
}

#[test]
fn the_browser_gets_one_link_and_the_human_another() {
    let mut sandbox = Sandbox::new();
    sandbox.install("browser", "echo \"$1\" > \"$HOME/opened\"");
    sandbox.set("BROWSER", "browser");
    let printed = sandbox.run(&["web"]).ok();
    let read = || std::fs::read_to_string(sandbox.home.join("opened")).ok().filter(|link| link.ends_with('\n'));
    let opened = wait_for("the browser", read);
    assert!(opened != printed && opened.split("/in/").next() == printed.split("/in/").next(), "{opened} {printed}");
    sandbox
        .run(&["web", "--public-url", "https://example.com/room"])
        .fails(2, "only the scheme, the host and the port");

    let prompt = sandbox.terminal([100, 30], "agent-room host");
    prompt.wait_to_show("you>");
    prompt.enter("/web --no-open");
    prompt.wait_to_show("The link works once");
    assert_has(&prompt.text(), "/in/");
}

#[test]
fn a_room_with_a_browser_keeps_its_port() {
    let sandbox = Sandbox::new();
    sandbox.trio(&["--demo", "--port", "0"]);
    let origin = || sandbox.run(&["web", "--no-open"]).ok().split("/in/").next().unwrap().to_owned();
    let first = origin();
    sandbox.stop();
    assert_eq!(origin(), first);
}
