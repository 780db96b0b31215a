//! `tail`: reading a room from a shell.

use std::{
    io::{self, Write},
    time::Instant,
};

use agent_room_protocol::client::Update;
use anyhow::Result;

use crate::{
    app::{actions, output, render::Style},
    cli::Tail,
    console::View,
};

pub async fn run(Tail { place, lines, follow, json }: Tail) -> Result<()> {
    let client = place.client().await?;
    let status = client.status().await?;
    let mut seq = actions::seq_before_last(&client, lines).await?.unwrap_or(status.seq);
    let (mut follower, mut view) = (client.follow(seq), View::new(&status));
    let print = |text: String| writeln!(io::stdout(), "{text}");
    while follow || seq < status.seq {
        tokio::select! {
            update = follower.next() => match update? {
                Update::Event(event, stored) => {
                    seq = event.seq;
                    let shown = if json { Some(stored) } else { view.show(&event, Style::of_stdout(), Instant::now()) };
                    shown.map_or(Ok(()), print)?;
                }
                Update::Lost if follow => output::warn("lost the room's server; waiting for it to come back"),
                Update::Lost => anyhow::bail!("lost the room's server; try again"),
                Update::Back => {}
                Update::Closed(_) => break,
            },
            () = crate::console::sleep_until(view.next_due()) => view.due(Style::of_stdout(), Instant::now()).into_iter().try_for_each(print)?,
        }
    }
    Ok(())
}
