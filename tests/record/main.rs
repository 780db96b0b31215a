//! Records the screens and the headless streams that the drivers' tests read, or the README's recording.
//! `scripts/record` runs it.
//!
//! The recordings come from the real, pinned CLIs, which talk to the scripted model in a sandbox.

#[expect(dead_code, unused_imports, reason = "the end-to-end tests use the rest")]
#[path = "../e2e/harness/mod.rs"]
mod harness;
mod readme;
mod sandbox;
mod screens;
mod streams;
mod svg;

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).collect();
    if chosen == ["readme"] {
        return readme::record();
    }
    let known = streams::CLIS;
    for cli in &chosen {
        assert!(known.contains(&cli.as_str()), "{cli} cannot be recorded; choose from {known:?}");
    }
    for script in [&screens::CLAUDE, &screens::CODEX] {
        if is_chosen(script.cli, &chosen) {
            screens::record(script);
        }
    }
    for cli in streams::CLIS {
        if is_chosen(cli, &chosen) {
            streams::record(cli);
        }
    }
}

/// With no names on the command line, every CLI is recorded.
fn is_chosen(cli: &str, chosen: &[String]) -> bool {
    chosen.is_empty() || chosen.iter().any(|name| name == cli)
}
