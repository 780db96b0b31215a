//! `doctor`: what is installed against what was tested, and how each open room is doing.

mod checks;
mod notify;
mod report;

use std::process::ExitCode;

use anyhow::Result;
use checks::Finding;
use clap::Args;

use crate::{app::output, cli::args::DataDirArgs};

#[derive(Args)]
pub struct DoctorArgs {
    #[command(flatten)]
    storage: DataDirArgs,
    /// Also print what a bug report needs
    ///
    /// That is the system, the end of the diagnostic log of this project's room, and the last screen that was not
    /// recognised.
    #[arg(long)]
    report: bool,
    /// Also send a test notification with the notify command of `~/.agent-room/config.toml`
    ///
    /// See docs/notifications.md.
    #[arg(long)]
    notify: bool,
}

pub async fn run(DoctorArgs { storage, report, notify }: DoctorArgs) -> Result<ExitCode> {
    let data_dir = storage.data_dir.as_deref();
    let mut findings = checks::run_all(data_dir).await?;
    if notify {
        findings.push(notify::send_test().await.map_or_else(checks::problem, Finding::Fine));
    }
    for finding in &findings {
        output::say(&finding.to_string())?;
    }
    if report {
        output::say(&report::text(data_dir))?;
    }
    let has_problem = findings.iter().any(|finding| matches!(finding, Finding::Problem(_)));
    Ok(if has_problem { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
