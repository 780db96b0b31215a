//! The subcommands.

mod access;
mod control;
mod doctor;
mod history;
mod host;
mod internal;
mod launch;
mod open;
mod piped;
mod send;
mod tail;
mod tasks;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use agent_room_mcp::Identity;
use agent_room_protocol::{Role, api::Registration};
use anyhow::{Result, ensure};
use clap::CommandFactory;

use crate::{
    cli::{Cli, Command, FlowCommand, Flows, Mcp, TaskCommand, Tasks},
    config::environment,
};

pub async fn run(command: Command) -> Result<ExitCode> {
    let takes_text = matches!(
        command,
        Command::Send(_)
            | Command::Task(Tasks { command: TaskCommand::New(_), .. })
            | Command::Flow(Flows { command: FlowCommand::Run(_), .. })
    );
    let code = carry_out(command).await?;
    if takes_text {
        piped::warn_if_unread();
    }
    Ok(code)
}

async fn carry_out(command: Command) -> Result<ExitCode> {
    let is_for_agents = matches!(
        command,
        Command::Send(_)
            | Command::Tail(_)
            | Command::Status(_)
            | Command::List(_)
            | Command::Search(_)
            | Command::Show(_)
            | Command::Mcp(_)
            | Command::Completions { .. }
            | Command::Internal(_)
    );
    ensure!(
        is_for_agents || environment::relay_socket().is_none(),
        "only the human can do that, and this shell belongs to an agent in a room"
    );
    match command {
        Command::Send(args) => return send::run(args).await,
        Command::Task(args) => return tasks::task(args).await,
        Command::Flow(args) => return tasks::flow(args).await,
        Command::Doctor(args) => return doctor::run(args).await,
        Command::Trio(args) => open::trio(args).await?,
        Command::Up(args) => open::up(args).await?,
        Command::Init => launch::init()?,
        Command::Add(args) => launch::add(args).await?,
        Command::Remove(args) => control::steer("remove", &args.place, Some(args.agent)).await?,
        Command::Host(args) => host::run(args).await?,
        Command::Run(args) => launch::run(args).await?,
        Command::Web(args) => access::web(args).await?,
        Command::Tail(args) => tail::run(args).await?,
        Command::Status(args) => control::status(args).await?,
        Command::Allow(args) => control::allow(args).await?,
        Command::Deny(args) => control::deny(args).await?,
        Command::Interrupt(args) => control::steer("interrupt", &args.place, args.agent).await?,
        Command::Continue(args) => control::steer("continue", &args.place, args.agent).await?,
        Command::Restart(args) => control::steer("restart", &args.place, Some(args.agent)).await?,
        Command::Force(args) => control::steer("force", &args.place, Some(args.agent)).await?,
        Command::Mode(args) => control::mode(args).await?,
        Command::Stop(place) => control::stop(place).await?,
        Command::List(args) => history::list(args)?,
        Command::Search(args) => history::search(args)?,
        Command::Show(args) => history::show(args)?,
        Command::Archive(args) => history::archive(args).await?,
        Command::Mcp(args) => mcp(args).await?,
        Command::Token(args) => access::token(args).await?,
        Command::Completions { shell } => completions(shell)?,
        Command::Internal(command) => internal::run(command).await?,
    }
    Ok(ExitCode::SUCCESS)
}

async fn mcp(Mcp { name, place }: Mcp) -> Result<()> {
    match environment::relay_socket() {
        Some(_) => agent_room_mcp::serve(place.client().await?, Identity::Relayed).await,
        None => {
            let guest = Identity::Guest(Box::new(Registration::new(name, Role::Agent)));
            agent_room_mcp::serve(place.patient_client().await?, guest).await
        }
    }
}

fn completions(shell: clap_complete::Shell) -> io::Result<()> {
    // clap_complete would offer hidden subcommands too.
    let all = Cli::command();
    let offered = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = clap::Command::new("agent-room").version(env!("CARGO_PKG_VERSION")).subcommands(offered);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "agent-room", &mut script);
    // clap_complete 4.6 spells a name with a hyphen in two ways in bash, and then completes nothing.
    io::stdout().write_all(String::from_utf8_lossy(&script).replace("agent__subcmd__room", "agent__room").as_bytes())
}
