//! `token`: the owner's token for a script, or a token of its own for an agent on another machine.

use agent_room_protocol::{
    Handle, Name, RoomName,
    api::{AgentTarget, ControlAction},
};
use anyhow::{Result, ensure};
use clap::Args;

use crate::{
    app::output,
    cli::args::DataDirArgs,
    config::paths,
    discovery::{Address, locate, registry},
    server::auth::credentials::AgentToken,
};

#[derive(Args)]
pub struct TokenArgs {
    /// Make a token that works only for this agent in one room; it replaces the agent's earlier token
    #[arg(long, value_name = "NAME")]
    agent: Option<Name>,
    /// Revoke that agent's token, and take the agent out of the room
    #[arg(long, requires = "agent")]
    revoke: bool,
    /// The room [default: this project's]
    #[arg(short, long, requires = "agent")]
    room: Option<RoomName>,
    #[command(flatten)]
    storage: DataDirArgs,
}

pub async fn run(TokenArgs { agent, revoke, room, storage }: TokenArgs) -> Result<()> {
    let Some(name) = agent else { return Ok(output::say(&paths::token()?)?) };
    let (dir, room) = locate::stored_room(room, storage.data_dir.as_deref())?;
    let token = AgentToken { data_dir: dir.0, room, agent: Handle::typed(&name) };
    if !revoke {
        return Ok(output::say(&token.issue()?)?);
    }
    ensure!(token.revoke()?, "@{} has no token for room {}", token.agent, token.room);
    if let Some(entry) = registry::live(&registry::key(&token.data_dir, &token.room)) {
        let target = AgentTarget { agent: Some(name.to_string()) };
        // The agent may never have joined.
        let _ = Address::of(&entry).client()?.control(ControlAction::Remove, &target).await;
    }
    Ok(output::say(&format!("@{}'s token for room {} no longer works", token.agent, token.room))?)
}
