//! `task`. `/task` takes the same arguments.

use std::{
    io::{self, IsTerminal, Write},
    process::ExitCode,
    time::Duration,
};

use agent_room_protocol::{
    TaskNumber,
    changes::{DiffFormat, DiffRequest, RedoRequest, UndoRequest},
    tasks::{NewTask, TaskState},
};
use anyhow::{Result, bail, ensure};
use clap::{Args, Parser, Subcommand};
use serde_json::json;

use crate::{
    app::{
        actor::CommandOutput,
        steering,
        tasks::{self, TaskCommand},
    },
    cli::{
        args::{parse_seconds, parse_task_number},
        branch_args::{BranchArgs, LandArgs},
        commands::{
            land,
            task_log::{self, LogArgs},
        },
        help::examples,
        task_args::{CommonArgs, RequestArgs, WaitArgs},
        task_wait,
    },
    discovery::locate,
};

/// How long `cancel` waits to see that the task has stopped.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Parser)]
pub struct TaskArgs {
    #[command(subcommand)]
    pub command: TaskSubcommand,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Subcommand)]
pub enum TaskSubcommand {
    /// Hand work to an agent, and print the task's number
    ///
    /// With several agents, each makes an attempt on its own branch. The command then prints a number on each line, or
    /// with --wait what `task compare` prints.
    #[command(after_long_help = examples::TASK_NEW)]
    New(NewArgs),
    /// List the tasks that are not closed
    ///
    /// Each line has the task's number, its state and how long it has had it, its agent, its check, the size of its
    /// change, its branch and its request.
    List {
        /// Include the closed tasks
        #[arg(short, long)]
        all: bool,
    },
    /// Show a task with its runs, its questions and its result
    Show(NumberArgs),
    /// Print what a task's agents have read, edited and run
    ///
    /// The output of the task's set-up and checks is included. See docs/activity.md.
    Log(LogArgs),
    /// Wait until a task ends or needs you, and print its result
    ///
    /// The result is printed if the task is ready or has landed. Otherwise, stderr says why there is none.
    ///
    /// The exit status is 0 if the task is ready or has landed, 3 if it failed or was closed, 4 on a time-out, 5 if it
    /// needs you, and 6 while a usage limit holds it.
    Wait {
        #[command(flatten)]
        task: NumberArgs,
        /// Stop waiting after this long; the task carries on
        #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
        timeout: Option<Duration>,
    },
    /// Correct a task's agent in the middle of its turn
    ///
    /// Later runs get the correction as a note. The command says whether the task was steered or only got the note. See
    /// docs/steering.md.
    Steer(TextArgs),
    /// Leave a note for a task's next run
    Note(TextArgs),
    /// Answer a task's question or permission request
    ///
    /// For a permission request, say `allow`, `allow always`, or `deny` with an optional reason.
    #[command(after_long_help = examples::TASK_ANSWER)]
    Answer(TextArgs),
    /// Try a task again, with your notes and its earlier results
    ///
    /// A flow that has paused carries on where it stopped.
    #[command(after_long_help = examples::TASK_RERUN)]
    Rerun {
        /// The task's number
        #[arg(value_name = "N", value_parser = parse_task_number, required_unless_present = "failed")]
        number: Option<TaskNumber>,
        /// Rerun every task that has failed
        #[arg(long, conflicts_with = "number")]
        failed: bool,
        /// Give the task to this agent
        #[arg(short, long, value_name = "NAME")]
        agent: Option<String>,
    },
    /// Stop a task, and every task that it has delegated
    Cancel(NumberArgs),
    /// Put a task's change on your branch, as one checked commit
    ///
    /// The task's branch is rebased and checked again, and then your branch is fast-forwarded to it. The command waits,
    /// and prints where each task has landed. See docs/branches.md.
    ///
    /// The exit status is that of `task wait`, with 0 for a task that has landed.
    #[command(after_long_help = examples::TASK_LAND)]
    Land(LandArgs),
    /// Compare tasks by check, files, lines, time and cost
    Compare {
        /// The tasks' numbers; one number stands for all the attempts at its request
        #[arg(required = true, value_name = "N", value_parser = parse_task_number)]
        numbers: Vec<TaskNumber>,
    },
    /// Close tasks that you are done with
    ///
    /// Work that has not landed stays on the task's branch.
    Close {
        /// The tasks' numbers
        #[arg(required_unless_present = "ready", value_name = "N", value_parser = parse_task_number)]
        numbers: Vec<TaskNumber>,
        /// Close every task that is ready
        #[arg(long, conflicts_with = "numbers")]
        ready: bool,
    },
    /// Show what a task has changed, as a patch
    ///
    /// See docs/undo.md.
    Diff {
        #[command(flatten)]
        runs: RunsArgs,
        /// Only list the files, with the lines added and removed
        #[arg(long)]
        stat: bool,
    },
    /// Take a task's changes back
    ///
    /// Without --apply, the command only lists each file and what would become of it. See docs/undo.md.
    #[command(after_long_help = examples::TASK_UNDO)]
    Undo {
        #[command(flatten)]
        runs: RunsArgs,
        /// Undo the changes
        #[arg(long)]
        apply: bool,
    },
    /// Reverse a task's latest undo
    ///
    /// Without --apply, the command only lists each file and what would become of it.
    Redo {
        #[command(flatten)]
        task: NumberArgs,
        /// Put the changes back
        #[arg(long)]
        apply: bool,
    },
    /// Print the board, where agents leave plans and findings
    Board,
}

