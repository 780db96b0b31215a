//! `tail`: reading a room from a shell.

use std::{
    io::{self, Write},
    time::Instant,
};

use agent_room_protocol::client::Update;
use anyhow::{Result, bail};
use clap::Args;

use crate::{
    app::{history, output, render::Style},
    cli::args::RoomArgs,
    console::View,
};

#[derive(Args)]
pub struct TailArgs {
    #[command(flatten)]
    room: RoomArgs,
    /// How many messages to start with
    #[arg(short = 'n', long, default_value_t = 20)]
    lines: usize,
    /// Keep printing until the room closes
    #[arg(short, long)]
    follow: bool,
    /// Print every event as a line of JSON, receipts too
    #[arg(long)]
    json: bool,
}

pub async fn run(TailArgs { room, lines, follow, json }: TailArgs) -> Result<()> {
    let client = room.choice().client().await?;
    let status = client.status().await?;
    let mut seq = history::seq_before_last_messages(&client, lines).await?.unwrap_or(status.seq);
    let mut follower = client.follow(seq);
    let mut view = View::new(&status);
    while follow || seq < status.seq {
        let update = tokio::select! {
            update = follower.next() => update?,
            lines = view.delayed_lines() => {
                print(lines)?;
                continue;
            }
        };
        match update {
            Update::Event(event, stored_line) => {
                seq = event.seq;
                print(if json { Some(stored_line) } else { view.show(&event, Style::of_stdout(), Instant::now()) })?;
            }
            Update::Lost if follow => output::warn("lost the room's server; waiting for it to come back"),
            Update::Lost => bail!("lost the room's server; try again"),
            Update::Back => {}
            Update::Closed(_) => break,
        }
    }
    Ok(())
}

/// The view has made the text safe already, and its colours must stay.
fn print(lines: impl IntoIterator<Item = String>) -> io::Result<()> {
    lines.into_iter().try_for_each(|line| writeln!(io::stdout(), "{line}"))
}
