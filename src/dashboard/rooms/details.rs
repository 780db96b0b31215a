//! Loading what the list does not have of a task.

use agent_room_archives::activity::StepFile;
use agent_room_protocol::{
    TaskNumber,
    activity::TaskLogQuery,
    changes::{Diff, DiffFormat, DiffRequest},
};
use agent_room_work::Task;
use anyhow::Result;

use crate::{
    app::tasks::{FinalResult, final_result},
    dashboard::model::TaskDetails,
    discovery::following::Source,
};

/// `task log` has the earlier ones.
const MAX_STEPS: usize = 500;

/// `stored` is the task as the log of a room with no server has it. This opens no room.
pub async fn load_details(source: &Source, number: TaskNumber, stored: Option<Task>) -> Result<Box<TaskDetails>> {
    let client = source.client()?;
    let is_stored = stored.is_some();
    let task = match stored {
        Some(task) => task,
        None => client.task(number).await?,
    };
    let FinalResult { text: result, mut warnings } = final_result(&client, &task).await;
    if is_stored && !warnings.is_empty() {
        warnings = vec![format!("this is the start of the result; `task show {number}` prints all of it")];
    }
    let steps = if is_stored {
        StepFile::of(&source.files, number, task.created_at).read(0, MAX_STEPS).map_err(anyhow::Error::from)
    } else {
        let log = client.task_log(number, TaskLogQuery { last: Some(MAX_STEPS), ..TaskLogQuery::default() }).await;
        log.map(|log| log.steps).map_err(anyhow::Error::from)
    };
    warnings.extend(steps.as_ref().err().map(|error| format!("its activity cannot be read: {error:#}")));
    Ok(Box::new(TaskDetails { task, result, steps: steps.unwrap_or_default(), warnings }))
}

/// Opens the room if need be, as `task diff` does.
pub async fn load_diff(source: &Source, number: TaskNumber) -> Result<Diff> {
    Ok(source.open().await?.diff(number, DiffRequest { run: None, format: DiffFormat::Readable }).await?)
}
