//! What the room says of a CLI that is too old to work.

use crate::harness::{Sandbox, assert_has};

const TOO_OLD: &str = "Codex 0.9.0 is too old: update to";

/// Installs a Codex of that version which exits at once, as an old one does at a flag that it does not know.
fn with_codex(version: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let script = format!(
        "[ \"$1\" != --version ] || {{ echo codex-cli {version}; exit; }}; echo unexpected argument >&2; exit 2"
    );
    sandbox.install("codex", &script);
    sandbox
}

#[test]
fn the_version_is_named_as_the_cause_in_a_pane_and_by_doctor() {
    let sandbox = with_codex("0.9.0");
    sandbox.run(&["trio", "--no-attach"]).fails(1, &format!("exited at once ({TOO_OLD}"));
    assert_has(&sandbox.run(&["doctor"]).stdout, &format!("warning  {TOO_OLD}"));
}

#[test]
fn a_failed_task_names_the_version_only_if_that_is_too_old() {
    let failure = with_codex("0.9.0").task("new mend it --wait").fails(3, TOO_OLD);
    assert_has(&failure.stderr, "unexpected argument");
    let failure = with_codex("9.0.0").task("new mend it --wait").fails(3, "unexpected argument");
    assert!(!failure.stderr.contains("too old"));
}
