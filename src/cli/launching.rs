//! The arguments of the commands that open rooms and start agents.

use std::{ffi::OsString, path::PathBuf};

use agent_room_protocol::{Handle, Mode, Name, Redacted, RoomName, team::MAX_ROLE_BYTES};
use agent_room_relay::Cli;
use clap::{
    Args, Parser,
    builder::{PossibleValuesParser, TypedValueParser},
};

use super::{DataDirArgs, NameArgs, RoomArgs};
use crate::config::team::Agent;

#[derive(Args)]
pub struct ServerArgs {
    /// The room [default: the one open in this project, else the project folder's name]
    #[arg(short, long)]
    pub room: Option<RoomName>,
    #[command(flatten)]
    pub speaker: NameArgs,
    /// The server's port [default: 43110, or a free one if that is taken]
    #[arg(short, long)]
    pub port: Option<u16>,
    /// The server's address; only loopback, unless --unsafe-no-auth is given
    #[arg(long, default_value = crate::discovery::DEFAULT_HOST)]
    pub host: String,
    /// Let anyone who can reach the port read and post, and so make agents run commands
    #[arg(long)]
    pub unsafe_no_auth: bool,
    /// Where transcripts and archives are kept [default: ~/.agent-room]
    #[arg(long, value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// Do not ring when an agent needs you or ends a long turn [env: AGENT_ROOM_NO_BELL]
    #[arg(long)]
    pub no_bell: bool,
}

impl ServerArgs {
    pub fn with_defaults(room: Option<RoomName>) -> Self {
        let (speaker, host) = (NameArgs { name: None }, crate::discovery::DEFAULT_HOST.into());
        Self { room, speaker, port: None, host, unsafe_no_auth: false, data_dir: None, no_bell: false }
    }
}

#[derive(Args)]
pub struct AttachArgs {
    /// Start the session and return, without attaching to it
    #[arg(long)]
    pub no_attach: bool,
    /// Has no effect: a session always outlives a detach
    #[arg(long)]
    keep: bool,
}

// What `trio` and `up` share.
#[derive(Args)]
pub struct OpenArgs {
    #[command(flatten)]
    pub hosting: ServerArgs,
    /// Bring each agent back on its last conversation
    #[arg(long)]
    pub resume: bool,
    /// The tmux session's name [default: agent_room_<room>_trio, or _team]
    #[arg(long, value_name = "NAME")]
    pub session: Option<String>,
    /// Replace the tmux session if it exists; the transcript stays
    #[arg(long)]
    pub fresh: bool,
    #[command(flatten)]
    pub attaching: AttachArgs,
}

#[derive(Args)]
pub struct Up {
    #[command(flatten)]
    pub opening: OpenArgs,
    /// Run a team file that is new or has changed, without asking
    #[arg(long)]
    pub trust: bool,
}

#[derive(Args)]
pub struct Trio {
    #[command(flatten)]
    pub opening: OpenArgs,
    /// Let each agent wake the other with a mention
    #[arg(long)]
    pub handoffs: bool,
    /// Use two scripted agents, which need no account
    #[arg(long)]
    pub demo: bool,
    /// Claude Code's name in the room
    #[arg(long, value_name = "NAME", default_value = "cc")]
    pub cc_name: Name,
    /// Codex's name in the room
    #[arg(long, value_name = "NAME", default_value = "codex")]
    pub codex_name: Name,
    /// What prompts Claude Code: mentioned, people, agents, everyone or silent
    #[arg(long, value_name = "MODE")]
    pub cc_mode: Option<Mode>,
    /// What prompts Codex
    #[arg(long, value_name = "MODE")]
    pub codex_mode: Option<Mode>,
    /// An argument for Claude Code; repeat it for each one
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    pub cc_arg: Vec<OsString>,
    /// An argument for Codex; repeat it for each one
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    pub codex_arg: Vec<OsString>,
}

/// Accepts the name of a product that can run in a pane.
fn pane_product_parser() -> impl TypedValueParser<Value = Cli> {
    let names = Cli::products().into_iter().filter(|cli| cli.can_have_pane()).map(Cli::name);
    PossibleValuesParser::new(names).try_map(|name| Cli::named(&name).ok_or("no kind of agent has that name"))
}

#[derive(Args)]
pub struct Run {
    #[arg(value_name = "CLI", value_parser = pane_product_parser())]
    pub cli: Cli,
    /// The agent's name [default: cc or codex]
    #[arg(short, long)]
    pub name: Option<Name>,
    #[command(flatten)]
    pub place: RoomArgs,
    /// What follows @ in a mention [default: from the name]
    #[arg(long, value_name = "HANDLE")]
    pub id: Option<Name>,
    #[command(flatten)]
    pub attaching: AttachArgs,
    #[command(flatten)]
    pub outfit: AgentArgs,
}

// What the command line can say of one agent.
#[derive(Args, Debug, PartialEq)]
pub struct AgentArgs {
    /// What prompts it: mentioned, people, agents, everyone or silent
    #[arg(long)]
    mode: Option<Mode>,
    /// What it is told that its job is
    #[arg(long, value_name = "TEXT", value_parser = role)]
    role: Option<Redacted>,
    /// Whom its mentions wake: names with commas between them, or all
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    may_call: Vec<Name>,
    /// Go on with its last conversation in this room
    #[arg(long)]
    pub resume: bool,
    /// The CLI's own arguments
    #[arg(last = true)]
    args: Vec<OsString>,
}

fn role(text: &str) -> Result<Redacted, String> {
    let too_long = || format!("a role can have at most {MAX_ROLE_BYTES} bytes");
    (text.len() <= MAX_ROLE_BYTES).then(|| Redacted::new(text)).ok_or_else(too_long)
}

impl AgentArgs {
    pub fn apply(&self, mut agent: Agent) -> Agent {
        agent.mode = self.mode.or(agent.mode);
        agent.settings.role = self.role.clone().or(agent.settings.role);
        agent.settings.may_call.extend(self.may_call.iter().map(|name| Handle::typed(name)));
        agent.program.args.extend_from_slice(&self.args);
        agent
    }
}

// `/add` takes these too.
#[derive(Parser, Debug, PartialEq)]
pub struct AddArgs {
    /// An agent in the team file, or claude, codex, gemini or shell
    #[arg(value_name = "AGENT|CLI")]
    pub what: String,
    /// Its name in the room [default: its usual one]
    #[arg(value_parser = |name: &str| name.trim_start_matches(['@', '＠']).parse::<Name>())]
    pub name: Option<Name>,
    /// Give it no pane; it starts when it has mail
    #[arg(long)]
    pub headless: bool,
    /// Run from a team file that is new or has changed, without asking
    #[arg(long)]
    pub trust: bool,
    #[command(flatten)]
    pub outfit: AgentArgs,
}

#[derive(Args)]
pub struct Add {
    #[command(flatten)]
    pub place: RoomArgs,
    #[command(flatten)]
    pub recruit: AddArgs,
}

#[derive(Args)]
pub struct Token {
    /// Make a token that is good only for being this agent in one room; it replaces any earlier one
    #[arg(long, value_name = "NAME")]
    pub agent: Option<Name>,
    /// End that agent's token, and take the agent out of the room
    #[arg(long, requires = "agent")]
    pub revoke: bool,
    /// The room [default: this project's]
    #[arg(short, long, requires = "agent")]
    pub room: Option<RoomName>,
    #[command(flatten)]
    pub storage: DataDirArgs,
}
