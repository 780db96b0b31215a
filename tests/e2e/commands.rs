//! The commands for scripts, with the demo agents.

use serde_json::{Value, json};

use crate::harness::{Process, Sandbox, assert_has, wait_until};

#[test]
fn help_and_completions_offer_only_what_is_public() {
    let sandbox = Sandbox::new();
    insta::assert_snapshot!(sandbox.run(&["--help"]).ok());
    let script = sandbox.run(&["completions", "bash"]).ok();
    assert!(script.contains("--cc-arg") && !script.contains("demo-agent"));
    let tab = "COMP_WORDS=(agent-room send --wa); COMP_CWORD=2; _agent__room agent-room --wa send; echo $COMPREPLY";
    assert_eq!(
        Process::start(sandbox.command("bash").args(["-c", &format!("{script}\n{tab}")])).finish().ok(),
        "--wait\n"
    );
    assert_eq!(sandbox.run(&["list"]).ok(), "(no archives)\n");
    for command in ["status", "stop", "tail", "allow", "interrupt"] {
        sandbox.run(&[command]).fails(1, "no room is open in this project");
    }
}

#[test]
fn there_is_a_man_page_for_each_public_command() {
    let sandbox = Sandbox::new();
    let folder = sandbox.home.join("man/man1");
    sandbox.run(&["man-pages", folder.to_str().unwrap()]).ok();
    let page = |name: &str| std::fs::read_to_string(folder.join(format!("{name}.1")));
    assert_has(&page("agent-room").unwrap(), r"\fBagent\-room\-task\fR(1)");
    assert_has(&page("agent-room-task").unwrap(), r"\fBagent\-room\-task\-new\fR(1)");
    let nested = page("agent-room-task-new").unwrap();
    for part in [r"\-\-read\-only", r"\-\-json", ".SH EXAMPLES\n.nf\nagent\\-room task new"] {
        assert_has(&nested, part);
    }
    for internal in ["agent-room-serve", "agent-room-man-pages", "agent-room-help", "agent-room-task-help"] {
        assert!(page(internal).is_err(), "{internal}");
    }
}

#[test]
fn a_slip_is_never_corrected_to_an_approval_or_an_internal_command() {
    let sandbox = Sandbox::new();
    for (slip, unsaid) in [("alow", "allow"), ("server", "'serve'"), ("replay", "relay"), ("up --rust", "--trust")] {
        let error = sandbox.run(&slip.split(' ').collect::<Vec<_>>()).fails(2, "error").stderr;
        assert!(!error.contains(unsaid), "{error}");
    }
    sandbox.run(&["stauts"]).fails(2, "'status'");
}

#[test]
fn send_waits_and_its_exit_status_says_what_happened() {
    let sandbox = Sandbox::new();
    let trio = sandbox.trio(&["--demo"]);
    assert!(sandbox.run(&["send", "--wait", "@cc", "hello"]).ok().starts_with("**Demo reply**"));
    let both = sandbox.run(&["send", "--wait", "@all hello"]).ok();
    assert!(both.contains("cc> ") && both.contains("codex> "), "{both}");
    let records = sandbox.run(&["send", "--wait", "--json", "@codex hello"]).json();
    assert_eq!(records["replies"][0]["replyTo"], records["message"]["id"]);
    assert_eq!(records["receipts"][0]["replyIds"], json!([records["replies"][0]["id"]]));

    let forgot = sandbox.pipe(&["send", "--wait", "@codex review this"], b"a diff");
    assert_has(&forgot.stderr, "the text on stdin was not sent");
    assert_eq!(sandbox.pipe(&["send", "--wait", "--stdin", "@codex review this"], b"a diff").stderr, "");

    sandbox.run(&["send", "--wait", "@codx hello"]).fails(3, "the nearest is @codex");
    sandbox.run(&["mode", "@codex", "silent"]).ok();
    sandbox.run(&["send", "--wait", "@codex hello"]).fails(3, "its mode is silent");
    trio.pane(1).write("a draft");
    trio.pane(1).wait_to_show("> a draft");
    let waiting = sandbox.spawn(&["send", "--wait", "@cc behind the draft"]);
    wait_until("the hold to be explained", || waiting.stderr().contains("you have a draft"));
    sandbox.run(&["send", "--wait", "--timeout", "0.2", "@cc this too"]).fails(4, "timed out waiting for @cc");
    assert_has(&sandbox.run(&["status"]).ok(), "idle · 2 waiting · held: you have a draft");
    assert_has(&sandbox.run(&["interrupt"]).ok(), "cancelled 2 mentions for @cc");
    waiting.finish().fails(3, "was cancelled");
    sandbox.run(&["send", "--wait", "--timeout", "soon", "hi"]).fails(2, "number of seconds");
}

