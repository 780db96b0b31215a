//! `run`: an agent in a tmux session of its own, or in this terminal.

use agent_room_protocol::Name;
use agent_room_relay::{Cli, Program};
use anyhow::Result;
use clap::{
    Args,
    builder::{PossibleValue, PossibleValuesParser, TypedValueParser},
};

use crate::{
    app::output,
    cli::args::{AgentArgs, AttachArgs, RoomArgs},
    config::team::Agent,
    discovery::{Address, RoomChoice, open},
    launch::{agent_start, here, tmux},
};

#[derive(Args)]
pub struct RunArgs {
    /// The agent's CLI
    #[arg(value_name = "CLI", value_parser = pane_product_parser())]
    cli: Cli,
    /// The agent's name [default: cc for Claude Code, else the CLI's name]
    #[arg(short, long)]
    name: Option<Name>,
    #[command(flatten)]
    room: RoomArgs,
    /// What follows the @ in a mention of the agent [default: made from its name]
    #[arg(long, value_name = "HANDLE")]
    id: Option<Name>,
    /// Run the agent in this terminal, with no tmux
    #[arg(long, conflicts_with = "no_attach")]
    here: bool,
    #[command(flatten)]
    attaching: AttachArgs,
    #[command(flatten)]
    agent: AgentArgs,
}

/// Accepts the name of a product that can run in a pane. `trio --demo --here` also names the scripted agent.
fn pane_product_parser() -> impl TypedValueParser<Value = Cli> {
    let names = Cli::products().into_iter().filter(|cli| cli.can_have_pane()).map(|cli| PossibleValue::new(cli.name()));
    let names = names.chain([PossibleValue::new(Cli::Demo.name()).hide(true)]);
    PossibleValuesParser::new(names).try_map(|name| Cli::named(&name).ok_or("no kind of agent has that name"))
}

pub async fn run(args: RunArgs) -> Result<()> {
    if args.here {
        here::ensure_terminal()?;
    } else {
        tmux::ensure_installed("add --here to run the agent in this terminal")?;
    }
    let name = match args.name.or(args.id.clone()) {
        Some(name) => name,
        None => args.cli.usual_name().parse()?,
    };
    let mut agent = Agent { identifier: args.id, ..Agent::new(name, Program::new(args.cli, Vec::new()))? };
    args.agent.overrides().apply_to(&mut agent)?;
    agent.ensure_installed()?;

    let (address, is_new_room) = find_or_open(args.room.choice()).await?;
    if args.here {
        output::warn(&here::run(&agent, &address, args.agent.resume).await?);
        return Ok(());
    }
    let started = agent_start::start(&agent, &address, args.agent.resume, None).await;
    if started.is_err() && is_new_room {
        // The launch's own error is the one to show.
        let _ = address.client()?.close().await;
    }
    if let Some(session) = started? {
        args.attaching.attach(&session, &format!("@{} is in room {}", agent.handle(), address.room()))?;
    }
    Ok(())
}

/// Also returns whether this call has opened the room.
async fn find_or_open(choice: RoomChoice) -> Result<(Address, bool)> {
    if choice.server_url.is_some() {
        return Ok((choice.address().await?, false));
    }
    if let Ok(address) = choice.address().await
        && address.client()?.status().await.is_ok()
    {
        return Ok((address, false));
    }
    let opened = open::open(&open::default_config(choice.room, None)?)?;
    Ok((Address::of(&opened.entry), opened.is_new))
}
