//! `allow` and `deny`: answering a permission request from a shell.

use agent_room_protocol::Name;
use anyhow::Result;
use clap::Args;

use crate::{
    app::{actor::Actor, output, requests::Approval},
    cli::args::{NameArgs, RoomArgs},
    config::environment,
};

#[derive(Args)]
pub struct AllowArgs {
    /// If several requests wait: the agent, or the request's label in `status`
    #[arg(value_name = "@NAME|LABEL")]
    target: Option<String>,
    /// Allow the same again without asking: for that task, or for that agent until the room closes
    #[arg(long)]
    always: bool,
    /// Answer only this request, by its id in `status --json`
    #[arg(long, value_name = "ID")]
    request: Option<String>,
    #[command(flatten)]
    room: RoomArgs,
}

#[derive(Args)]
pub struct DenyArgs {
    /// The agent or the request's label if several requests wait, and then a reason for the agent
    #[arg(value_name = "[@NAME|LABEL] [REASON]")]
    words: Vec<String>,
    /// Answer only this request, by its id in `status --json`
    #[arg(long, value_name = "ID")]
    request: Option<String>,
    #[command(flatten)]
    room: RoomArgs,
    #[command(flatten)]
    user: NameArgs,
}

pub async fn allow(AllowArgs { target, always, request, room }: AllowArgs) -> Result<()> {
    answer(Approval { allow: true, always, target, request, ..Approval::default() }, &room, environment::user_name())
        .await
}

pub async fn deny(DenyArgs { words, request, room, user }: DenyArgs) -> Result<()> {
    answer(Approval { request, ..Approval::deny(&words.join(" ")) }, &room, user.name()).await
}

async fn answer(approval: Approval, room: &RoomArgs, name: Name) -> Result<()> {
    let client = room.choice().client().await?;
    let actor = Actor { room: &client, name, is_in_project: false, local_room: None, has_seen: None };
    Ok(output::say(&actor.approve(approval).await?)?)
}
