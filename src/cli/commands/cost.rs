//! `cost`: tokens and dollars by agent, task and day. It needs no open room.

use agent_room_protocol::Time;
use anyhow::Result;
use clap::Args;

use crate::{
    app::{
        output,
        reports::cost::{CostReport, Grouping, RoomCost},
    },
    cli::args::{ReportArgs, parse_when},
};

#[derive(Args)]
pub struct CostArgs {
    /// Count from this time: 2026-04-22, 2026-04-22T09:30, today, yesterday, 30m, 2h, 3d or 1w
    #[arg(long, value_name = "WHEN", value_parser = parse_when)]
    since: Option<Time>,
    /// Print one table in full: agent, task or day [default: the first rows of all three]
    #[arg(long, value_name = "WHAT", value_parser = parse_grouping)]
    by: Option<Grouping>,
    #[command(flatten)]
    report: ReportArgs,
}

pub fn run(CostArgs { since, by, report }: CostArgs) -> Result<()> {
    let cost = CostReport::new(report.read_each(|files| RoomCost::read(files, since))?, since);
    Ok(if report.json { output::json(&cost) } else { output::say(&cost.text(by)) }?)
}

fn parse_grouping(text: &str) -> Result<Grouping, &'static str> {
    let grouping = Grouping::ALL.into_iter().find(|grouping| grouping.name().eq_ignore_ascii_case(text));
    grouping.ok_or("choose from agent, task and day")
}
