//! `mcp`: the room's tools, over stdio.

use agent_room_mcp::Identity;
use agent_room_protocol::{Name, Role, api::Registration};
use anyhow::Result;
use clap::Args;

use crate::{cli::args::RoomArgs, config::environment};

#[derive(Args)]
pub struct McpArgs {
    /// The client's name in the room
    #[arg(short, long, default_value = "mcp")]
    name: Name,
    #[command(flatten)]
    room: RoomArgs,
}

pub async fn run(McpArgs { name, room }: McpArgs) -> Result<()> {
    if environment::relay_socket().is_some() {
        return agent_room_mcp::serve(room.choice().client().await?, Identity::Relayed).await;
    }
    let guest = Identity::Guest(Box::new(Registration::new(name, Role::Agent)));
    agent_room_mcp::serve(room.choice().lazy_client().await?, guest).await
}
