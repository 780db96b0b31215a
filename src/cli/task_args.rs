//! The arguments that `task` and `flow` share, and running their commands from a shell.

use std::{env, path::PathBuf, process::ExitCode, time::Duration};

use agent_room_protocol::{
    Name, PermissionLevel, RoomName, TaskNumber,
    client::Client,
    tasks::{NewTask, OpenedTask, TaskSummary},
    text,
};
use agent_room_work::Task;
use anyhow::Result;
use clap::Args;

use super::{
    args::parse_seconds,
    piped,
    task_wait::{self, Deadline},
};
use crate::{
    app::{
        actor::{Actor, CommandOutput},
        output, tasks, trust,
    },
    config::{environment, paths},
    discovery::RoomChoice,
};

// A room that need not be open, and how to speak to it.
#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Common options")]
pub struct CommonArgs {
    /// The room [default: this project's]
    #[arg(short, long, global = true)]
    room: Option<RoomName>,
    /// The server's URL [default: found from the room]
    #[arg(short, long, value_name = "URL", global = true)]
    server: Option<String>,
    /// Where transcripts and archives are kept [default: that of the room open in this project, else `~/.agent-room`]
    #[arg(long, value_name = "DIR", global = true)]
    data_dir: Option<PathBuf>,
    /// Your name in the room [default: `$USER`]
    #[arg(short, long, global = true)]
    name: Option<Name>,
    /// Use a new or changed team file or flow without asking you first
    #[arg(long, global = true)]
    pub trust: bool,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Args)]
pub struct RequestArgs {
    /// What you want done; quote it if a word starts with a hyphen
    #[arg(required_unless_present = "stdin", value_name = "TEXT")]
    words: Vec<String>,
    /// Add piped text to the request, or use it as the whole request
    #[arg(long)]
    stdin: bool,
    /// What the task's agents may do without asking: read-only, ask, edit or all [default: their own level; on a
    /// branch, edit]
    ///
    /// See docs/permissions.md.
    #[arg(long, value_name = "LEVEL")]
    permissions: Option<PermissionLevel>,
}

#[derive(Args)]
pub struct WaitArgs {
    /// Wait for the task and print its result, with the exit status of `task wait`
    #[arg(short, long)]
    wait: bool,
    /// Stop waiting after this long; the task carries on
    #[arg(long, value_name = "SECONDS", requires = "wait", value_parser = parse_seconds)]
    timeout: Option<Duration>,
}

impl RequestArgs {
    /// A task with this request and level, and nothing else. Piped text follows the words as a code block.
    pub fn read(&self) -> Result<NewTask> {
        let words = self.words.join(" ");
        // Only the person's own words can choose the agent, and never the piped text.
        let first_word = words.split_whitespace().next().map(Into::into);
        let text = if !self.stdin {
            words
        } else if words.is_empty() {
            piped::read()?
        } else {
            format!("{words}\n\n{}", text::fenced("", piped::read()?.trim_matches(['\r', '\n'])))
        };
        Ok(NewTask { text, first_word, permissions: self.permissions, ..NewTask::default() })
    }
}

impl CommonArgs {
    /// A `/command` is for the room that it is typed in, so it can have `--trust` and none of the others.
    pub fn has_shell_flags(&self) -> bool {
        *self != Self { trust: self.trust, ..Self::default() }
    }

    fn choice(&self) -> RoomChoice {
        RoomChoice { room: self.room.clone(), server_url: self.server.clone() }
    }

    pub fn room_exists(&self) -> Result<bool> {
        self.choice().exists(self.data_dir.as_deref())
    }

    /// Opens the room and runs `action` in it, with the human's consent where that takes a project's files.
    /// Also returns a client for the room.
    pub async fn in_room<T>(
        &self,
        flow: Option<&str>,
        action: impl AsyncFn(Actor<'_, Client>) -> Result<T>,
    ) -> Result<(Client, T)> {
        // The room is opened at each attempt, because it may close while the human reads a file.
        let attempt = async || {
            let address = self.choice().open(self.data_dir.as_deref()).await?;
            let client = address.reviving_client()?;
            let name = self.name.clone().unwrap_or_else(environment::user_name);
            let actor = Actor {
                room: &client,
                name,
                is_in_project: address.is_of_this_project()?,
                local_room: address.local_key(),
                has_seen: None,
            };
            let outcome = action(actor).await?;
            Ok((client, outcome))
        };
        trust::with_consent(trust::shell_consent(self.trust), flow, attempt).await
    }

    pub fn print(&self, result: &CommandOutput) -> Result<ExitCode> {
        for warning in &result.warnings {
            output::warn(warning);
        }
        let text = result.text.trim_end_matches('\n');
        if self.json {
            output::json(&result.json)?;
        } else if !text.is_empty() {
            output::say(text)?;
        }
        Ok(if result.is_incomplete { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    /// `task new` and `flow run`.
    pub async fn open_task(&self, new: NewTask, waiting: WaitArgs) -> Result<ExitCode> {
        let (client, OpenedTask { task, warnings }) =
            self.in_room(new.flow.as_deref(), async |actor| actor.open_task(new.clone()).await).await?;
        output::warnings(&warnings);
        warn_if_check_runs_elsewhere(&new)?;
        let code = if !waiting.wait {
            self.print(&tasks::text::opened(task))?
        } else if task.attempts.is_empty() {
            output::warn(&tasks::text::state_line(&task));
            self.wait(&client, task.number, waiting.timeout).await?
        } else {
            self.wait_for_attempts(&client, &task.attempts, waiting.timeout).await?
        };
        piped::warn_if_unread();
        Ok(code)
    }

    /// Waits until the task has ended or needs the human, and prints its result.
    pub async fn wait(&self, client: &Client, number: TaskNumber, timeout: Option<Duration>) -> Result<ExitCode> {
        let task = task_wait::until_at_rest(client, number, timeout).await?;
        self.print(&task_wait::report(client, &task, self.json).await)?;
        Ok(task_wait::exit_status(&task).into())
    }

    /// Prints them side by side. The exit status is 0 if any is ready, and otherwise that of the first.
    async fn wait_for_attempts(
        &self,
        client: &Client,
        numbers: &[TaskNumber],
        timeout: Option<Duration>,
    ) -> Result<ExitCode> {
        let deadline = Deadline::after(timeout);
        let mut attempts = Vec::new();
        for number in numbers {
            attempts.push(task_wait::until_at_rest(client, *number, deadline.remaining()).await?);
        }
        let summaries: Vec<TaskSummary> = attempts.iter().map(Task::summary).collect();
        let warnings = summaries.iter().map(tasks::text::state_line).collect();
        self.print(&CommandOutput { warnings, ..CommandOutput::new(tasks::comparison(&summaries), summaries) })?;
        let statuses = attempts.iter().map(task_wait::exit_status);
        Ok(statuses.min_by_key(|status| *status != 0).unwrap_or_default().into())
    }
}

fn warn_if_check_runs_elsewhere(new: &NewTask) -> Result<()> {
    if new.check.as_ref().is_some_and(|command| !command.is_empty()) && env::current_dir()? != paths::checkout()? {
        output::warn(
            "warning: the check runs at the top of the repository; for this folder, begin it with `cd FOLDER &&`",
        );
    }
    Ok(())
}
