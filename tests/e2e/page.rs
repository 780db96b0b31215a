//! The web UI, in headless browsers. Each test sets a room up, and plays a scenario from `tests/node/page`.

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
    the_outbox_lasts_and_posts_each_message_once: demo(),
    every_view_outlives_closing_the_room: on_a_port_of_its_own(agent_that_writes_a_file()),
    every_view_recovers_from_a_cut_and_a_slow_network: agent_that_writes_a_file(),
    typing_stops_rather_than_leave_a_gap: agents_that_stop(),
    two_devices_show_the_same_room: two_agents_that_ask(),
    one_sign_in_reaches_every_room: agent_that_asks(1),
    any_number_of_tabs_work: Sandbox::new(),
    the_browser_notifies_of_what_the_human_has_not_seen: agent_that_asks(5),
    agents_that_cannot_answer_are_counted: agents_that_stop(),
    long_answers_tables_and_code_can_be_read_on_a_phone: agent_that_says_a_file(),
    every_hit_opens_at_its_words: with_history_and_another_room(),
    old_and_filtered_messages_have_their_current_receipts: agent_that_waits_for_a_gate(),
    every_view_can_be_read_by_everyone: team_of_six(),
    each_run_has_its_own_files_diff_and_undo: two_writers(),
    comments_on_lines_go_back_as_one_rerun: reviewer_of_lines(),
    attempts_are_compared_checked_and_landed: attempts_with_a_check(),
    roles_are_shown_and_chosen: reviewer_and_two_writers(),
    a_file_to_confirm_comes_with_its_command: unconfirmed_files(),
    every_task_of_a_long_column_can_be_reached: slow_agent_and_failing_agent(),
    ten_thousand_messages: with_history(10_000),
    archives: archived(),
    behind_an_https_proxy: asker_and_writer(),
    all_rooms_behind_a_proxy_that_passes_websockets: asker_and_writer(),
    all_rooms_behind_an_https_proxy: asker_and_writer(),
    reviewing_claude_code_with_codex: real_writer_and_reviewer(),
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
    a_task_starts_with_its_agent_level_branch_and_landing: agents_with_levels_and_a_check(),
    a_member_of_the_team_file_is_added: unconfirmed_agent_and_shell(),
    a_turn_in_the_chat_is_steered: agent_that_waits_to_be_corrected(),
    a_task_is_steered: agent_that_waits_to_be_corrected(),
    files_are_pasted_dropped_and_chosen: agent_that_reads_files(),
    files_outlast_a_cut_network_and_a_refused_upload: agent_that_reads_files(),
    delivering_and_cancelling_held_mentions: agents_that_call_each_other(),
}

#[test]
#[ignore = "needs Firefox: run scripts/test"]
fn from_signing_in_to_landing_in_firefox() {
    asker_and_writer().play_in_firefox("from_signing_in_to_landing");
}

/// `asker` asks for a permission, and `writer` edits a file on a branch.
fn asker_and_writer() -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::write(sandbox.project.join("upload.js"), "function upload() {\n  send(\"once\");\n}\n").unwrap();
    sandbox.init_repository();
    sandbox.commit();
    let edits = ["sed -i s/once/again/ upload.js; echo done", "sed -i s/upload/uploadFile/ upload.js; echo done"];
    let asker = acp_agent(&sandbox, "asker", &["permission"]);
    sandbox.own_team(&["branch = true", &asker, &sandbox.scripted("writer", &edits)]);
    on_a_port_of_its_own(sandbox)
}

const UPLOAD_ONCE: &str = "from .client import Timeout, client\n\ndef upload(file):\n    return client.put(file)\n";
const UPLOAD_WITH_RETRIES: &str = "import time
from .client import Timeout, client

def upload(file):
    for attempt in range(3):
        try:
            return client.put(file)
        except Timeout:
            time.sleep(2**attempt)
    raise Timeout(file.name)
";

