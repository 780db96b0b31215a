//! `interrupt`, `continue`, `restart`, `force`, `remove` and `mode`: controlling an agent from a shell.

use agent_room_protocol::{
    Mode,
    api::{AgentTarget, ControlAction},
};
use anyhow::Result;
use clap::Args;

use crate::{
    app::{agents, output},
    cli::args::RoomArgs,
};

#[derive(Args)]
pub struct AnyAgentArgs {
    /// The agent [default: every agent]
    #[arg(value_name = "@NAME")]
    agent: Option<String>,
    #[command(flatten)]
    room: RoomArgs,
}

#[derive(Args)]
pub struct InterruptArgs {
    #[command(flatten)]
    target: AnyAgentArgs,
    /// Keep the queued messages, and send them next
    #[arg(long)]
    keep: bool,
}

#[derive(Args)]
pub struct OneAgentArgs {
    /// The agent
    #[arg(value_name = "@NAME")]
    agent: String,
    #[command(flatten)]
    room: RoomArgs,
}

impl From<OneAgentArgs> for AnyAgentArgs {
    fn from(OneAgentArgs { agent, room }: OneAgentArgs) -> Self {
        Self { agent: Some(agent), room }
    }
}

#[derive(Args)]
pub struct ModeArgs {
    /// The agent
    #[arg(value_name = "@NAME")]
    agent: String,
    /// One of mentioned, people, agents, everyone or silent
    ///
    /// The agent then answers: your mentions of it, every human's message, every agent's message, every message, or
    /// none.
    mode: Mode,
    #[command(flatten)]
    room: RoomArgs,
}

pub async fn run(action: ControlAction, AnyAgentArgs { agent, room }: AnyAgentArgs) -> Result<()> {
    let client = room.choice().client().await?;
    let done = client.control(action, &AgentTarget { agent }).await?;
    Ok(output::say(&done.summary)?)
}

pub async fn interrupt(InterruptArgs { target, keep }: InterruptArgs) -> Result<()> {
    run(if keep { ControlAction::EndTurn } else { ControlAction::Interrupt }, target).await
}

pub async fn set_mode(ModeArgs { agent, mode, room }: ModeArgs) -> Result<()> {
    let client = room.choice().client().await?;
    Ok(output::say(&agents::set_mode(&client, &agent, mode).await?)?)
}
