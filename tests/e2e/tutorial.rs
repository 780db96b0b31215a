//! Follows the numbered sections of docs/tutorial.md as a reader does, and compares the output that they show.
//!
//! A `sh` block must succeed. In a `console` block, a line that starts with `$ ` is run in a shell, a line that starts
//! with `you> ` is typed at the prompt, and the lines below each are its output.
//!
//! `TUTORIAL_BINARY` names an installed `agent-room` to use in place of the built one.

use std::{env, fs, os::unix::fs::symlink, path::Path};

use regex::Regex;

use crate::harness::{Pane, Process, Sandbox, wait_for, wait_until};

/// What differs from one reader to the next, and what stands for it in a comparison.
const VARYING: [(&str, &str); 3] =
    [(r"\b[0-9a-f]{7,40}\b", "ID"), (r"\d{4}-\d\d-\d\d \d\d:\d\d", "DATE"), (r"\b(\d+m)?\d+s\b|\b\d+m\b", "TIME")];

enum Action {
    Script(String),
    Command { line: String, output: String },
    Prompt { line: String, output: String },
}

#[test]
fn the_tutorial_shows_what_its_commands_print() {
    let tutorial = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/tutorial.md")).unwrap();
    let mut sandbox = Sandbox::new();
    sandbox.write(".gitconfig", "[user]\nname = Pat\nemail = pat@example.com\n");
    sandbox.project = sandbox.home.clone();
    if let Some(binary) = env::var_os("TUTORIAL_BINARY") {
        let link = sandbox.bin.join("agent-room");
        fs::remove_file(&link).unwrap();
        symlink(fs::canonicalize(binary).expect("TUTORIAL_BINARY names no file"), link).unwrap();
    }

    for action in read_actions(&tutorial) {
        match action {
            Action::Script(script) => run_script(&mut sandbox, &script),
            Action::Command { line, .. } if line.starts_with("agent-room trio") => open_room(&sandbox, &line),
            Action::Command { line, output } => run_command(&sandbox, &line, &output),
            Action::Prompt { line, output } => type_at_prompt(&sandbox, &line, &output),
        }
    }

    // These also show that no section was skipped.
    let subjects = sandbox.git("log --format=%s main");
    assert_eq!(subjects, "add a usage line\nadd a farewell\nFirst commit\n");
    assert_eq!(sandbox.git("status --porcelain"), "");
    sandbox.wait_for_no_process();
}

fn read_actions(tutorial: &str) -> Vec<Action> {
    let is_numbered = |section: &&str| section.starts_with(|first: char| first.is_ascii_digit());
    let blocks =
        tutorial.split("\n## ").filter(is_numbered).flat_map(|section| section.split("```").skip(1).step_by(2));
    let mut actions = Vec::new();
    for block in blocks {
        match block.split_once('\n').unwrap() {
            ("sh", script) => actions.push(Action::Script(script.into())),
            ("console", session) => actions.extend(read_session(session)),
            (language, _) => panic!("a {language:?} block in a numbered section would not be tested"),
        }
    }
    actions
}

fn read_session(session: &str) -> Vec<Action> {
    let mut actions = Vec::new();
    for text in session.lines() {
        if let Some(line) = text.strip_prefix("$ ") {
            actions.push(Action::Command { line: line.into(), output: String::new() });
        } else if let Some(line) = text.strip_prefix("you> ") {
            actions.push(Action::Prompt { line: line.into(), output: String::new() });
        } else if let Some(Action::Command { output, .. } | Action::Prompt { output, .. }) = actions.last_mut() {
            *output += &format!("{text}\n");
        } else {
            panic!("{text:?} follows no command");
        }
    }
    actions
}

/// Later commands run in the folder in which the script ended.
fn run_script(sandbox: &mut Sandbox, script: &str) {
    let printed = sandbox.sh(&format!("set -e\n{script}\npwd"));
    sandbox.project = printed.lines().last().unwrap().into();
}

fn run_command(sandbox: &Sandbox, line: &str, expected: &str) {
    let printed = Process::start(sandbox.command("sh").args(["-c", &format!("exec 2>&1; {line}")])).finish().stdout;
    assert_eq!(entries(&printed), entries(expected), "`{line}` printed:\n{printed}");
}

fn open_room(sandbox: &Sandbox, line: &str) {
    // The terminal is itself a tmux pane, and a reader's is not.
    let terminal = sandbox.terminal([200, 50], &format!("unset TMUX; exec {line}"));
    terminal.wait_to_show("this is the demo: both agents are scripts");
    terminal.wait_to_show("@cc connected");
    terminal.wait_to_show("@codex connected");
}

fn type_at_prompt(sandbox: &Sandbox, line: &str, expected: &str) {
    let panes = sandbox.tmux(&["list-panes", "-t", "=agent_room_practice_trio:", "-F", "#{pane_id}"]);
    let prompt = Pane { sandbox, id: panes.lines().next().expect("the room is not open").into() };
    // A message that has to wait for its agent gets a notice, which the tutorial does not show.
    for handle in ["cc", "codex"] {
        sandbox.agent(handle, "demo").wait_for_state("idle");
    }
    prompt.enter(line);
    if line == "/exit" {
        return wait_until("the room's panes to close", || prompt.text().is_empty());
    }

    // Two agents can answer in either order.
    let mut expected = entries(expected);
    expected.sort();
    wait_for(&format!("`{line}` to be followed by {expected:#?}"), || {
        let text = prompt.text();
        let (_, after) = text.rsplit_once(&format!("you> {line}"))?;
        let mut shown = entries(after.trim_end().strip_suffix("you>")?);
        shown.sort();
        (shown == expected).then_some(())
    });
}

/// Each line together with the indented lines that continue it, so that the width of a terminal does not count.
fn entries(output: &str) -> Vec<String> {
    let mut output = output.replace("\n ", " ");
    for (pattern, name) in VARYING {
        output = Regex::new(pattern).unwrap().replace_all(&output, name).into_owned();
    }
    let lines = output.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines.filter(|line| !line.is_empty()).collect()
}
