//! `task log` in a shell, which can follow a task.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use agent_room_protocol::{
    TaskNumber,
    activity::{LoggedStep, TaskLog, TaskLogQuery},
    client::{Backoff, Client, Error},
};
use agent_room_work::Task;
use anyhow::{Result, bail, ensure};
use clap::Args;

use crate::{
    app::{
        output,
        render::Style,
        tasks::{self, TaskCommand, log::LogWriter},
    },
    cli::{args::parse_task_number, task_args::CommonArgs},
};

/// How many steps the prompt and the web UI show unless they are told otherwise.
const STEPS_AT_PROMPT: usize = 40;

#[derive(Args)]
pub struct LogArgs {
    /// The task's number
    #[arg(value_name = "N", value_parser = parse_task_number)]
    number: TaskNumber,
    /// Keep printing until the task ends or needs you
    #[arg(short, long)]
    follow: bool,
    /// Start with only this many of the newest lines [default: all, or 40 at the prompt]
    #[arg(long, value_name = "N")]
    last: Option<usize>,
}

impl LogArgs {
    pub fn into_command(self) -> Result<TaskCommand> {
        let Self { number, follow, last } = self;
        ensure!(!follow, "only a shell can follow a log; run `agent-room task log {number} -f` there");
        Ok(TaskCommand::Log { number, last: last.unwrap_or(STEPS_AT_PROMPT) })
    }
}

pub async fn run(LogArgs { number, follow, last }: LogArgs, common: &CommonArgs) -> Result<ExitCode> {
    let query = TaskLogQuery { last, ..TaskLogQuery::default() };
    let (client, mut log) = common.in_room(None, async |actor| Ok(actor.room.task_log(number, query).await?)).await?;
    let mut writer = LogWriter::new(Style::of_stdout());
    print(&log.steps, &mut writer, common.json)?;
    while follow && log.is_moving {
        log = next_steps(&client, number, log.next).await?;
        print(&log.steps, &mut writer, common.json)?;
    }
    if log.next == 0 {
        output::warn(&tasks::log::no_steps(number));
    }
    if follow && let Ok(task) = client.task::<Task>(number).await {
        output::warn(&tasks::text::state_line(&task.summary()));
    }
    Ok(ExitCode::SUCCESS)
}

/// Waits also for a server that has died to come back.
async fn next_steps(client: &Client, number: TaskNumber, after: u64) -> Result<TaskLog> {
    let mut backoff = Backoff::default();
    loop {
        match client.task_log(number, TaskLogQuery { after, last: None, wait: true }).await {
            Err(Error::Unreachable(_)) => backoff.wait().await,
            Err(Error::Closed(_)) => bail!("the room was closed; `agent-room task wait {number}` opens it and goes on"),
            result => return Ok(result?),
        }
    }
}

fn print(steps: &[LoggedStep], writer: &mut LogWriter, is_json: bool) -> io::Result<()> {
    for step in steps {
        if is_json {
            output::json(step)?;
        } else {
            // The writer has taken the controls out of the text, and has added colours of its own.
            writeln!(io::stdout(), "{}", writer.text_of(step))?;
        }
    }
    Ok(())
}
