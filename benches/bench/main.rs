//! The benchmark. docs/performance.md has its method and its figures, and `scripts/bench` runs it.

mod agents;
mod disk;
#[expect(dead_code, unused_imports, reason = "the end-to-end tests use the rest")]
#[path = "../../tests/e2e/harness/mod.rs"]
mod harness;
mod history;
mod landing;
mod page;
mod posting;
mod terminal;
mod usage;

use std::{
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use harness::Sandbox;

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let parts: [(&str, fn()); 7] = [
        ("agents", agents::run),
        ("posting", posting::run),
        ("terminal", terminal::run),
        ("history", history::run),
        ("disk", disk::run),
        ("landing", landing::run),
        ("page", page::run),
    ];
    if !usage::HAS_PROC {
        println!("This system has no PSS and no peak RSS, so each figure for memory is the RSS at the end.");
    }
    for (name, run) in
        parts.into_iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
    {
        println!("## {name}");
        run();
    }
}

/// Adds the copy of hcom that `scripts/bench` installs.
fn with_hcom(sandbox: Sandbox) -> Sandbox {
    let hcom = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/peers/bin/hcom");
    assert!(hcom.exists(), "hcom is missing; run scripts/bench");
    std::os::unix::fs::symlink(hcom, sandbox.bin.join("hcom")).unwrap();
    sandbox
}

/// The time from a command's start to its end.
fn time(command: &mut Command) -> Duration {
    let start = Instant::now();
    assert!(command.stdout(Stdio::null()).status().unwrap().success(), "{command:?}");
    start.elapsed()
}

/// In milliseconds.
fn percentile(samples: &[Duration], percent: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort();
    sorted[(sorted.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1e3
}

fn median(samples: &[Duration]) -> f64 {
    percentile(samples, 50)
}
