//! The list of subcommands, and the way from each to its file in `commands/`.

use std::process::ExitCode;

use agent_room_protocol::api::ControlAction;
use anyhow::{Result, ensure};
use clap::{CommandFactory, Parser, Subcommand};

use super::{
    args::{RoomArgs, ServerArgs},
    commands::{
        add, approve, archive, clean, completions, control, cost, dash, digest, doctor, flow, host, init, internal,
        list, mcp, review, rules, run, search, send, show, status, stop, tail, task, token, trio, up, web,
    },
    suggestions,
};
use crate::config::environment;

const ABOUT: &str = "A terminal chat room for you and your coding agents.

Most people need only these:
  agent-room trio                    You, Claude Code and Codex; --demo needs no account
  agent-room task new TEXT           Hand work over and walk away
  agent-room flow run review TEXT    One agent writes, the other reviews
  agent-room status                  See what needs you
  agent-room dash                    Every project's agents and tasks, on one screen
  agent-room web                     The same room, in a browser";

#[derive(Parser)]
#[command(name = "agent-room", version, about = ABOUT)]
struct Program {
    #[command(subcommand)]
    command: Command,
}

// Deferred, so that a hook or a `send` builds only its own flags.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Open the room in tmux: you, Claude Code and Codex
    Trio(trio::TrioArgs),
    /// Write a team file, agent-room.toml, for the CLIs that are installed
    Init,
    /// Open the room in tmux, with the team of agent-room.toml
    Up(up::UpArgs),
    /// Open the room with only the prompt; with no terminal, run its server
    Host(ServerArgs),
    /// Add an agent to the open room: one from the team file, or a CLI
    Add(add::AddArgs),
    /// Take an agent out of the room, and end it
    Remove(control::OneAgentArgs),
    /// Run an agent in a tmux session of its own, or in this terminal
    Run(run::RunArgs),
    /// Post a message, and optionally wait for the replies
    Send(send::SendArgs),
    /// Hand work over and walk away; see it, steer it, and take it back
    #[command(override_usage = "agent-room task new <TEXT>...\n       agent-room task <COMMAND> [OPTIONS]")]
    Task(task::TaskArgs),
    /// Run agents by rules that the room enforces, such as write and review
    #[command(override_usage = "agent-room flow run <NAME> <TEXT>...\n       agent-room flow <COMMAND> [OPTIONS]")]
    Flow(flow::FlowArgs),
    /// Have an agent review your own change; the exit status is 0 only if it approves
    Review(review::ReviewArgs),
    /// Watch and answer every project's agents and tasks, on one screen
    Dash(dash::DashArgs),
    /// Open the room in a browser
    Web(web::WebArgs),
    /// Print the room's last messages, and optionally follow it
    Tail(tail::TailArgs),
    /// Show who is in the room, what each agent is doing, and all that needs you
    Status(status::StatusArgs),
    /// Say what has landed, failed and waits since yesterday, and what it cost
    Digest(digest::DigestArgs),
    /// Show tokens and dollars by agent, task and day
    Cost(cost::CostArgs),
    /// Allow what an agent asks to do
    Allow(approve::AllowArgs),
    /// Refuse what an agent asks to do
    Deny(approve::DenyArgs),
    /// List what agents are always allowed, or revoke one such rule
    Rules(rules::RulesArgs),
    /// End an agent's turn and cancel its waiting mentions; with no name, everyone's
    Interrupt(control::InterruptArgs),
    /// Launch an agent again, on its own conversation
    Restart(control::OneAgentArgs),
    /// Set which messages prompt an agent
    Mode(control::ModeArgs),
    /// Send the messages held by the hand-off limit, or since the room was last open
    Continue(control::AnyAgentArgs),
    /// Paste a held mention although the agent's screen is not recognised
    Force(control::OneAgentArgs),
    /// Close the room: archive it, and end its agents and its server
    Stop(RoomArgs),
    /// List archives, latest activity first
    List(list::ListArgs),
    /// Find messages in every room's history
    Search(search::SearchArgs),
    /// Read an archive in a pager
    Show(show::ShowArgs),
    /// Write an archive of a room now, open or not
    Archive(archive::ArchiveArgs),
    /// Show what snapshots, worktrees and logs take of the disk, and remove old ones
    Clean(clean::CleanArgs),
    /// Let any MCP client read and post, over stdio
    Mcp(mcp::McpArgs),
    /// Check tmux, the agents' CLIs, the data directory and the open rooms
    Doctor(doctor::DoctorArgs),
    /// Print the token for the HTTP routes, or make one for an agent on another machine
    Token(token::TokenArgs),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    #[command(flatten)]
    Internal(internal::InternalCommand),
}

impl Command {
    /// Whether an agent in a room may run it from its own shell.
    fn is_open_to_agents(&self) -> bool {
        matches!(
            self,
            Self::Send(_)
                | Self::Tail(_)
                | Self::Status(_)
                | Self::List(_)
                | Self::Search(_)
                | Self::Show(_)
                | Self::Mcp(_)
                | Self::Completions { .. }
                | Self::Internal(_)
        )
    }
}

/// Reads this process's arguments, and does what they say.
pub async fn run() -> Result<ExitCode> {
    let command = match Program::try_parse() {
        Ok(program) => program.command,
        Err(error) => suggestions::restrict(error, internal::InternalCommand::has_subcommand).exit(),
    };
    ensure!(
        command.is_open_to_agents() || environment::relay_socket().is_none(),
        "only the human can do that, and this shell belongs to an agent in a room"
    );
    match command {
        Command::Send(args) => return send::run(args).await,
        Command::Task(args) => return task::run(args).await,
        Command::Flow(args) => return flow::run(args).await,
        Command::Review(args) => return review::run(args).await,
        Command::Doctor(args) => return doctor::run(args).await,
        Command::Trio(args) => trio::run(args).await?,
        Command::Init => init::run()?,
        Command::Up(args) => up::run(args).await?,
        Command::Host(args) => host::run(args).await?,
        Command::Add(args) => add::run(args).await?,
        Command::Run(args) => run::run(args).await?,
        Command::Dash(args) => dash::run(args).await?,
        Command::Web(args) => web::run(args).await?,
        Command::Tail(args) => tail::run(args).await?,
        Command::Status(args) => status::run(args).await?,
        Command::Digest(args) => digest::run(args)?,
        Command::Cost(args) => cost::run(args)?,
        Command::Allow(args) => approve::allow(args).await?,
        Command::Deny(args) => approve::deny(args).await?,
        Command::Rules(args) => return rules::run(args).await,
        Command::Interrupt(args) => control::interrupt(args).await?,
        Command::Continue(args) => control::run(ControlAction::Continue, args).await?,
        Command::Restart(args) => control::run(ControlAction::Restart, args.into()).await?,
        Command::Force(args) => control::run(ControlAction::Force, args.into()).await?,
        Command::Remove(args) => control::run(ControlAction::Remove, args.into()).await?,
        Command::Mode(args) => control::set_mode(args).await?,
        Command::Stop(args) => stop::run(args).await?,
        Command::List(args) => list::run(args).await?,
        Command::Search(args) => search::run(args).await?,
        Command::Show(args) => show::run(args).await?,
        Command::Archive(args) => archive::run(args).await?,
        Command::Clean(args) => clean::run(args)?,
        Command::Mcp(args) => mcp::run(args).await?,
        Command::Token(args) => token::run(args).await?,
        Command::Completions { shell } => completions::run(shell, &Program::command())?,
        Command::Internal(command) => internal::run(command).await?,
    }
    Ok(ExitCode::SUCCESS)
}
