//! `dash`: every project's agents and tasks, on one screen.

use agent_room_protocol::Name;
use anyhow::Result;
use clap::Args;

use crate::{config::environment, dashboard};

#[derive(Args)]
pub struct DashArgs {
    /// Your name in the rooms [default: `$USER`]
    #[arg(short, long)]
    name: Option<Name>,
}

pub async fn run(args: DashArgs) -> Result<()> {
    dashboard::run(args.name.unwrap_or_else(environment::user_name)).await
}
