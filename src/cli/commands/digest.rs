//! `digest`: what has landed, failed and waits. It needs no open room.

use agent_room_protocol::Time;
use anyhow::Result;
use clap::Args;

use crate::{
    app::{
        output,
        reports::{
            digest::{Digest, RoomDigest},
            digest_text,
        },
    },
    cli::args::{ReportArgs, parse_when},
};

#[derive(Args)]
pub struct DigestArgs {
    /// Start from this time: 2026-04-22, 2026-04-22T09:30, today, yesterday, 30m, 2h, 3d or 1w
    #[arg(long, value_name = "WHEN", value_parser = parse_when, default_value = "24h")]
    since: Time,
    #[command(flatten)]
    report: ReportArgs,
}

pub fn run(DigestArgs { since, report }: DigestArgs) -> Result<()> {
    let digest = Digest::new(report.read_each(|files| RoomDigest::read(files, since))?, since);
    Ok(if report.json { output::json(&digest) } else { output::say(&digest_text::text(&digest, Time::now())) }?)
}