fn real_writer_and_reviewer() -> Sandbox {
    let sandbox = Sandbox::new().with_real_clis();
    let path = sandbox.project.join("upload.py");
    std::fs::write(&path, UPLOAD_ONCE).unwrap();
    sandbox.commit();
    let account = Step::say("`upload` now tries three times, and waits longer after each timeout.");
    let write = Step::write("claude", &path, UPLOAD_WITH_RETRIES);
    sandbox.model.on("claude", "Retry an upload", [Step::read("claude", &path), write, account]);
    let finding = json!({"file": "upload.py", "line": 9, "text": "This also sleeps after the last attempt."});
    let verdict = Step::Room("verdict", json!({"verdict": "approve", "findings": [finding]}));
    sandbox.model.on("codex", "Retry an upload", [verdict, Step::say("`put` is idempotent, so a retry is safe.")]);
    sandbox.own_team(&["[agents.cc]\ncli = 'claude'\npermissions = 'edit'", "[agents.codex]\ncli = 'codex'"]);
    sandbox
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

fn with_history_and_another_room() -> Sandbox {
    let sandbox = with_history(715);
    let message = json!({"id": "m", "room": "barn", "senderId": "p_sam", "senderName": "sam", "senderType": "human",
        "content": format!("a haystack{}\nthe line after", " and more".repeat(30)), "createdAt": "2026-01-01T00:00:00.000Z"});
    let event =
        json!({"id": "e", "room": "barn", "type": "message", "message": message, "createdAt": message["createdAt"]});
    sandbox.write(".agent-room/barn.jsonl", &format!("{event}\n"));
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

fn agent_that_writes_a_file() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit();
    sandbox.own_team(&[&sandbox.scripted("a", &["echo the first line > file; echo done"])]);
    sandbox
}

/// While the room is closed, another test's room would take the default port.
fn on_a_port_of_its_own(sandbox: Sandbox) -> Sandbox {
    sandbox.open(&["up", "--port", "0"]);
    sandbox
}

fn agent_that_waits_for_a_gate() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.up(&sandbox.scripted("a", &["gate open; echo done"]));
    sandbox
}

/// Each asks for a permission. At its second turn, `a` asks a question.
fn agent_that_asks(times: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut turns = vec![r#"tool ask_human '{"question":"Which one?"}'"#; times];
    turns.push("echo done");
    sandbox.own_team(&[&acp_agent(&sandbox, "asker", &turns)]);
    sandbox
}

fn two_agents_that_ask() -> Sandbox {
    let sandbox = Sandbox::new();
    let question = r#"tool ask_human '{"question":"Shall it be **Postgres**?"}'"#;
    let a = acp_agent(&sandbox, "a", &["permission", question, "echo done"]);
    sandbox.up(&(a + &acp_agent(&sandbox, "b", &["permission"])));
    sandbox
}

/// `w` is at its usage limit, `o` exits at the end of its input, and `sh` has the last pane.
fn agents_that_stop() -> Sandbox {
    let sandbox = Sandbox::new();
    let limited = sandbox.scripted("w", &["echo 'Usage limit reached. Try again in 3 hours.' >&2; exit 1"]);
    sandbox.install("oracle", "echo x >> launches; echo launch $(grep -c x launches); echo 'ask> '; cat");
    let others = "[agents.o]\ncli = 'custom'\ncommand = ['oracle']\nready = '^ask>'\n[agents.sh]\ncli = 'shell'\n";
    sandbox.up(&(limited + others));
    sandbox
}

/// `a` writes once and is then logged out. `bot` approves, and then answers with the text of the file `answer`.
fn team_of_six() -> Sandbox {
    let sandbox = Sandbox::new();
    let upload =
        "export function upload(file) {\n  // One try is all that it gets.\n  return send(\"/files\", file);\n}\n";
    std::fs::write(sandbox.project.join("upload.js"), upload).unwrap();
    sandbox.commit();
    let edit = "sed -i 's/One try is all that it gets/It gets three attempts/; s/send(/retry(3, send, /' upload.js; \
        echo retry > package-lock.json; echo It tries three times now.";
    let writer = sandbox.scripted("a", &[edit, "echo not logged in >&2; exit 1"]) + "role = 'Writes the code.'\n";
    let reviewer = sandbox.scripted("bot", &["echo APPROVE", "cat answer"]);
    let shells: String = (1..=4).map(|n| format!("[agents.s{n}]\ncli = 'shell'\n")).collect();
    sandbox.up(&format!("{writer}{reviewer}{shells}"));
    sandbox
}

fn two_writers() -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::write(sandbox.project.join("query.sql"), "-- a comment\nselect 1;\n").unwrap();
    sandbox.commit();
    sandbox.write("lock", &"a package\n".repeat(6000));
    let a =
        sandbox.scripted("a", &["cat ~/lock > Cargo.lock; printf 'select 1;\\nselect 2;\\n' > query.sql; echo done"]);
    sandbox.own_team(&[&a, &sandbox.scripted("b", &["echo by b > 'z ü.txt'; echo done"])]);
    sandbox
}

