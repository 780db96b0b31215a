//! The arguments of `task` and `flow`. `/task` and `/flow` take them too.

use std::{path::PathBuf, time::Duration};

use agent_room_protocol::{Name, RoomName, TaskNumber};
use clap::{Args, Parser, Subcommand};

use super::seconds;

const STATUSES: &str =
    "A wait's exit status is 0 for ready, 3 for failed or closed, 4 on a time-out, and 5 for needs-you.";

// A room that need not be open, and how to speak to it.
#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(next_help_heading = "Options of every command")]
pub struct TaskArgs {
    /// The room [default: this project's]
    #[arg(short, long, global = true)]
    pub room: Option<RoomName>,
    /// The server's address [default: found from the room]
    #[arg(short, long, value_name = "URL", global = true)]
    pub server: Option<String>,
    /// Where transcripts and archives are kept [default: ~/.agent-room]
    #[arg(long, value_name = "DIR", global = true)]
    pub data_dir: Option<PathBuf>,
    /// Your name in the room [default: $USER]
    #[arg(short, long, global = true)]
    pub name: Option<Name>,
    /// Use a team file or flow that is new or has changed, without asking
    #[arg(long, global = true)]
    pub trust: bool,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Parser, Debug, PartialEq)]
#[command(after_help = STATUSES)]
pub struct Tasks {
    #[command(subcommand)]
    pub command: TaskCommand,
    #[command(flatten)]
    pub venue: TaskArgs,
}

#[derive(Subcommand, Debug, PartialEq)]
pub enum TaskCommand {
    /// Hand work over, and print the task's number
    New(NewTask),
    /// List the tasks that are not closed
    List {
        /// Closed ones too
        #[arg(short, long)]
        all: bool,
    },
    /// Show a task, with its runs and its result
    Show(Numbered),
    /// Wait until a task has ended or needs you, and print its result
    #[command(after_help = STATUSES)]
    Wait {
        #[command(flatten)]
        task: Numbered,
        /// Stop waiting after this long; the task carries on
        #[arg(long, value_name = "SECONDS", value_parser = seconds)]
        timeout: Option<Duration>,
    },
    /// Add words for the task's next run
    Note(Worded),
    /// Answer its question; for a permission, say allow, or deny and a reason
    Answer(Worded),
    /// Run it again, with all that is known; a flow carries on
    Rerun {
        #[command(flatten)]
        task: Numbered,
        /// Give it to this agent
        #[arg(short, long, value_name = "NAME")]
        agent: Option<String>,
    },
    /// Stop it, and all that it has delegated
    Cancel(Numbered),
    /// Put away a task that you are done with
    Close(Numbered),
    /// Show what changed in its folder during its runs
    Diff(Runs),
    /// Take those changes back; without --apply, only show what that would do
    Undo {
        #[command(flatten)]
        runs: Runs,
        /// Take it back
        #[arg(long)]
        apply: bool,
    },
    /// Print the board that the agents share
    Board,
}

#[derive(Args, Debug, PartialEq)]
pub struct NewTask {
    #[command(flatten)]
    pub request: Request,
    /// Whose it is [default: the team's first]
    #[arg(short, long, value_name = "NAME")]
    pub agent: Option<String>,
    /// It is to change no files, so it need not wait for its folder
    #[arg(long)]
    pub read_only: bool,
    #[command(flatten)]
    pub waiting: Waiting,
}

#[derive(Args, Debug, PartialEq)]
pub struct Request {
    /// The request, joined with spaces; quote it, or put -- first, if a word starts with -
    #[arg(required_unless_present = "stdin", value_name = "TEXT")]
    pub words: Vec<String>,
    /// Add the text that is piped in, or take that as the request
    #[arg(long)]
    pub stdin: bool,
}

#[derive(Args, Debug, PartialEq)]
pub struct Waiting {
    /// Then do as `task wait` does
    #[arg(short, long)]
    pub wait: bool,
    /// Stop waiting after this long; the task carries on
    #[arg(long, value_name = "SECONDS", requires = "wait", value_parser = seconds)]
    pub timeout: Option<Duration>,
}

#[derive(Args, Clone, Copy, Debug, PartialEq)]
pub struct Numbered {
    /// The task's number
    #[arg(value_name = "N", value_parser = |text: &str| text.trim_start_matches('#').parse::<TaskNumber>().map_err(|_| "a task is named by its number"))]
    pub number: TaskNumber,
}

#[derive(Args, Debug, PartialEq)]
pub struct Worded {
    #[command(flatten)]
    pub task: Numbered,
    /// Joined with spaces
    #[arg(required = true, value_name = "TEXT")]
    pub words: Vec<String>,
}

#[derive(Args, Debug, PartialEq)]
pub struct Runs {
    #[command(flatten)]
    pub task: Numbered,
    /// Only this run [default: all, and those of the tasks that it delegated]
    #[arg(long, value_name = "N")]
    pub run: Option<usize>,
}

#[derive(Parser, Debug, PartialEq)]
pub struct Flows {
    #[command(subcommand)]
    pub command: FlowCommand,
    #[command(flatten)]
    pub venue: TaskArgs,
}

#[derive(Subcommand, Debug, PartialEq)]
pub enum FlowCommand {
    /// Start a flow as a task, and print the task's number
    #[command(after_help = STATUSES)]
    Run(NewFlow),
    /// List the flows
    List,
    /// Check a flow and print its file, from which you can make your own
    Show {
        #[arg(value_name = "NAME")]
        flow: String,
    },
}

#[derive(Args, Debug, PartialEq)]
pub struct NewFlow {
    /// Such as review, feature, consult, delegate or debate
    #[arg(value_name = "NAME")]
    pub flow: String,
    #[command(flatten)]
    pub request: Request,
    /// Give a role to an agent; repeat it for each [default: the roles go to the team in order]
    #[arg(long = "as", value_name = "ROLE=AGENT", value_parser = part)]
    pub cast: Vec<(String, String)>,
    #[command(flatten)]
    pub waiting: Waiting,
}

fn part(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').map(|(role, agent)| (role.trim().to_lowercase(), agent.trim().into()));
    pair.ok_or("write it as ROLE=AGENT, such as reviewer=codex")
}