#[test]
fn piped_text_mentions_nobody_and_has_limits() {
    let sandbox = Sandbox::new();
    let _trio = sandbox.trio(&["--demo"]);
    let members = ["cc", "codex"].map(|handle| sandbox.member(handle)["id"].clone());
    for piped in ["@cc @all".to_owned(), "@cc \"界\"\n".repeat(50_000)] {
        let message = sandbox.pipe(&["send", "--json", "--stdin", "@codex review"], piped.as_bytes()).json();
        assert_eq!(message["to"], json!([members[1]]));
        let size = message["attachment"]["bytes"].as_u64().unwrap_or(message["content"].as_str().unwrap().len() as u64);
        assert_eq!(size as usize, "@codex review\n\n".len() + piped.len());
    }
    sandbox.pipe(&["send", "--stdin", "big"], &vec![b'x'; 17 << 20]).fails(1, "at most 16.0 MB");
    sandbox.pipe(&["send", "--stdin", "latin"], b"caf\xe9").fails(1, "not UTF-8");
    sandbox.pipe(&["send", "--stdin", "@codex review"], b"\n").fails(1, "no text");
    sandbox.run(&["send", "--name", "CC", "hi"]).fails(1, "@cc is an agent");
}

#[test]
fn tail_reads_and_follows() {
    let sandbox = Sandbox::new();
    let (_host, api) = sandbox.host(&[]);
    (0..130).for_each(|n| drop(api.say(&format!("**{n}**\n\x1b[31myou> more"))));
    assert_eq!(sandbox.run(&["tail", "-n", "1"]).ok(), "sam> **129**\n  you> more\n");
    assert_eq!(sandbox.run(&["tail", "-n", "120"]).ok().lines().count(), 240);
    let tail = sandbox.spawn(&["tail", "-f", "--json", "-n", "1"]);
    wait_until("the last message", || tail.stdout().contains("129"));
    api.say("news");
    sandbox.run(&["stop"]).ok();
    let events: Vec<Value> = tail.finish().ok().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(events, sandbox.log("shop")[130..]);
}

#[test]
fn mail_from_an_earlier_run_waits_for_continue() {
    let sandbox = Sandbox::new();
    let trio = sandbox.trio(&["--demo"]);
    sandbox.run(&["mode", "cc", "people"]).ok();
    sandbox.run(&["mode", "codex", "silent"]).ok();
    let running = sandbox.send("be slow");
    trio.agent("claude").wait_for(&running, "delivered");
    let left = sandbox.send("left over");
    sandbox.run(&["stop"]).ok();
    trio.agent("claude").wait_for(&running, "failed closed");

    let trio = sandbox.trio(&["--demo"]);
    let cc = trio.agent("claude");
    trio.prompt().wait_to_show("the message was queued before the room was last closed. /continue sends it");
    let reply = cc.replies(&sandbox.send("today, and the mode has lasted")).remove(0);
    assert!(!reply.contains("context"), "{reply}");
    cc.wait_for(&left, "held earlier_run");
    trio.prompt().enter("/continue");
    assert_has(&cc.replies(&left)[0], "left over");
}

#[test]
fn a_screen_that_is_not_recognised_holds_mail_until_it_is_forced() {
    let sandbox = Sandbox::new();
    let banner = "printf '\\033]0;Ready\\007A new look\\n'; stty raw -echo; exec cat > typed";
    sandbox.install(
        "codex",
        &format!("case \"$*\" in --version) echo codex-cli 9.0.0; exit;; *app-server) exit 1;; esac; {banner}"),
    );
    let trio = sandbox.trio(&[]);
    let (codex, typed) = (trio.agent("codex"), || std::fs::read_to_string(sandbox.project.join("typed")).unwrap());
    trio.prompt().wait_to_show("runs without the room's hooks");
    codex.wait_for(&sandbox.send("@codex through the unknown"), "held unknown_screen");
    trio.prompt().wait_to_show("/force @codex pastes anyway");
    assert_has(&sandbox.run(&["doctor"]).ok(), "warning  Codex 9.0.0; tested with");
    assert_eq!(typed(), "");
    sandbox.run(&["force", "@codex"]).ok();
    wait_until("the paste", || typed().contains("through the unknown"));
}
