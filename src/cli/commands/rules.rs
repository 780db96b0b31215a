//! `rules`: listing and revoking allow rules.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;

use crate::{app::allow_rules, cli::task_args::CommonArgs};

#[derive(Args)]
pub struct RulesArgs {
    /// Revoke the rule with this label, such as a1
    #[arg(long, value_name = "LABEL")]
    revoke: Option<String>,
    #[command(flatten)]
    common: CommonArgs,
}

/// A task's rules outlast the room's server, so this opens the room.
pub async fn run(RulesArgs { revoke, common }: RulesArgs) -> Result<ExitCode> {
    if !common.room_exists()? {
        ensure!(revoke.is_none(), allow_rules::NO_RULES);
        return common.print(&allow_rules::listing(Vec::new()));
    }
    let result = common.in_room(None, async |actor| match &revoke {
        Some(label) => allow_rules::revoke(actor.room, label.clone()).await,
        None => allow_rules::list(actor.room).await,
    });
    common.print(&result.await?.1)
}