#[derive(Args)]
pub struct NewArgs {
    #[command(flatten)]
    request: RequestArgs,
    /// The agent; repeat the flag for one attempt by each [default: the team's first, or on a branch the one with the
    /// fewest tasks]
    #[arg(short, long, value_name = "NAME")]
    agent: Vec<String>,
    /// Forbid changes to files, so that the task can run beside others in the same folder
    #[arg(long)]
    read_only: bool,
    #[command(flatten)]
    branch: BranchArgs,
    #[command(flatten)]
    waiting: WaitArgs,
}

#[derive(Args)]
pub struct NumberArgs {
    /// The task's number
    #[arg(value_name = "N", value_parser = parse_task_number)]
    number: TaskNumber,
}

#[derive(Args)]
pub struct TextArgs {
    #[command(flatten)]
    task: NumberArgs,
    /// What to tell the agent
    #[arg(required = true, value_name = "TEXT")]
    words: Vec<String>,
}

#[derive(Args)]
pub struct RunsArgs {
    #[command(flatten)]
    task: NumberArgs,
    /// Only this run [default: all runs, including those of delegated tasks]
    #[arg(long, value_name = "N")]
    run: Option<usize>,
}

impl NewArgs {
    fn read(&self) -> Result<NewTask> {
        let mut agents = self.agent.iter().cloned();
        let agent = agents.next();
        let new = NewTask { agent, other_agents: agents.collect(), read_only: self.read_only, ..self.request.read()? };
        Ok(self.branch.add_to(new))
    }
}

impl TaskSubcommand {
    /// Only a shell can wait, so `wait` is an error here.
    pub fn into_command(self) -> Result<TaskCommand> {
        Ok(match self {
            Self::New(new) => TaskCommand::Open(Box::new(new.read()?)),
            Self::List { all } => TaskCommand::List { with_closed: all },
            Self::Show(task) => TaskCommand::Show(task.number),
            Self::Log(args) => args.into_command()?,
            Self::Wait { .. } => bail!("the room tells you when a task has ended or needs you"),
            Self::Note(TextArgs { task, words }) => TaskCommand::Note(task.number, words.join(" ")),
            Self::Steer(TextArgs { task, words }) => TaskCommand::Steer(task.number, words.join(" ")),
            Self::Answer(TextArgs { task, words }) => TaskCommand::Answer(task.number, words.join(" ")),
            Self::Rerun { number: Some(number), agent, .. } => TaskCommand::Rerun { number, agent },
            Self::Rerun { number: None, agent, .. } => TaskCommand::RerunFailed { agent },
            Self::Cancel(task) => TaskCommand::Cancel(task.number),
            Self::Land(args) => TaskCommand::Land(args.numbers.clone(), args.landing()),
            Self::Compare { numbers } => TaskCommand::Compare(numbers),
            Self::Close { numbers, ready: _ } => TaskCommand::Close(numbers),
            Self::Diff { runs, stat } => {
                let format = if stat { DiffFormat::Stat } else { DiffFormat::Readable };
                TaskCommand::Diff(runs.task.number, DiffRequest { run: runs.run, format })
            }
            Self::Undo { runs, apply } => TaskCommand::Undo(runs.task.number, UndoRequest { run: runs.run, apply }),
            Self::Redo { task, apply } => TaskCommand::Redo(task.number, RedoRequest { apply }),
            Self::Board => TaskCommand::Board,
        })
    }
}

