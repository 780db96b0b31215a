//! `allow` and `deny`: answering a permission request from a shell.

use agent_room_protocol::{Name, RequestId};
use anyhow::Result;
use clap::Args;

use crate::{
    app::{actor::Actor, agents::Approval, output},
    cli::args::{NameArgs, RoomArgs},
    config::environment,
};

#[derive(Args)]
pub struct AllowArgs {
    /// Whose request, if several wait
    #[arg(value_name = "@NAME")]
    agent: Option<String>,
    /// Answer only this request, by its id in `status --json`
    #[arg(long, value_name = "ID")]
    request: Option<RequestId>,
    #[command(flatten)]
    room: RoomArgs,
}

#[derive(Args)]
pub struct DenyArgs {
    /// Whose request, if several wait, and then a reason for the agent
    #[arg(value_name = "[@NAME] [REASON]")]
    words: Vec<String>,
    /// Answer only this request, by its id in `status --json`
    #[arg(long, value_name = "ID")]
    request: Option<RequestId>,
    #[command(flatten)]
    room: RoomArgs,
    #[command(flatten)]
    user: NameArgs,
}

pub async fn allow(AllowArgs { agent, request, room }: AllowArgs) -> Result<()> {
    answer(Approval::allow(agent), request, &room, environment::user_name()).await
}

pub async fn deny(DenyArgs { words, request, room, user }: DenyArgs) -> Result<()> {
    answer(Approval::deny(&words.join(" ")), request, &room, user.name()).await
}

async fn answer(approval: Approval, only_request: Option<RequestId>, room: &RoomArgs, name: Name) -> Result<()> {
    let client = room.choice().client().await?;
    let has_seen = &|id: &RequestId| only_request.as_ref().is_none_or(|only| only == id);
    let actor = Actor { room: &client, name, is_in_project: false, has_seen };
    Ok(output::say(&actor.approve(approval).await?)?)
}
