//! `review`: an agent's verdict on a change of the user's own. `/review` takes the same arguments.

use std::{env, path, process::ExitCode, time::Duration};

use agent_room_protocol::{
    TaskNumber,
    client::Client,
    tasks::{NewTask, OpenedTask, ReviewRequest, TaskState, TaskUpdate},
};
use agent_room_work::Run;
use anyhow::Result;
use clap::Parser;

use crate::{
    app::{output, tasks},
    cli::{args::parse_seconds, task_args::CommonArgs, task_wait},
    config::paths,
};

/// How long the reviewer has to end, once it is no longer waited for.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Parser)]
pub struct ReviewArgs {
    /// What to look for, or what the change is meant to do
    #[arg(value_name = "TEXT")]
    words: Vec<String>,
    /// Review only what is staged [default: everything that is not committed]
    #[arg(long, conflicts_with = "base")]
    staged: bool,
    /// Review everything that has changed since your branch left this commit or branch
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// The reviewer [default: the team's first]
    #[arg(short, long, value_name = "NAME")]
    agent: Option<String>,
    /// Cancel the review after this long
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    pub common: CommonArgs,
}

impl ReviewArgs {
    pub fn read(&self) -> NewTask {
        let review = ReviewRequest { staged: self.staged, base: self.base.clone(), ..ReviewRequest::default() };
        NewTask { text: self.words.join(" "), agent: self.agent.clone(), review: Some(review), ..NewTask::default() }
    }
}

pub async fn run(args: ReviewArgs) -> Result<ExitCode> {
    let mut new = args.read();
    if let Some(review) = &mut new.review {
        review.folder = Some(paths::checkout()?.display().to_string());
        // `git commit --all` gives its hooks an index of its own.
        let index_file = env::var_os("GIT_INDEX_FILE").map(path::absolute).transpose()?;
        review.index_file = index_file.map(|file| file.display().to_string());
    }
    let (client, OpenedTask { task, warnings }) =
        args.common.in_room(None, async |actor| actor.open_task(new.clone()).await).await?;
    output::warnings(&warnings);

    let task = task_wait::until_at_rest(&client, task.number, args.timeout).await?;
    let mut printed = task_wait::report(&client, &task, args.common.json).await;
    let result = tasks::final_result(&client, &task).await;
    printed.text = tasks::text::review_report(&task, result.text.as_deref());
    printed.warnings = result.warnings;
    printed.warnings.extend(task.runs.iter().filter_map(Run::read_only_changes));
    printed.warnings.push(tasks::text::review_outcome(&task));
    put_away(&client, task.number, task.state).await;
    args.common.print(&printed)?;
    Ok(task_wait::exit_status(&task).into())
}

/// Nobody will come back to the task. If it cannot be closed, it merely stays in the list.
async fn put_away(client: &Client, number: TaskNumber, state: TaskState) {
    let update = if state.is_final() { TaskUpdate::Close {} } else { TaskUpdate::Cancel {} };
    if client.update_task(number, &update).await.is_ok_and(|task| !task.state.is_final()) {
        let _ = tokio::time::timeout(CANCEL_TIMEOUT, tasks::wait_for_state(client, number, TaskState::is_final)).await;
    }
}
