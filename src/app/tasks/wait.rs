//! Waiting for a task to reach a state.

use agent_room_protocol::{
    Body, TaskNumber,
    client::{Client, Update},
    tasks::{Change, TaskState},
};
use agent_room_work::Task;
use anyhow::{Result, bail};

pub async fn wait_for_state(client: &Client, number: TaskNumber, is_awaited: fn(TaskState) -> bool) -> Result<Task> {
    let mut follower = client.follow(client.status().await?.seq);
    let mut task: Task = client.task(number).await?;
    while !is_awaited(task.state) {
        let event = match follower.next().await? {
            Update::Event(event, _) => event,
            Update::Closed(_) => bail!("the room was closed; `agent-room task wait {number}` opens it and goes on"),
            Update::Lost | Update::Back => continue,
        };
        if let Body::Task(event) = event.body
            && let Change::State { state, reason, .. } = event.change
            && event.number == number
            && is_awaited(state)
        {
            // If the room is closing, the task cannot be fetched, and the event's word on it has to do.
            task.state = state;
            task.reason = reason;
            task = client.task(number).await.unwrap_or(task);
        }
    }
    Ok(task)
}
