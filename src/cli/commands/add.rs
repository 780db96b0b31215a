//! `add`: one more agent for an open room.

use agent_room_protocol::{InvalidName, Name};
use anyhow::Result;
use clap::{Args, Parser};

use crate::{
    app::{output, trust},
    cli::args::{AgentArgs, RoomArgs},
    launch::add::AddAgent,
};

#[derive(Args)]
pub struct AddArgs {
    #[command(flatten)]
    room: RoomArgs,
    #[command(flatten)]
    new_agent: NewAgentArgs,
    /// Run the agent in this terminal, with no tmux
    #[arg(long, conflicts_with = "headless")]
    here: bool,
}

// `/add` takes these too.
#[derive(Parser)]
pub struct NewAgentArgs {
    /// An agent of the team file, or a CLI: claude, codex, gemini, opencode, pi, copilot, qwen or shell
    #[arg(value_name = "AGENT|CLI")]
    source: String,
    /// The agent's name in the room [default: its usual name]
    #[arg(value_parser = parse_name)]
    name: Option<Name>,
    /// Give the agent no pane; it starts when it is mentioned
    #[arg(long)]
    headless: bool,
    /// Use a new or changed team file without asking you first
    #[arg(long)]
    pub trust: bool,
    #[command(flatten)]
    agent: AgentArgs,
}

fn parse_name(name: &str) -> Result<Name, InvalidName> {
    name.trim_start_matches(['@', '＠']).parse()
}

impl NewAgentArgs {
    pub fn request(&self) -> AddAgent {
        AddAgent {
            source: self.source.clone(),
            name: self.name.clone(),
            headless: self.headless,
            resume: self.agent.resume,
            overrides: self.agent.overrides(),
        }
    }
}

pub async fn run(AddArgs { room, new_agent, here }: AddArgs) -> Result<()> {
    let address = room.choice().address().await?;
    let request = new_agent.request();
    let consent = trust::shell_consent(new_agent.trust);
    if here {
        output::warn(&request.run_here(&address, consent).await?);
        return Ok(());
    }
    Ok(output::say(&request.run(&address, consent).await?)?)
}
