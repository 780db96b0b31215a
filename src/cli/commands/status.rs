//! `status`: who is in the room, and what needs the human.

use agent_room_protocol::{Time, api::RoomStatus, client::Client};
use agent_room_work::Task;
use anyhow::{Result, anyhow, ensure};
use clap::Args;

use crate::{
    app::{output, render::Style, reports::overview::Overview, status},
    cli::args::RoomArgs,
    config::environment,
    discovery::{RoomChoice, stored_room},
};

#[derive(Args)]
pub struct StatusArgs {
    #[command(flatten)]
    room: RoomArgs,
    /// Cover every project: each room that is open, or has tasks that are not closed
    #[arg(short, long, conflicts_with_all = ["room", "server"])]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(StatusArgs { room, all, json }: StatusArgs) -> Result<()> {
    if all {
        return show_all_rooms(json).await;
    }
    let choice = room.choice();
    let (client, status) = match status_of_open_room(&choice).await {
        Ok(answer) => answer,
        Err(error) => status_of_closed_room(&choice, error).await?,
    };
    if json {
        return Ok(output::json(&status)?);
    }
    let mut lines = vec![format!("room {}", status.room)];
    lines.extend(status::trouble_lines(&status));
    lines.extend(status::participant_table(&status, Time::now(), Style { colour: false, ..Style::of_stdout() }));
    lines.extend(status::need_lines(&status));
    // Agents may not list tasks, and get the status without this line.
    lines.extend(client.tasks().await.ok().and_then(|tasks| status::ended_tasks_line(&tasks)));
    Ok(output::say(&lines.join("\n"))?)
}

async fn status_of_open_room(choice: &RoomChoice) -> Result<(Client, RoomStatus)> {
    let client = choice.client().await?;
    let status = client.status().await?;
    Ok((client, status))
}

/// A task that waits for the human outlasts its server, so such a room is opened again. For any other, `error` stands.
async fn status_of_closed_room(choice: &RoomChoice, error: anyhow::Error) -> Result<(Client, RoomStatus)> {
    if choice.server_url.is_some() || environment::relay_socket().is_some() {
        return Err(error);
    }
    let work = choice.stored_tasks().unwrap_or_default();
    if work.unfinished().next().is_none() {
        let tasks: Vec<_> = work.tasks().map(Task::summary).collect();
        return Err(match status::ended_tasks_line(&tasks) {
            Some(line) => anyhow!("{error:#}\n{line}"),
            None => error,
        });
    }
    let client = choice.open(None).await?.client()?;
    let status = client.status().await?;
    Ok((client, status))
}

async fn show_all_rooms(json: bool) -> Result<()> {
    ensure!(environment::relay_socket().is_none(), "an agent can reach only its own room; leave --all out");
    let mut rooms = Vec::new();
    for files in stored_room::all(None)? {
        match Overview::of(&files).await {
            Ok(room) if room.is_at_rest() => {}
            Ok(room) => rooms.push(room),
            Err(error) => output::warn(&format!("warning: room {} is left out: {error:#}", files.room)),
        }
    }
    if json {
        output::json(&rooms)?;
    } else if rooms.is_empty() {
        output::say("(no room is open, and no task waits)")?;
    } else {
        output::say(&rooms.iter().map(Overview::text).collect::<Vec<_>>().join("\n"))?;
    }
    Ok(())
}
