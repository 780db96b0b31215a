//! The list of subcommands, and the way from each to its file in `commands/`.

use std::process::ExitCode;

use agent_room_protocol::api::ControlAction;
use anyhow::{Result, ensure};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use super::{
    args::{RoomArgs, ServerArgs},
    commands::{
        add, approve, archive, clean, completions, control, cost, dash, digest, doctor, flow, host, init, internal,
        list, mcp, review, rules, run, search, send, show, status, stop, tail, task, token, trio, up, web,
    },
    help::{self, examples},
    suggestions,
};
use crate::config::environment;

/// A terminal chat room for you and your coding agents
#[derive(Parser)]
#[command(name = "agent-room", version, after_help = examples::FIRST_STEPS, max_term_width = 100)]
struct Program {
    #[command(subcommand)]
    command: Command,
}

// Deferred, so that a hook or a `send` builds only its own flags. The first line of each comment is shown in
// `agent-room --help`, where 65 characters fit a narrow terminal.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Open a room in tmux for you and two agents
    ///
    /// The agents are Claude Code, as @cc, and Codex, as @codex. If one of them is not installed, another installed CLI
    /// takes its place: see docs/agents.md. If no CLI is installed, you get the demo.
    ///
    /// If the room's tmux session is already running, you attach to it. Inside tmux, your client switches to it. With
    /// no terminal, the command prints how to attach.
    #[command(after_long_help = examples::TRIO)]
    Trio(trio::TrioArgs),
    /// Write a team file, agent-room.toml, for the installed CLIs
    ///
    /// An existing file is never overwritten. `agent-room up` opens the team, and docs/teams.md explains the file.
    Init,
    /// Open a room in tmux with the agents of your team file
    ///
    /// The team file is the project's agent-room.toml, or else `~/.agent-room/agent-room.toml`: see docs/teams.md.
    ///
    /// If the room's tmux session is already running, you attach to it. Inside tmux, your client switches to it. With
    /// no terminal, the command prints how to attach.
    #[command(after_long_help = examples::UP)]
    Up(up::UpArgs),
    /// Open a room with only the prompt, and no agents
    ///
    /// If the room is already open, the prompt joins it. If stdin is not a terminal, the command runs the room's server
    /// in the foreground until it gets SIGINT, SIGTERM or SIGHUP.
    #[command(after_long_help = examples::HOST)]
    Host(ServerArgs),
    /// Add an agent to the open room
    ///
    /// The agent gets a pane beside the others, unless you pass --headless or --here.
    #[command(after_long_help = examples::ADD)]
    Add(add::AddArgs),
    /// End an agent and take it out of the room
    ///
    /// The agent's queued messages are cancelled.
    Remove(control::OneAgentArgs),
    /// Run one agent in its own tmux session, or in this terminal
    ///
    /// The room is opened if it is closed. The tmux session is called `agent_room_<handle>`. You cannot take the name
    /// of an agent that is running, but you can take that of one that has exited.
    #[command(after_long_help = examples::RUN)]
    Run(run::RunArgs),
    /// Post a message, and optionally wait for the replies
    ///
    /// Prints `sent ID`. If the room is closed, a message for an agent opens it: see docs/usage.md.
    ///
    /// With --wait, the exit status is 0 if every agent answered, 3 if one did not, and 4 on a time-out.
    #[command(after_long_help = examples::SEND)]
    Send(send::SendArgs),
    /// Hand work to an agent, then follow, land or undo it
    ///
    /// A task goes on without you, and needs no open room: these commands open the room if it is closed. See
    /// docs/tasks.md.
    #[command(after_long_help = examples::TASK)]
    #[command(override_usage = "agent-room task new <TEXT>...\n       agent-room task <COMMAND> [OPTIONS]")]
    Task(task::TaskArgs),
    /// Have agents work in fixed steps, such as write and review
    ///
    /// A flow runs as a task, so the `task` commands show, steer and land it. See docs/flows.md.
    #[command(after_long_help = examples::FLOW)]
    #[command(override_usage = "agent-room flow run <NAME> <TEXT>...\n       agent-room flow <COMMAND> [OPTIONS]")]
    Flow(flow::FlowArgs),
    /// Have an agent review your own change
    ///
    /// Prints the reviewer's answer and findings. The room is opened if it is closed. See docs/branches.md.
    ///
    /// The exit status is 0 for an approval, 1 if there is no change, 3 for a rejection or a failure, 4 on a time-out,
    /// 5 if there is no clear verdict, and 6 at a usage limit.
    #[command(after_long_help = examples::REVIEW)]
    Review(review::ReviewArgs),
    /// Open the dashboard of every project's agents and tasks
    ///
    /// The dashboard fills the terminal, and you can answer agents from it. See docs/dashboard.md.
    Dash(dash::DashArgs),
    /// Open the room in a browser
    ///
    /// Prints a link to the web UI, and opens it with `$BROWSER` or the system's browser. See docs/web.md.
    #[command(after_long_help = examples::WEB)]
    Web(web::WebArgs),
    /// Print the room's latest messages, and optionally follow it
    ///
    /// The room's own notices are printed too.
    #[command(after_long_help = examples::TAIL)]
    Tail(tail::TailArgs),
    /// Show what each agent is doing, and everything that needs you
    ///
    /// A closed room is opened if it has unfinished tasks.
    #[command(after_long_help = examples::STATUS)]
    Status(status::StatusArgs),
    /// Sum up what landed, what failed and what waits for you
    ///
    /// The digest also says what the work cost. The room need not be open. See docs/unattended.md.
    Digest(digest::DigestArgs),
    /// Show tokens and dollars by agent, task and day
    ///
    /// The room need not be open. See docs/unattended.md.
    Cost(cost::CostArgs),
    /// Allow an agent's permission request
    ///
    /// Without a label, this answers the request that is open now, or the oldest if one turn has made several. A script
    /// should pass the label or the --request that it saw in `status --json`, so that it cannot answer another request
    /// by mistake. See docs/approvals.md.
    #[command(after_long_help = examples::ALLOW)]
    Allow(approve::AllowArgs),
    /// Deny an agent's permission request
    ///
    /// Without a label, this answers the request that is open now, or the oldest if one turn has made several. A script
    /// should pass the label or the --request that it saw in `status --json`, so that it cannot answer another request
    /// by mistake. See docs/approvals.md.
    #[command(after_long_help = examples::DENY)]
    Deny(approve::DenyArgs),
    /// List or revoke the rules for what is always allowed
    ///
    /// `allow --always` makes such a rule. The room is opened if it is closed. See docs/permissions.md.
    Rules(rules::RulesArgs),
    /// Stop an agent's turn and cancel its queued messages
    Interrupt(control::InterruptArgs),
    /// Start an agent again, and continue its conversation
    Restart(control::OneAgentArgs),
    /// Choose which messages an agent answers
    Mode(control::ModeArgs),
    /// Release the messages that the room is holding
    ///
    /// The room holds messages when agents reach the hand-off limit, and those that were still queued when the room was
    /// last open.
    Continue(control::AnyAgentArgs),
    /// Paste queued messages into a pane that is not recognised
    ///
    /// The room types into a pane only when it recognises the agent's screen. Look at the pane first, and use this
    /// command if the agent is waiting for input.
    Force(control::OneAgentArgs),
    /// Close the room, end its agents and write an archive
    ///
    /// The room's server ends too. Prints `archived: PATH`, unless the room has no messages.
    Stop(RoomArgs),
    /// List the archives, latest first
    ///
    /// Each line has the time of the last message, the room, the number of messages, the size and the path. No room
    /// need be open.
    List(list::ListArgs),
    /// Find messages in the history of every room
    ///
    /// Prints one line for each message that matches, by room and then oldest first, or `(no matches)`. No room need be
    /// open.
    #[command(after_long_help = examples::SEARCH)]
    Search(search::SearchArgs),
    /// Read an archive in a pager
    ///
    /// The pager is `$PAGER`, or else `less`. No room need be open.
    Show(show::ShowArgs),
    /// Write a room's history to a markdown file now
    ///
    /// Prints `archived: PATH`. The room need not be open.
    Archive(archive::ArchiveArgs),
    /// Show what takes up disk space, and remove what is old
    ///
    /// This covers snapshots, the activity logs of tasks, worktrees and diagnostic logs. See docs/undo.md.
    Clean(clean::CleanArgs),
    /// Let an MCP client read and post, over stdio
    ///
    /// See docs/mcp.md for the tools.
    Mcp(mcp::McpArgs),
    /// Check your set-up for problems
    ///
    /// This checks tmux, the versions of the agents' CLIs, the team file, config.toml, the data directory and the open
    /// rooms. The exit status is 1 if there is a problem, and 0 if there are only warnings.
    Doctor(doctor::DoctorArgs),
    /// Print your HTTP token, or make one for a remote agent
    ///
    /// See docs/http.md for the routes, and docs/teams.md for an agent on another machine.
    Token(token::TokenArgs),
    /// Print the completion script for a shell
    #[command(after_long_help = examples::COMPLETIONS)]
    Completions {
        /// Your shell
        shell: clap_complete::Shell,
    },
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

/// Every command, with its flags and its help.
pub fn definitions() -> clap::Command {
    help::with_grouped_commands(Program::command())
}

/// Reads this process's arguments, and does what they say.
pub async fn run() -> Result<ExitCode> {
    let command = match definitions().try_get_matches().and_then(|matches| Program::from_arg_matches(&matches)) {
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
        Command::Completions { shell } => completions::run(shell, &definitions())?,
        Command::Internal(command) => internal::run(command, definitions).await?,
    }
    Ok(ExitCode::SUCCESS)
}
