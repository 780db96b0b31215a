//! The commands that take several tasks: `land`, `compare` and `close`.

use agent_room_protocol::{
    TaskNumber,
    tasks::{TaskLanding, TaskState, TaskSummary, TaskUpdate},
};
use anyhow::{Context, Result};

use super::{branch_text, text};
use crate::{
    app::{
        actor::{Actor, CommandOutput},
        room_api::RoomApi,
    },
    config::{paths, saved_environment::EnvironmentFile},
};

impl<R: RoomApi> Actor<'_, R> {
    /// Puts each task in the landing queue, and does not wait.
    pub async fn land_tasks(&self, numbers: &[TaskNumber], landing: TaskLanding) -> Vec<Result<TaskSummary>> {
        let mut orders = Vec::new();
        for number in numbers {
            orders
                .push(self.land_task(*number, TaskLanding { add_agents: self.is_in_project, ..landing.clone() }).await);
        }
        orders
    }

    async fn land_task(&self, number: TaskNumber, landing: TaskLanding) -> Result<TaskSummary> {
        let task = self.room.task(number).await?;
        if let Some(room) = &self.local_room
            && task.request.worktree.is_some()
            && task.landed.is_none()
        {
            EnvironmentFile::of_landing(room, number)?.save_current(&paths::project()?)?;
            // A closed task has lost the environment in which its check runs.
            if let Some(client_key) = task.request.client_key.as_ref().filter(|_| task.state == TaskState::Closed) {
                EnvironmentFile::of_task(room, client_key)?.save_current(&paths::project()?)?;
            }
        }
        self.room.update_task(number, TaskUpdate::Land(landing)).await
    }

    /// One number stands for all the attempts at that task's request.
    pub async fn compare_tasks(&self, numbers: &[TaskNumber]) -> Result<CommandOutput> {
        let all = self.room.tasks().await?;
        let mut tasks = select(&all, numbers)?;
        if let [only] = &tasks[..]
            && !only.attempts.is_empty()
        {
            tasks = select(&all, &only.attempts)?;
        }
        Ok(CommandOutput::new(branch_text::comparison(&tasks), tasks))
    }

    /// With no numbers, it closes every task that is ready. The JSON is a list, unless one task was named.
    pub(super) async fn close_tasks(&self, mut numbers: Vec<TaskNumber>) -> Result<CommandOutput> {
        if let [number] = numbers[..] {
            return self.room.update_task(number, TaskUpdate::Close {}).await.map(text::state_output);
        }
        if numbers.is_empty() {
            let tasks = self.room.tasks().await?;
            let is_open_part = |task: &TaskSummary| {
                tasks.iter().any(|parent| Some(parent.number) == task.parent && !parent.state.is_final())
            };
            numbers.extend(
                tasks
                    .iter()
                    .filter(|task| task.state == TaskState::Ready && !is_open_part(task))
                    .map(|task| task.number),
            );
        }
        let mut results = Vec::new();
        for number in numbers {
            results.push(self.room.update_task(number, TaskUpdate::Close {}).await);
        }
        let mut output = output_of_each(results);
        if output.text.is_empty() && !output.is_incomplete {
            output.text = "no task is ready".into();
        }
        Ok(output)
    }
}

fn select(all: &[TaskSummary], numbers: &[TaskNumber]) -> Result<Vec<TaskSummary>> {
    let mut tasks = Vec::new();
    for number in numbers {
        let task = all.iter().find(|task| task.number == *number);
        tasks.push(task.with_context(|| format!("there is no task {number}"))?.clone());
    }
    Ok(tasks)
}

/// A line for each task, and a warning for each that was refused.
pub(super) fn output_of_each(results: Vec<Result<TaskSummary>>) -> CommandOutput {
    let warnings: Vec<String> =
        results.iter().filter_map(|result| Some(format!("{:#}", result.as_ref().err()?))).collect();
    let tasks: Vec<TaskSummary> = results.into_iter().flatten().collect();
    let lines: Vec<String> = tasks.iter().map(text::state_line).collect();
    CommandOutput { is_incomplete: !warnings.is_empty(), warnings, ..CommandOutput::new(lines.join("\n"), tasks) }
}
