//! Every public command, and the flags that it takes.

use crate::harness::{Sandbox, assert_has};

// A flag is written as `--help` lists it, and one that takes a value has a sample after `=`.
const ROOM: &str = "-r,--room=shop";
const NAME: &str = "-n,--name=pat";
const DATA_DIR: &str = "--data-dir=data";
const OPEN_ROOM: &str = "-r,--room=shop -s,--server=http://127.0.0.1:1";
const HOST: &str =
    "-r,--room=shop -n,--name=pat --data-dir=data -p,--port=0 --host=127.0.0.1 --unsafe-no-auth --no-bell";
const TMUX: &str = "--resume --session=work --fresh --no-attach --keep";
const AGENT: &str = "--mode=silent --role=reviewer --may-call=cc,codex --resume";
const TASK: &str = "-r,--room=shop -s,--server=http://127.0.0.1:1 -n,--name=pat --data-dir=data --trust --json";
const WAIT: &str = "--stdin -w,--wait --timeout=0.5";

/// Each command, sample arguments, and its flags.
const COMMANDS: &[(&str, &str, &[&str])] = &[
    ("host", "", &[HOST]),
    ("up", "", &[HOST, TMUX, "--trust"]),
    ("trio", "", &[HOST, TMUX, "--demo --handoffs"]),
    ("trio", "", &["--cc-name=a --cc-mode=people --cc-arg=-v --codex-name=b --codex-mode=agents --codex-arg=-v"]),
    ("init", "", &[]),
    ("add", "claude reviewer", &[OPEN_ROOM, AGENT, "--headless --trust"]),
    ("remove", "@cc", &[OPEN_ROOM]),
    ("run", "claude", &[OPEN_ROOM, NAME, AGENT, "--id=cc --no-attach --keep"]),
    ("run", "codex", &[]),
    ("stop", "", &[OPEN_ROOM]),
    ("send", "two words", &[OPEN_ROOM, NAME, WAIT, "--json"]),
    ("tail", "", &[OPEN_ROOM, "-n,--lines=5 -f,--follow --json"]),
    ("status", "", &[OPEN_ROOM, "--json"]),
    ("allow", "@cc", &[OPEN_ROOM, "--request=req_1"]),
    ("deny", "@cc not now", &[OPEN_ROOM, NAME, "--request=req_1"]),
    ("interrupt", "@cc", &[OPEN_ROOM]),
    ("continue", "@cc", &[OPEN_ROOM]),
    ("restart", "@cc", &[OPEN_ROOM]),
    ("force", "@cc", &[OPEN_ROOM]),
    ("mode", "@cc everyone", &[OPEN_ROOM]),
    ("task new", "two words", &[TASK, WAIT, "-a,--agent=cc --read-only"]),
    ("task list", "", &[TASK, "-a,--all"]),
    ("task show", "1", &[TASK]),
    ("task wait", "1", &[TASK, "--timeout=0.5"]),
    ("task note", "1 two words", &[TASK]),
    ("task answer", "1 two words", &[TASK]),
    ("task rerun", "1", &[TASK, "-a,--agent=cc"]),
    ("task cancel", "1", &[TASK]),
    ("task close", "1", &[TASK]),
    ("task diff", "1", &[TASK, "--run=1"]),
    ("task undo", "1", &[TASK, "--run=1 --apply"]),
    ("task board", "", &[TASK]),
    ("flow run", "review two words", &[TASK, WAIT, "--as=writer=cc"]),
    ("flow list", "", &[TASK]),
    ("flow show", "review", &[TASK]),
    ("list", "", &[ROOM, DATA_DIR, "--json"]),
    ("search", "two words", &[ROOM, DATA_DIR, "--from=pat --since=2h --regex --json"]),
    ("show", "shop", &[ROOM, DATA_DIR]),
    ("archive", "", &[OPEN_ROOM, DATA_DIR]),
    ("web", "", &[OPEN_ROOM, NAME, DATA_DIR, "--no-open --public-url=https://box.example --revoke"]),
    ("mcp", "", &[OPEN_ROOM, NAME]),
    ("doctor", "", &[DATA_DIR]),
    ("token", "", &[ROOM, DATA_DIR, "--agent=far --revoke"]),
    ("completions", "bash", &[]),
];

/// Every word before `--help` is parsed, so an unknown flag or a refused value is an error, and nothing runs.
fn check(sandbox: &Sandbox, command: &str, arguments: &str, flags: &[&str]) {
    let mut words: Vec<&str> = command.split(' ').chain(arguments.split_whitespace()).collect();
    let mut listed_as = Vec::new();
    for flag in flags.iter().flat_map(|group| group.split(' ')) {
        words.push(&flag[flag.find("--").unwrap()..]);
        listed_as.push(flag.split('=').next().unwrap().replace(',', ", "));
    }
    words.push("--help");
    let help = sandbox.run(&words).ok().replace('\n', " \n");
    assert_has(&help, &format!("agent-room {command} "));
    for names in listed_as {
        assert_has(&help, &format!("  {names} "));
    }
}

#[test]
fn every_command_takes_and_lists_its_flags() {
    let sandbox = Sandbox::new();
    let help = sandbox.run(&["-h"]).ok();
    for (command, arguments, flags) in COMMANDS {
        assert_has(&help, &format!("\n  {} ", command.split(' ').next().unwrap()));
        check(&sandbox, command, arguments, flags);
    }
    for flag in ["-V", "--version"] {
        assert!(sandbox.run(&[flag]).ok().starts_with("agent-room "));
    }
}

#[test]
fn every_choice_of_a_flag_is_taken() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        assert_has(&sandbox.run(&["completions", shell]).ok(), "cc-arg");
    }
    let times = ["2026-04-22", "2026-04-22T09:30", "2026-04-22T09:30:00+02:00", "today", "yesterday"];
    for when in times.into_iter().chain(["30m", "2h", "3d", "1w"]) {
        assert_eq!(sandbox.run(&["search", "word", "--since", when]).ok(), "(no matches)\n");
    }
}

#[test]
fn a_wrong_command_line_exits_with_2_and_another_error_with_1() {
    let sandbox = Sandbox::new();
    for (line, status) in [
        ("no-such-command", 2),
        ("status --no-such-flag", 2),
        ("send", 2),
        ("send hello --timeout 1", 2),
        ("send hello --wait --timeout 0", 2),
        ("mode @cc loud", 2),
        ("restart", 2),
        ("run gemini", 2),
        ("host --port many", 2),
        ("task new", 2),
        ("task show first", 2),
        ("task note 1", 2),
        ("flow run review hello --as writer", 2),
        ("search word --since soon", 2),
        ("token --revoke", 2),
        ("web --revoke --no-open", 2),
        ("web --public-url box.example", 2),
        ("send hello", 1),
        ("status", 1),
        ("stop", 1),
        ("up", 1),
        ("init", 1),
        ("show", 1),
        ("archive", 1),
        ("task show 1", 1),
        ("flow show no-such-flow", 1),
        ("search --regex (", 1),
        ("token --agent far --revoke", 1),
    ] {
        let outcome = sandbox.run(&line.split(' ').collect::<Vec<_>>());
        assert_eq!(outcome.code, Some(status), "{line}: {outcome:?}");
        assert!(outcome.stdout.is_empty() && !outcome.stderr.is_empty(), "{line}: {outcome:?}");
    }
}
