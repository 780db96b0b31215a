//! Groups of arguments that several commands take.
//!
//! The comments on the structs are not doc comments, because clap would put those into the commands' help.

use std::{ffi::OsString, path::PathBuf, time::Duration};

use agent_room_archives::{DataDir, RoomFiles};
use agent_room_protocol::{Handle, Mode, Name, PermissionLevel, Redacted, RoomName, Time, team::MAX_ROLE_BYTES};
use anyhow::{Result, ensure};
use clap::Args;

use crate::{
    app::output,
    config::{environment, paths},
    discovery::{DEFAULT_HOST, DEFAULT_PORT, RoomChoice, ServerConfig, locate, open, stored_room},
    launch::{add::AgentOverrides, tmux::Session},
};

// Which open room a command is for.
#[derive(Args)]
pub struct RoomArgs {
    /// The room [default: the one open in this project]
    #[arg(short, long)]
    pub room: Option<RoomName>,
    /// The server's URL [default: found from the room]
    #[arg(short, long, value_name = "URL")]
    pub server: Option<String>,
}

impl RoomArgs {
    pub fn choice(&self) -> RoomChoice {
        RoomChoice { room: self.room.clone(), server_url: self.server.clone() }
    }
}

#[derive(Args)]
pub struct NameArgs {
    /// Your name in the room [default: `$USER`]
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
    /// Where transcripts and archives are kept [default: that of the room open in this project, else `~/.agent-room`]
    #[arg(long, value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
}

impl DataDirArgs {
    /// The directory to read history from: the one that is given, or else the one that this project's room uses.
    pub fn for_reading(&self) -> Result<DataDir> {
        let chosen = self.data_dir.clone().or_else(locate::data_dir_in_use);
        let dir = paths::data_dir(chosen.as_deref())?;
        if self.data_dir.is_some() && !dir.exists() {
            output::warn(&format!("warning: the data directory {} does not exist", dir.display()));
        }
        Ok(DataDir(dir))
    }

    /// The directory, and the one room in it that may be read, if there is only one. An agent gets only its own room.
    pub async fn for_reading_room(&self, room: Option<RoomName>) -> Result<(DataDir, Option<RoomName>)> {
        if environment::relay_socket().is_none() {
            return Ok((self.for_reading()?, room));
        }
        let own_room = RoomChoice { room, server_url: None }.client().await?.room().clone();
        Ok((self.for_reading()?, Some(own_room)))
    }
}

// Which rooms a report covers. They need not be open.
#[derive(Args)]
pub struct ReportArgs {
    /// The room [default: this project's]
    #[arg(short, long)]
    room: Option<RoomName>,
    /// Cover every project
    #[arg(short, long, conflicts_with = "room")]
    all: bool,
    #[command(flatten)]
    storage: DataDirArgs,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl ReportArgs {
    /// Makes a report of each room. Among all rooms, one that cannot be read is only a warning.
    pub fn read_each<T>(&self, read: impl Fn(&RoomFiles) -> Result<T>) -> Result<Vec<T>> {
        let data_dir = self.storage.data_dir.as_deref();
        if let Some(given) = data_dir {
            ensure!(paths::data_dir(data_dir)?.exists(), "the data directory {} does not exist", given.display());
        }
        if !self.all {
            return stored_room::find(self.room.clone(), data_dir)?.iter().map(read).collect();
        }
        let mut reports = Vec::new();
        for files in stored_room::all(data_dir)? {
            match read(&files) {
                Ok(report) => reports.push(report),
                Err(error) => output::warn(&format!("warning: room {} is left out: {error:#}", files.room)),
            }
        }
        Ok(reports)
    }
}

// How to open a room, and its prompt.
#[derive(Args)]
pub struct ServerArgs {
    /// The room [default: the one open in this project, else the project folder's name]
    #[arg(short, long)]
    pub room: Option<RoomName>,
    #[command(flatten)]
    pub user: NameArgs,
    /// The server's port [default: 43110, or a free one if that is taken]
    ///
    /// A port that you name must be free, and 0 picks a free one. See docs/cli.md.
    #[arg(short, long)]
    port: Option<u16>,
    /// The address to listen on; it must be loopback, unless you pass --unsafe-no-auth
    #[arg(long, default_value = DEFAULT_HOST)]
    host: String,
    /// Let anyone who can reach the port read and post, and so make agents run commands
    #[arg(long)]
    unsafe_no_auth: bool,
    /// Where transcripts and archives are kept [default: that of the room open in this project, else `~/.agent-room`]
    #[arg(long, value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// Do not ring the bell when an agent needs you or ends a long turn
    ///
    /// Setting `AGENT_ROOM_NO_BELL` does the same.
    #[arg(long)]
    no_bell: bool,
}

impl ServerArgs {
    /// The server on demand that these flags ask for.
    pub fn config(&self) -> Result<ServerConfig> {
        Ok(ServerConfig {
            host: self.host.clone(),
            port: self.port.unwrap_or(DEFAULT_PORT),
            any_port: self.port.is_none(),
            no_auth: self.unsafe_no_auth,
            ..open::default_config(self.room.clone(), self.data_dir.as_deref())?
        })
    }

