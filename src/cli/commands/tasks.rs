//! `task` and `flow` in a shell: opening the room, printing, and waiting.

use std::{
    io::{self, IsTerminal, Write},
    process::ExitCode,
    time::Duration,
};

use agent_room_protocol::{
    Body, TaskNumber,
    client::{Client, Update},
    tasks::{Change, TaskState, TaskSummary},
    text,
};
use agent_room_work::Task;
use anyhow::{Context, Result, bail};

use super::{
    piped,
    send::{NOT_ANSWERED, TIMED_OUT},
};
use crate::{
    app::{
        actions::{Actor, CommandOutput},
        output,
        tasks::{self, words},
        trust_prompt,
    },
    cli::{FlowCommand, Flows, Request, TaskArgs, TaskCommand, Tasks},
    config::{environment, flows, paths},
    discovery::locate::Address,
};

const NEEDS_YOU: u8 = 5;
/// How long `cancel` waits to see that the task has stopped.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(15);

impl TaskArgs {
    fn actor<'a>(&self, address: &'a Address, client: &'a Client) -> Actor<'a> {
        Actor {
            address,
            client,
            name: self.name.clone().unwrap_or_else(environment::user_name),
            consent: trust_prompt::consent(self.trust),
        }
    }

    fn print(&self, said: &CommandOutput) -> Result<ExitCode> {
        said.warnings.iter().for_each(|warning| output::warn(warning));
        match (self.json, said.text.trim_end_matches('\n')) {
            (true, _) => output::json(&said.json)?,
            (false, "") => {}
            (false, text) => output::say(text)?,
        }
        Ok(u8::from(said.falls_short).into())
    }
}

impl Request {
    /// Piped text follows the words as a code block. It never stands first, where an `@name` would choose the agent.
    fn take_in_stdin(&mut self) -> Result<()> {
        if self.stdin {
            let (own, piped) = (self.words.join(" "), piped::read()?);
            self.words = match own.is_empty() {
                true => vec![own, piped],
                false => vec![format!("{own}\n\n{}", text::fenced("", piped.trim_matches(['\r', '\n'])))],
            };
        }
        Ok(())
    }
}

pub async fn task(Tasks { mut command, venue }: Tasks) -> Result<ExitCode> {
    if let TaskCommand::New(new) = &mut command {
        new.request.take_in_stdin()?;
    }
    let Some(address) = venue.open(!matches!(command, TaskCommand::New(_))).await? else {
        return match command {
            TaskCommand::List { .. } => venue.print(&CommandOutput::new(words::list(&[], 0), [(); 0])),
            TaskCommand::Board => venue.print(&CommandOutput::new(words::board(&[]), [(); 0])),
            _ => bail!("there are no tasks here; `agent-room task new` makes one"),
        };
    };
    let client = address.reviving_client()?;
    let actor = venue.actor(&address, &client);
    match command {
        TaskCommand::New(new) if new.waiting.wait => {
            let timeout = new.waiting.timeout;
            wait_for_new(&client, &venue, actor.open_task(new).await?, timeout).await
        }
        TaskCommand::Wait { task, timeout } => {
            actor.recall(task.number).await?;
            wait(&client, &venue, task.number, timeout).await
        }
        TaskCommand::Cancel(task) => {
            let asked = actor.carry_out(command, |_| true).await?;
            let stopped = tokio::time::timeout(CANCEL_TIMEOUT, follow(&client, task.number, TaskState::is_final)).await;
            venue.print(&stopped.map_or(Ok(asked), |task| task.map(|task| words::standing(task.summary())))?)
        }
        // A pipe gets the exact patch, which `git apply` can take.
        TaskCommand::Diff(_) if !venue.json && !io::stdout().is_terminal() => {
            let said = actor.carry_out(command, |_| true).await?;
            io::stdout().write_all(said.text.as_bytes())?;
            venue.print(&CommandOutput { text: String::new(), ..said })
        }
        command => venue.print(&actor.carry_out(command, |_| true).await?),
    }
}

pub async fn flow(Flows { command, venue }: Flows) -> Result<ExitCode> {
    let mut new = match command {
        FlowCommand::List => return venue.print(&tasks::describe_flows(None)?),
        FlowCommand::Show { flow } => return venue.print(&tasks::describe_flows(Some(&flow))?),
        FlowCommand::Run(new) => new,
    };
    new.request.take_in_stdin()?;
    // A flow that cannot run opens no room.
    flows::find(&paths::project()?, &new.flow)?.trusted(trust_prompt::consent(venue.trust))?;
    let address = venue.open(false).await?.context("the room did not open")?;
    let (client, waits, timeout) = (address.reviving_client()?, new.waiting.wait, new.waiting.timeout);
    let opened = venue.actor(&address, &client).open_flow(new).await?;
    if waits { wait_for_new(&client, &venue, opened, timeout).await } else { venue.print(&words::opened(opened)) }
}

async fn wait_for_new(
    client: &Client,
    venue: &TaskArgs,
    new: TaskSummary,
    timeout: Option<Duration>,
) -> Result<ExitCode> {
    output::warn(&words::line(&new));
    wait(client, venue, new.number, timeout).await
}

async fn wait(client: &Client, venue: &TaskArgs, number: TaskNumber, timeout: Option<Duration>) -> Result<ExitCode> {
    let resting = follow(client, number, |state| !state.is_moving());
    let task: Task = match tokio::time::timeout(timeout.unwrap_or(Duration::MAX), resting).await {
        Ok(task) => task?,
        Err(_) => client.task(number).await?,
    };
    let (line, result) = (task.summary(), tasks::result(client, &task).await?);
    let code = match task.state {
        TaskState::Ready => 0,
        TaskState::Failed | TaskState::Closed => NOT_ANSWERED,
        TaskState::NeedsYou => NEEDS_YOU,
        TaskState::Queued | TaskState::Working => TIMED_OUT,
    };
    let needs = client.status().await.map(|status| status.needs).unwrap_or_default();
    let warnings = [
        (code == TIMED_OUT).then(|| "timed out".into()),
        (code != 0 || task.reason.is_some()).then(|| words::line(&line)),
        crate::app::status::next_command(&line, &needs).map(|command| format!("next: agent-room {command}")),
    ];
    let text = result.clone().filter(|_| code == 0).unwrap_or_default();
    venue.print(&CommandOutput {
        warnings: warnings.into_iter().flatten().collect(),
        ..CommandOutput::new(text, tasks::with_result(&task, result))
    })?;
    Ok(code.into())
}

/// The task, once its state is one that is `awaited`.
async fn follow(client: &Client, number: TaskNumber, awaited: fn(TaskState) -> bool) -> Result<Task> {
    let mut follower = client.follow(client.status().await?.seq);
    let mut task: Task = client.task(number).await?;
    while !awaited(task.state) {
        match follower.next().await? {
            Update::Event(event, _) => {
                if let Body::Task(event) = event.body
                    && let Change::State { state, reason, .. } = event.change
                    && event.number == number
                    && awaited(state)
                {
                    // The room may be closing, and then this last word on the task has to do.
                    (task.state, task.reason) = (state, reason);
                    task = client.task(number).await.unwrap_or(task);
                }
            }
            Update::Closed(_) => bail!("the room was closed; `agent-room task wait {number}` opens it and goes on"),
            Update::Lost | Update::Back => {}
        }
    }
    Ok(task)
}
