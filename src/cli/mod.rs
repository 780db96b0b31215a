//! The command line. docs/cli.md is its manual.

mod commands;
mod launching;
mod tasks;

use std::{ffi::OsString, path::PathBuf};

use agent_room_protocol::{Mode, Name, RequestId, RoomName, Time, client::Url};
use clap::{Args, Parser, Subcommand};
pub use commands::run;
pub use launching::*;
pub use tasks::*;

use crate::config::environment;

const ABOUT: &str = "A terminal chat room for you and your coding agents.

Most people need only these:
  agent-room trio                    You, Claude Code and Codex; --demo needs no account
  agent-room task new TEXT           Hand work over and walk away
  agent-room flow run review TEXT    One agent writes, the other reviews
  agent-room status                  See what needs you
  agent-room web                     The same room, in a browser";

#[derive(Parser)]
#[command(name = "agent-room", version, about = ABOUT)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

// Deferred, so that a hook or a `send` builds only its own flags.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Open the room in tmux: you, Claude Code and Codex
    Trio(Trio),
    /// Write a team file, agent-room.toml, for the CLIs that are installed
    Init,
    /// Open the room in tmux, with the team of agent-room.toml
    Up(Up),
    /// Open the room with only the prompt; with no terminal, run its server
    Host(ServerArgs),
    /// Add an agent to the open room: one from the team file, or a CLI
    Add(Add),
    /// Take an agent out of the room, and end it
    Remove(OneAgent),
    /// Run an agent in a tmux session of its own, here or on another machine
    Run(Run),
    /// Post a message, and optionally wait for the replies
    Send(Send),
    /// Hand work over and walk away; see it, steer it, and take it back
    #[command(override_usage = "agent-room task new <TEXT>...\n       agent-room task <COMMAND> [OPTIONS]")]
    Task(Tasks),
    /// Run agents by rules that the room enforces, such as write and review
    #[command(override_usage = "agent-room flow run <NAME> <TEXT>...\n       agent-room flow <COMMAND> [OPTIONS]")]
    Flow(Flows),
    /// Open the room in a browser
    Web(Web),
    /// Print the room's last messages, and optionally follow it
    Tail(Tail),
    /// Show who is in the room, what each agent is doing, and all that needs you
    Status(Status),
    /// Allow what an agent asks to do
    Allow(Answer),
    /// Refuse what an agent asks to do
    Deny(Deny),
    /// End an agent's turn and cancel its waiting mentions; with no name, everyone's
    Interrupt(AnyAgent),
    /// Launch an agent again, on its own conversation
    Restart(OneAgent),
    /// Set which messages prompt an agent
    Mode(SetMode),
    /// Release mentions held from an earlier run or by the cap on agents' turns
    Continue(AnyAgent),
    /// Paste a held mention although the agent's screen is not recognised
    Force(OneAgent),
    /// Close the room: archive it, and end its agents and its server
    Stop(RoomArgs),
    /// List archives, latest activity first
    List(List),
    /// Find messages in every room's history
    Search(Search),
    /// Read an archive in a pager
    Show(Show),
    /// Write an archive of a room now, open or not
    Archive(Archive),
    /// Let any MCP client read and post, over stdio
    Mcp(Mcp),
    /// Check tmux, the agents' CLIs, the data directory and the open rooms
    Doctor(DataDirArgs),
    /// Print the token for the HTTP routes, or make one for an agent on another machine
    Token(Token),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    #[command(flatten)]
    Internal(Internal),
}

/// What agent-room runs by itself. These are not offered, and change between releases.
#[derive(Subcommand)]
pub enum Internal {
    #[command(hide = true)]
    Serve { spec: String },
    #[command(hide = true)]
    Pane { file: PathBuf },
    #[command(hide = true)]
    Prompt { job: String },
    #[command(hide = true)]
    Relay {
        job: String,
        #[arg(last = true)]
        args: Vec<OsString>,
    },
    #[command(hide = true)]
    Worker { job: String },
    #[command(hide = true)]
    Hook,
    #[command(hide = true)]
    DemoAgent,
}

// An open room.
#[derive(Args, Clone)]
pub struct RoomArgs {
    /// The room [default: the one open in this project]
    #[arg(short, long)]
    pub room: Option<RoomName>,
    /// The server's address [default: found from the room]
    #[arg(short, long, value_name = "URL")]
    pub server: Option<String>,
}

#[derive(Args, Clone)]
pub struct NameArgs {
    /// Your name in the room [default: $USER]
    #[arg(short, long)]
    name: Option<Name>,
}

impl NameArgs {
    pub fn name(&self) -> Name {
        self.name.clone().unwrap_or_else(environment::user_name)
    }
}

#[derive(Args)]
pub struct DataDirArgs {
    /// Where transcripts and archives are kept [default: ~/.agent-room]
    #[arg(long, value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
}

#[derive(Args)]
#[command(after_help = "With --wait, the exit status is 0 if all answered, 3 if one did not, and 4 on a time-out.")]
pub struct Send {
    /// The message, joined with spaces; quote it, or put -- first, if a word starts with -
    #[arg(required_unless_present = "stdin")]
    pub words: Vec<String>,
    #[command(flatten)]
    pub place: RoomArgs,
    #[command(flatten)]
    pub speaker: NameArgs,
    /// Append piped text, in which nothing counts as a mention
    #[arg(long)]
    pub stdin: bool,
    /// Print the replies of those mentioned
    #[arg(short, long)]
    pub wait: bool,
    /// Stop waiting after this long; the agents carry on
    #[arg(long, value_name = "SECONDS", requires = "wait", value_parser = seconds)]
    pub timeout: Option<std::time::Duration>,
    /// Print records as JSON
    #[arg(long)]
    pub json: bool,
}