fn reviewer_of_lines() -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::write(sandbox.project.join("upload.js"), "function upload() {\n  send(\"once\");\n}\n").unwrap();
    sandbox.commit();
    let edits = ["sed -i s/once/again/ upload.js; echo done", "sed -i s/upload/uploadFile/ upload.js; echo done"];
    let findings = json!([
        {"file": "upload.js", "line": 2, "text": "No limit"},
        {"file": "./upload.js", "line": 90, "text": "Far away"},
    ]);
    let review = format!("tool verdict '{}'", json!({"verdict": "approve", "findings": findings}));
    sandbox.own_team(&[&sandbox.scripted("a", &edits), &acp_agent(&sandbox, "b", &[&review, "echo APPROVE"])]);
    sandbox
}

/// The check waits until the scenario lets it go on, and only `a`'s attempt passes it.
fn attempts_with_a_check() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.init_repository();
    sandbox.commit();
    sandbox.sh("git init -q --bare ../remote; git remote add origin ../remote; git push -qu origin main");
    sandbox.install("gh", "echo https://forge.example/shop/pull/7");
    let check = "echo looking for the file; until [ -e ~/open ]; do sleep 0.05; done
        [ -e new ] || { echo there is no file new; exit 1; }";
    sandbox.install("check", check);
    let a = sandbox.scripted("a", &["echo 1 > new; echo done"]);
    let b = sandbox.scripted("b", &["echo 1 > other; echo done"]);
    sandbox.own_team(&["branch = true\ncheck = 'check'\nmax_fixes = 0", &a, &b]);
    sandbox
}

fn reviewer_and_two_writers() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit();
    let a = sandbox.scripted("a", &["echo hello", "echo REJECT", "echo APPROVE"]);
    let [b, c] = ["b", "c"].map(|name| sandbox.scripted(name, &["echo done"]));
    sandbox.own_team(&[&a, &b, &c]);
    sandbox
}

fn unconfirmed_files() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.team_file(&sandbox.scripted("a", &["echo done"]));
    let flows = sandbox.project.join(".agent-room/flows");
    std::fs::create_dir_all(&flows).unwrap();
    let flow = "description = 'Mine'\nroles = ['writer']\n[steps.write]\nrole = 'writer'\nprompt = '{input}'\n";
    std::fs::write(flows.join("mine.toml"), flow).unwrap();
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

/// `free` has the level `all`, `plain` has no level, and `script` cannot have one.
fn agents_with_levels_and_a_check() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.init_repository();
    sandbox.commit();
    let free = acp_agent(&sandbox, "free", &["echo APPROVE"]) + "permissions = 'all'";
    let plain = acp_agent(&sandbox, "plain", &["echo 1 > new; echo done"]);
    sandbox.own_team(&["check = 'test -e new'", &free, &plain, &sandbox.scripted("script", &["echo done"])]);
    sandbox
}

fn unconfirmed_agent_and_shell() -> Sandbox {
    let sandbox = Sandbox::new();
    let [a, b] = ["a", "b"].map(|name| sandbox.scripted(name, &[&format!("echo {name} is here")]));
    sandbox.team_file(&format!("{a}{b}role = 'Writes the docs.'\n[agents.sh]\ncli = 'shell'\n"));
    sandbox
}

/// `a` ends a turn only once it has been corrected.
fn agent_that_waits_to_be_corrected() -> Sandbox {
    let sandbox = Sandbox::new();
    let turn = r#"case $1 in *'correcting your work'*) echo corrected in turn $n ;; *) gate never ;; esac"#;
    sandbox.up(&sandbox.scripted("a", &[turn]));
    sandbox
}

/// `a` copies each file that its input names to `~/got-NAME`.
fn agent_that_reads_files() -> Sandbox {
    let sandbox = Sandbox::new();
    let turn = r#"printf '%s\n' "$1" | sed -n 's/.*Attached: \(.*\) (.*/\1/p' |
        while read -r file; do cat "$file" > "$HOME/got-${file##*/}"; done; echo read in turn $n"#;
    sandbox.up(&sandbox.scripted("a", &[turn]));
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
