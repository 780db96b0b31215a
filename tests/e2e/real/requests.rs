//! What a permission request shows, and several that are open at once.

use std::fs;

use serde_json::{Value, json};

use super::Scene;
use crate::harness::{Agent, Sandbox, Step, assert_has, wait_for, wait_until};

const SEVEN_LINES: &str = "1\n2\n3\n4\n5\n6\n7\n";
const TWO_CHANGED: &str = "@@ -1,7 +1,7 @@\n 1\n 2\n-3\n+three\n 4\n 5\n 6\n-7\n+seven\n";
const OVERWRITTEN: &str = "@@ -1,7 +1 @@\n-1\n-2\n-three\n-4\n-5\n-6\n-seven\n+gone\n";

each_kind!(an_edit_is_the_same_real_diff: claude, headless_claude, codex, gemini);
each_kind!(a_file_that_changes_meanwhile_is_asked_for_again: claude, headless_claude, codex, gemini);
each_kind!(each_call_of_one_reply_is_answered_by_itself: claude, headless_claude, codex, gemini);
each_kind!(a_denial_runs_no_call_of_its_reply: claude, headless_claude, codex, gemini);
each_kind!(a_long_command_can_be_read_to_its_end: claude, headless_claude, codex, gemini);
each_kind!(a_large_write_is_shown_whole_or_can_only_be_denied: claude, headless_claude);
each_kind!(a_write_with_a_secret_is_the_humans_to_allow: headless_claude, gemini);
each_kind!(three_requests_are_answered_in_any_order: claude, headless_claude);
each_kind!(a_denial_ends_the_turn_and_its_other_requests: claude, headless_claude);
each_kind!(a_task_has_several_requests: headless_claude);
each_way!(the_prompt_and_the_pane_each_answer_one_of_several: module Module);

fn play(kind: &str, test: fn(&Agent)) {
    let (cli, settings) = match kind {
        "claude" => ("claude", "args = ['--permission-mode=manual']"),
        "headless_claude" => ("claude", "headless = true"),
        "codex" => ("codex", "args = ['--sandbox=read-only']"),
        _ => ("gemini", ""),
    };
    let sandbox = Sandbox::new().with_real_clis().with_gemini();
    let team = sandbox.up(&format!("[agents.h]\ncli = '{cli}'\n{settings}"));
    // The tests read the prompt, so that is the agent's `pane` here.
    test(&Agent { pane: team.prompt(), ..sandbox.agent("h", cli) });
}

fn label(request: &Value) -> &str {
    request["label"].as_str().unwrap()
}

fn allow(agent: &Agent, request: &Value) {
    agent.sandbox.run(&["allow", label(request)]).ok();
}

fn patch(body: &str) -> Step {
    Step::Shell(format!("apply_patch <<'END'\n*** Begin Patch\n{body}\n*** End Patch\nEND\n"))
}

/// Claude Code changes only a file that it has read.
fn read_first(agent: &Agent, steps: &[Step]) -> Vec<Step> {
    let read = Step::Tool("Read", json!({"file_path": agent.sandbox.project.join("roof.txt")}));
    let first = (agent.cli == "claude").then_some(read);
    first.into_iter().chain(steps.iter().cloned()).collect()
}

fn write_roof(agent: &Agent, line: &str) -> Step {
    let input = json!({"file_path": agent.sandbox.project.join("roof.txt"), "content": format!("{line}\n")});
    match agent.cli {
        "claude" => Step::Tool("Write", input),
        "gemini" => Step::Tool("write_file", input),
        _ => patch(&format!("*** Add File: roof.txt\n+{line}")),
    }
}

fn an_edit_is_the_same_real_diff(agent: &Agent) {
    let path = agent.sandbox.project.join("roof.txt");
    fs::write(&path, SEVEN_LINES).unwrap();
    let mut input = json!({"file_path": path, "old_string": "3\n4\n5\n6\n7", "new_string": "three\n4\n5\n6\nseven"});
    let edit = match agent.cli {
        "claude" => Step::Tool("Edit", input),
        "gemini" => {
            input["instruction"] = "Spell two numbers out.".into();
            Step::Tool("replace", input)
        }
        _ => patch("*** Update File: roof.txt\n@@\n-3\n+three\n@@\n-7\n+seven"),
    };
    let id = agent.ask("mend it", read_first(agent, &[edit, write_roof(agent, "gone"), Step::say("mended")]));
    for (diff, counts, result) in
        [(TWO_CHANGED, "(+2 -2)", "1\n2\nthree\n4\n5\n6\nseven\n"), (OVERWRITTEN, "(+1 -7)", "gone\n")]
    {
        let request = agent.wait_for_request(diff.trim_end());
        let file = &request["permission"]["action"]["files"][0];
        assert_eq!((&file["path"], &file["diff"], &file["notes"]), (&json!(path), &json!(diff), &json!([])));
        let lines: String = diff.lines().map(|line| format!("  │ {line}\n")).collect();
        let question = format!("@h wants to change {} {counts}", path.display());
        agent.pane.wait_to_show(&format!("{lines}[room] {question}"));
        assert_has(&agent.sandbox.run(&["status"]).ok(), &format!("{lines}needs you: {question}"));
        allow(agent, &request);
        wait_until("the file to be as the diff said", || fs::read_to_string(&path).unwrap() == result);
    }
    assert_eq!(agent.replies(&id), ["mended"]);
}