fn seconds(text: &str) -> Result<std::time::Duration, &'static str> {
    let span = text.parse().ok().and_then(|seconds| std::time::Duration::try_from_secs_f64(seconds).ok());
    span.filter(|span| !span.is_zero()).ok_or("it must be a number of seconds above zero")
}

#[derive(Args)]
pub struct Web {
    #[command(flatten)]
    pub invite: Invite,
    #[command(flatten)]
    pub place: RoomArgs,
    #[command(flatten)]
    pub speaker: NameArgs,
    #[command(flatten)]
    pub storage: DataDirArgs,
}

// `/web` takes these too.
#[derive(Parser, Debug, PartialEq)]
pub struct Invite {
    /// Only print the link
    #[arg(long)]
    pub no_open: bool,
    /// The address of your own tunnel to the server; the link is for that, and comes as a QR code too
    #[arg(long, value_name = "URL", value_parser = origin)]
    pub public_url: Option<String>,
    /// Sign every browser out, of every room
    #[arg(long, conflicts_with_all = ["no_open", "public_url"])]
    pub revoke: bool,
}

fn origin(text: &str) -> Result<String, &'static str> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    match url.ok_or("give it with its scheme, such as https://box.example.net")? {
        url if url.path() != "/" || url.query().is_some() || !url.username().is_empty() => {
            Err("give only the scheme, the host and the port")
        }
        url => Ok(url.origin().ascii_serialization()),
    }
}

#[derive(Args)]
pub struct Tail {
    #[command(flatten)]
    pub place: RoomArgs,
    /// How many messages to start with
    #[arg(short = 'n', long, default_value_t = 20)]
    pub lines: usize,
    /// Keep printing until the room closes
    #[arg(short, long)]
    pub follow: bool,
    /// Print every event as a line of JSON, receipts too
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Status {
    #[command(flatten)]
    pub place: RoomArgs,
    /// Print it as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Answer {
    /// Whose request, if several wait
    #[arg(value_name = "@NAME")]
    pub agent: Option<String>,
    /// Answer only this request, by its id in `status --json`
    #[arg(long, value_name = "ID")]
    pub request: Option<RequestId>,
    #[command(flatten)]
    pub place: RoomArgs,
}

#[derive(Args)]
pub struct Deny {
    /// Whose request, if several wait, and then a reason for the agent
    #[arg(value_name = "[@NAME] [REASON]")]
    pub words: Vec<String>,
    /// Answer only this request, by its id in `status --json`
    #[arg(long, value_name = "ID")]
    pub request: Option<RequestId>,
    #[command(flatten)]
    pub place: RoomArgs,
    #[command(flatten)]
    pub speaker: NameArgs,
}

#[derive(Args)]
pub struct AnyAgent {
    #[arg(value_name = "@NAME")]
    pub agent: Option<String>,
    #[command(flatten)]
    pub place: RoomArgs,
}

#[derive(Args)]
pub struct OneAgent {
    #[arg(value_name = "@NAME")]
    pub agent: String,
    #[command(flatten)]
    pub place: RoomArgs,
}

#[derive(Args)]
pub struct SetMode {
    #[arg(value_name = "@NAME")]
    pub agent: String,
    /// mentioned, people, agents, everyone or silent
    pub mode: Mode,
    #[command(flatten)]
    pub place: RoomArgs,
}

#[derive(Args)]
pub struct List {
    /// Only this room's archives
    #[arg(short, long)]
    pub room: Option<RoomName>,
    #[command(flatten)]
    pub storage: DataDirArgs,
    /// Print them as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Search {
    /// What to find, in any case; words are joined with spaces
    #[arg(required = true, value_name = "TEXT")]
    pub words: Vec<String>,
    /// Only this room
    #[arg(short, long)]
    pub room: Option<RoomName>,
    /// Only this speaker
    #[arg(long, value_name = "NAME")]
    pub from: Option<String>,
    /// Only from then on: 2026-04-22, 2026-04-22T09:30, today, yesterday, 30m, 2h, 3d or 1w
    #[arg(long, value_name = "WHEN", value_parser = |text: &str| Time::now().parse_relative(text))]
    pub since: Option<Time>,
    /// Read TEXT as a regular expression
    #[arg(long)]
    pub regex: bool,
    /// Print the hits as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub storage: DataDirArgs,
}

#[derive(Args)]
pub struct Show {
    /// A room, for its latest archive, or a file [default: the latest]
    #[arg(value_name = "ROOM|PATH")]
    pub what: Option<PathBuf>,
    /// The same as ROOM
    #[arg(short, long, conflicts_with = "what")]
    pub room: Option<RoomName>,
    #[command(flatten)]
    pub storage: DataDirArgs,
}

#[derive(Args)]
pub struct Archive {
    #[command(flatten)]
    pub place: RoomArgs,
    #[command(flatten)]
    pub storage: DataDirArgs,
}

#[derive(Args)]
pub struct Mcp {
    /// The client's name in the room
    #[arg(short, long, default_value = "mcp")]
    pub name: Name,
    #[command(flatten)]
    pub place: RoomArgs,
}