    pub fn wants_bell(&self) -> bool {
        !self.no_bell && environment::variable("AGENT_ROOM_NO_BELL").is_none()
    }
}

#[derive(Args)]
pub struct AttachArgs {
    /// Start the tmux session, but do not attach to it
    #[arg(long)]
    no_attach: bool,
    /// Does nothing, because the tmux session always keeps running when you detach
    #[arg(long)]
    keep: bool,
}

impl AttachArgs {
    /// Attaches to the session. Where that is not wanted or not possible, it prints `news` and how to attach.
    pub fn attach(&self, session: &Session, news: &str) -> Result<()> {
        if self.no_attach || !session.show()? {
            output::say(&format!("{news}; attach with: {}", session.how_to_attach()))?;
        }
        Ok(())
    }
}

// What the command line can say of one agent.
#[derive(Args)]
pub struct AgentArgs {
    /// Which messages the agent answers: mentioned, people, agents, everyone or silent
    #[arg(long)]
    mode: Option<Mode>,
    /// Instructions that tell the agent what its job is
    #[arg(long, value_name = "TEXT", value_parser = parse_role)]
    role: Option<Redacted>,
    /// The agents that it may hand off to with a mention: names with commas between them, or all
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    may_call: Vec<Name>,
    /// Continue the agent's last conversation in this room
    #[arg(long)]
    pub resume: bool,
    /// What the agent may do without asking: read-only, ask, edit or all
    ///
    /// See docs/permissions.md.
    #[arg(long, value_name = "LEVEL")]
    permissions: Option<PermissionLevel>,
    /// Let the agent write only in its folder, and hide your credentials from it
    ///
    /// See docs/sandbox.md.
    #[arg(long)]
    sandbox: bool,
    /// Arguments for the agent's CLI, after `--`
    #[arg(last = true)]
    args: Vec<OsString>,
}

impl AgentArgs {
    pub fn overrides(&self) -> AgentOverrides {
        AgentOverrides {
            mode: self.mode,
            role: self.role.clone(),
            may_call: self.may_call.iter().map(|name| Handle::typed(name)).collect(),
            args: self.args.clone(),
            permissions: self.permissions,
            sandbox: self.sandbox,
        }
    }
}

fn parse_role(text: &str) -> Result<Redacted, String> {
    if text.len() > MAX_ROLE_BYTES {
        return Err(format!("a role can have at most {MAX_ROLE_BYTES} bytes"));
    }
    Ok(Redacted::new(text))
}

pub fn parse_when(text: &str) -> Result<Time, String> {
    Time::now().parse_relative(text)
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("it must be a number of seconds above zero")
}

pub fn parse_task_number(text: &str) -> Result<agent_room_protocol::TaskNumber, &'static str> {
    text.trim_start_matches('#').parse().map_err(|_| "a task is named by its number")
}