fn a_file_that_changes_meanwhile_is_asked_for_again(agent: &Agent) {
    let path = agent.sandbox.project.join("roof.txt");
    fs::write(&path, "thatch\n").unwrap();
    let id = agent.ask("mend it", read_first(agent, &[write_roof(agent, "slate")]));
    let first = agent.wait_for_request("-thatch\n+slate");
    fs::write(&path, "thatch\nmy own work\n").unwrap();
    agent.sandbox.run(&["allow", label(&first)]).fails(1, "@h asks again as r2");
    assert_eq!(agent.wait_for_request("-my own work")["replaces"], first["id"]);
    agent.sandbox.run(&["allow", label(&first)]).fails(1, "r1 is not open");
    agent.sandbox.run(&["deny", "r2"]).ok();
    agent.wait_for(&id, "failed denied");
    assert_eq!(fs::read_to_string(&path).unwrap(), "thatch\nmy own work\n");
}

fn each_call_of_one_reply_is_answered_by_itself(agent: &Agent) {
    let names = ["one", "two", "three"];
    let calls = names.map(|name| Step::Shell(format!("touch {name}")));
    let id = agent.ask("all three", [Step::Together(calls.into()), Step::say("done")]);
    let mut allowed = Vec::new();
    for _ in names {
        let request = wait_for("a request", || agent.permission_requests().pop());
        for name in names {
            assert!(allowed.contains(&json!(format!("touch {name}"))) || !agent.sandbox.project.join(name).exists());
        }
        allowed.push(request["permission"]["action"]["command"].clone());
        allow(agent, &request);
    }
    assert_eq!(agent.replies(&id), ["done"]);
    assert!(names.iter().all(|name| agent.sandbox.project.join(name).exists()));
}

fn a_denial_runs_no_call_of_its_reply(agent: &Agent) {
    let names = ["one", "two", "three"];
    let calls = names.map(|name| Step::Shell(format!("touch {name}")));
    let id = agent.ask("all three", [Step::Together(calls.into())]);
    agent.sandbox.run(&["deny", label(&agent.wait_for_request("touch"))]).ok();
    agent.wait_for(&id, "failed denied");
    wait_for_requests(agent, 0);
    agent.assert_answers();
    assert!(!names.iter().any(|name| agent.sandbox.project.join(name).exists()));
}

fn a_long_command_can_be_read_to_its_end(agent: &Agent) {
    let command = format!("echo {}> words; touch the-tail", "padding ".repeat(1100));
    agent.sandbox.model.on(agent.cli, "at length", [Step::shell(&command), Step::say("done")]);
    let waiting = agent.sandbox.spawn(&["send", "--wait", "@h at length"]);
    let request = agent.wait_for_request("the-tail");
    assert_eq!(request["permission"]["action"]["command"], command);
    agent.pane.wait_to_show("the-tail [room] @h wants to run: echo padding");
    assert_has(&agent.sandbox.run(&["status"]).ok(), &format!("{command}\nneeds you: @h wants to run: echo"));
    wait_until("send to show it", || waiting.stderr().contains(&format!("{command}\n@h wants to run: echo")));
    allow(agent, &request);
    assert_eq!(waiting.finish().ok(), "done\n");
    assert!(agent.sandbox.project.join("the-tail").exists());
}

fn a_large_write_is_shown_whole_or_can_only_be_denied(agent: &Agent) {
    let line = format!("{}\n", "x".repeat(999));
    let large = write_roof(agent, &(line.repeat(600) + "the end"));
    let too_large = write_roof(agent, &line.replace('x', "y").repeat(1200));
    let id = agent.ask("write a lot", [large, too_large]);
    allow(agent, &agent.wait_for_request("x\n+the end"));
    agent.wait_for_request("+yyy");
    agent.sandbox.run(&["allow"]).fails(1, "the room shows at most 1.0 MB");
    agent.sandbox.run(&["deny"]).ok();
    agent.wait_for(&id, "failed denied");
    assert!(fs::read_to_string(agent.sandbox.project.join("roof.txt")).unwrap().ends_with("the end\n"));
}

