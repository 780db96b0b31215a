//! The diagnostic log, and `doctor --report`.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::harness::{Sandbox, assert_has, wait_for};

#[test]
fn a_report_has_the_log_and_the_screen_that_was_not_recognised_but_no_secret_or_chat() {
    let sandbox = Sandbox::new();
    let key = format!("ghp_{}", "a1B2".repeat(9));
    let screen = format!("printf '\\033]0;Ready\\007A new look\\nlogged in with {key}\\n'; exec cat");
    let flags = "case \"$*\" in --version) echo codex-cli 9.0.0; exit;; *app-server) exit 1;; esac";
    sandbox.install("codex", &format!("{flags}; {screen}"));
    let trio = sandbox.trio(&[]);
    let id = sandbox.send("@codex the plan for next year");
    trio.agent("codex").wait_for(&id, "held unknown_screen");

    let report = wait_for("the screen in the report", || {
        Some(sandbox.run(&["doctor", "--report"]).ok()).filter(|report| report.contains("A new look"))
    });
    for part in
        ["Codex 9.0.0", "System: linux", "[server] ", "[@codex] ", "relay starting", "| logged in with [REDACTED"]
    {
        assert_has(&report, part);
    }
    assert!(!report.contains(&key) && !report.contains("next year"), "{report}");

    // Most reports are written after the room has closed.
    sandbox.stop();
    let report = sandbox.run(&["doctor", "--report"]).ok();
    assert_has(&report, "A new look");
    assert_has(&report, "server stopping");
    for log in fs::read_dir(sandbox.data().join("logs")).unwrap() {
        assert_eq!(log.unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_room_works_when_its_log_cannot_be_written() {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[&sandbox.scripted("a", &["echo done"])]);
    sandbox.write(".agent-room/logs", "a file in the folder's place");
    assert_eq!(sandbox.task("new --wait tidy up").ok(), "done\n");
    assert_has(&sandbox.run(&["doctor", "--report"]).ok(), "Room shop has no log yet.");
}
