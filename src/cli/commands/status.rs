//! `status`: who is in the room, and what needs the human.

use agent_room_protocol::{Time, api::RoomStatus};
use anyhow::Result;
use clap::Args;

use crate::{
    app::{output, status},
    cli::args::RoomArgs,
    config::environment,
    discovery::RoomChoice,
};

#[derive(Args)]
pub struct StatusArgs {
    #[command(flatten)]
    room: RoomArgs,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(StatusArgs { room, json }: StatusArgs) -> Result<()> {
    let choice = room.choice();
    let status = match status_of_open_room(&choice).await {
        // A task that waits for the human outlasts its server, so such a room is opened again.
        Err(_) if can_reopen_for_tasks(&choice) => choice.open(None).await?.client()?.status().await?,
        outcome => outcome?,
    };
    if json {
        return Ok(output::json(&status)?);
    }
    let mut lines = vec![format!("room {}", status.room)];
    lines.extend(status::trouble_lines(&status));
    lines.extend(status::participant_lines(&status, Time::now()));
    lines.extend(status::need_lines(&status));
    Ok(output::say(&lines.join("\n"))?)
}

async fn status_of_open_room(choice: &RoomChoice) -> Result<RoomStatus> {
    Ok(choice.client().await?.status().await?)
}

fn can_reopen_for_tasks(choice: &RoomChoice) -> bool {
    choice.server_url.is_none()
        && environment::relay_socket().is_none()
        && choice.has_unfinished_tasks().unwrap_or_default()
}