fn a_write_with_a_secret_is_the_humans_to_allow(agent: &Agent) {
    let token = "Q7xT2mV9kL4pR8sW1nB6cD3fG5hJ0zYa";
    let content = format!("authorization: str = Header(None)\nAuthorization: Bearer {token}");
    let id = agent.ask("write it", [write_roof(agent, &content), Step::say("written")]);
    let request = agent.wait_for_request("+authorization: str = Header(None)\n");
    allow(agent, &request);
    assert_eq!(agent.replies(&id), ["written"]);
    assert_eq!(fs::read_to_string(agent.sandbox.project.join("roof.txt")).unwrap(), content + "\n");
    assert!(!json!(agent.sandbox.log("shop")).to_string().contains(token));
}

/// Claude Code asks for reads outside the project all at once, and for commands one after another.
fn three_reads(sandbox: &Sandbox) -> [Step; 2] {
    let reads = ["one", "two", "three"].map(|name| {
        sandbox.write(name, &format!("text of {name}"));
        Step::Tool("Read", json!({"file_path": sandbox.home.join(name)}))
    });
    [Step::Together(reads.into()), Step::say("read")]
}

fn wait_for_requests(agent: &Agent, count: usize) -> Vec<Value> {
    wait_for(&format!("{count} requests"), || Some(agent.permission_requests()).filter(|open| open.len() == count))
}

fn three_requests_are_answered_in_any_order(agent: &Agent) {
    let id = agent.ask("read them", three_reads(agent.sandbox));
    let mut open = wait_for_requests(agent, 3);
    for index in [1, 1, 0] {
        allow(agent, &open.remove(index));
        assert_eq!(agent.permission_requests(), open);
    }
    assert_eq!(agent.replies(&id), ["read"]);
    assert_eq!(["one", "two", "three"].map(|name| agent.saw(&format!("text of {name}"))), [1, 1, 1]);
}

fn a_denial_ends_the_turn_and_its_other_requests(agent: &Agent) {
    let id = agent.ask("read them", three_reads(agent.sandbox));
    agent.sandbox.run(&["deny", label(&wait_for_requests(agent, 3)[1])]).ok();
    agent.wait_for(&id, "failed denied");
    wait_for_requests(agent, 0);
    agent.assert_answers();
    assert_eq!(agent.saw("text of"), 0);
}

fn a_task_has_several_requests(agent: &Agent) {
    let sandbox = agent.sandbox;
    sandbox.model.on("claude", "read them", three_reads(sandbox));
    sandbox.task("new read them").ok();
    let open = wait_for_requests(agent, 3);
    assert_eq!(sandbox.task("show 1 --json").json()["openRequests"], json!(open));
    sandbox.task("wait 1").fails(5, "(allow r3 or deny r3)");
    sandbox.task("answer 1 allow r2").ok();
    sandbox.task("answer 1 allow").ok();
    assert_eq!(agent.permission_requests(), open[2..]);
    sandbox.task("answer 1 allow").ok();
    assert_eq!(sandbox.task("wait 1").ok(), "read\n");
}

fn the_prompt_and_the_pane_each_answer_one_of_several(Scene { agent, prompt, sandbox, .. }: &Scene) {
    let id = agent.ask("read them", three_reads(sandbox));
    wait_for_requests(agent, 3);
    prompt.wait_to_show("/allow r3 or /deny r3");
    prompt.enter("/allow @cc");
    prompt.wait_to_show("several requests are open");
    prompt.press(&["C-u"]);

    let on_screen = wait_for("a dialog", || {
        let screen = agent.pane.screen().split_whitespace().collect::<String>();
        let dialog = screen.rsplit_once("Readfile")?.1.to_owned();
        ["/one", "/two", "/three"].into_iter().find(|name| dialog.contains(name))
    });
    agent.pane.press(&["Enter"]);
    for request in wait_for_requests(agent, 2).iter().rev() {
        assert!(!request["summary"].as_str().unwrap().ends_with(on_screen), "{request}");
        prompt.enter(&format!("/allow {}", label(request)));
        prompt.wait_to_show(&format!("request {} was allowed", label(request)));
    }
    assert_eq!(agent.replies(&id), ["read"]);
}