pub async fn run(TaskArgs { command, common }: TaskArgs) -> Result<ExitCode> {
    match command {
        TaskSubcommand::New(new) => common.open_task(new.read()?, new.waiting).await,
        TaskSubcommand::Wait { task, timeout } => {
            ensure!(common.room_exists()?, no_tasks_here());
            let (client, ()) = common.in_room(None, async |actor| actor.resume_task(task.number).await).await?;
            common.wait(&client, task.number, timeout).await
        }
        TaskSubcommand::Log(args) => {
            ensure!(common.room_exists()?, no_tasks_here());
            task_log::run(args, &common).await
        }
        TaskSubcommand::Land(args) => {
            ensure!(common.room_exists()?, no_tasks_here());
            land::run(args, &common).await
        }
        other => run_command(other.into_command()?, &common).await,
    }
}

fn no_tasks_here() -> String {
    let mut lines = vec!["there are no tasks here; `agent-room task new` makes one".to_owned()];
    lines.extend(locate::hint_about_open_rooms());
    lines.join("\n")
}

async fn run_command(mut command: TaskCommand, common: &CommonArgs) -> Result<ExitCode> {
    // Looking at a room's tasks does not make the room.
    if !common.room_exists()? {
        let text = match command {
            TaskCommand::List { .. } => tasks::text::list(&[], 0),
            TaskCommand::Board => tasks::text::board(&[]),
            _ => bail!(no_tasks_here()),
        };
        return common.print(&CommandOutput::new(text, json!([])));
    }
    let is_piped = !io::stdout().is_terminal();
    if let TaskCommand::Diff(_, request) = &mut command
        && request.format == DiffFormat::Readable
        && (is_piped || common.json)
    {
        request.format = DiffFormat::Patch;
    }
    let (client, mut result) =
        common.in_room(None, async |actor| actor.run_task_command(command.clone()).await).await?;
    if let TaskCommand::Cancel(number) = command {
        let stopped = tasks::wait_for_state(&client, number, TaskState::is_final);
        if let Ok(task) = tokio::time::timeout(CANCEL_TIMEOUT, stopped).await {
            result = tasks::text::state_output(task?.summary());
        }
    }
    if let Ok(correction) = serde_json::from_value(result.json["correction"].clone()) {
        result.warnings.extend(steering::first_news(&client, &correction).await?);
    }
    if matches!(command, TaskCommand::Diff(..)) && !common.json && is_piped {
        // A pipe gets the exact patch, which `git apply` can take.
        io::stdout().write_all(result.text.as_bytes())?;
        result.text.clear();
    }
    let code = common.print(&result)?;
    match serde_json::from_value(result.json["revertTask"].clone()) {
        Ok(revert) => wait_for_revert(revert, common).await,
        Err(_) => Ok(code),
    }
}

/// With `--json`, the undo's own JSON is all that is printed.
async fn wait_for_revert(number: TaskNumber, common: &CommonArgs) -> Result<ExitCode> {
    let (client, ()) = common.in_room(None, async |actor| actor.resume_task(number).await).await?;
    let status = if common.json {
        task_wait::exit_status(&task_wait::until_at_rest(&client, number, None).await?)
    } else {
        land::wait(common, &client, number, None).await?
    };
    Ok(status.into())
}
