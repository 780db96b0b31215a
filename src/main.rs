//! agent-room: a terminal chat room for a human and their coding agents. docs/architecture.md is the map.

mod app;
mod cli;
mod config;
mod console;
mod dashboard;
mod diagnostics;
mod discovery;
mod git;
mod launch;
mod markdown;
mod programs;
mod room_snapshot;
mod server;
mod signals;

use std::{io, process::ExitCode};

use anyhow::Result;

fn main() -> ExitCode {
    match run() {
        Ok(code) => code,
        // The reader has what it wanted, as in `agent-room tail | head`.
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            app::output::warn(&format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<ExitCode> {
    discovery::spawn::remember_exe();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(cli::run());
    // Dropping the runtime would wait for a read of stdin that may never end.
    runtime.shutdown_background();
    outcome
}
