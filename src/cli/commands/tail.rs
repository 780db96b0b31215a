//! `tail`: reading a room from a shell.

use std::{
    io::{self, Write},
    time::Instant,
};

use agent_room_archives::{Record, RoomFiles};
use agent_room_protocol::{
    Event, Time,
    api::RoomStatus,
    client::{Client, Update},
};
use anyhow::{Result, bail};
use clap::Args;

use crate::{
    app::{
        history, output,
        render::{Style, times::TimeColumn},
    },
    cli::args::{RoomArgs, parse_when},
    config::environment,
    console::View,
    discovery::stored_room::{self, StoredRoom},
};

#[derive(Args)]
pub struct TailArgs {
    #[command(flatten)]
    room: RoomArgs,
    /// How many messages to start with
    #[arg(short = 'n', long, default_value_t = 20)]
    lines: usize,
    /// Start from this time: 2026-04-22, 2026-04-22T09:30, today, yesterday, 30m, 2h, 3d or 1w
    ///
    /// This also turns on --times, and works when the room is closed.
    #[arg(long, value_name = "WHEN", value_parser = parse_when, conflicts_with = "lines")]
    since: Option<Time>,
    /// Put the time before each line
    #[arg(short, long)]
    times: bool,
    /// Keep printing until the room closes
    #[arg(short, long)]
    follow: bool,
    /// Print every event, including receipts, as one line of JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: TailArgs) -> Result<()> {
    let error = match connect(&args.room).await {
        Ok((client, status)) => return print_open_room(&client, &status, &args).await,
        Err(error) => error,
    };
    let may_read_log = !args.follow && args.room.server.is_none() && environment::relay_socket().is_none();
    if may_read_log
        && let Some(since) = args.since
        && let Some(files) = stored_room::find(args.room.room.clone(), None)?
    {
        return print_closed_room(&files, since, &args);
    }
    Err(error)
}

async fn connect(room: &RoomArgs) -> Result<(Client, RoomStatus)> {
    let client = room.choice().client().await?;
    let status = client.status().await?;
    Ok((client, status))
}

async fn print_open_room(client: &Client, status: &RoomStatus, args: &TailArgs) -> Result<()> {
    let mut seq = match args.since {
        Some(since) => history::seq_of_message_before(client, since).await?,
        None => history::seq_before_last_messages(client, args.lines).await?.unwrap_or(status.seq),
    };
    let mut follower = client.follow(seq);
    let mut printer = Printer::new(status, args);
    while args.follow || seq < status.seq {
        let update = tokio::select! {
            update = follower.next() => update?,
            lines = printer.view.delayed_lines() => {
                lines.iter().try_for_each(|text| printer.print_text(text, Time::now()))?;
                continue;
            }
        };
        match update {
            Update::Event(event, stored_line) => {
                seq = event.seq;
                if args.since.is_none_or(|since| event.created_at >= since) {
                    printer.print(&event, &stored_line)?;
                }
            }
            Update::Lost if args.follow => output::warn("lost the room's server; waiting for it to come back"),
            Update::Lost => bail!("lost the room's server; try again"),
            Update::Back => {}
            Update::Closed(_) => break,
        }
    }
    Ok(())
}

fn print_closed_room(files: &RoomFiles, since: Time, args: &TailArgs) -> Result<()> {
    let stored = StoredRoom::read(files, |_| {})?;
    output::warnings(&stored.warnings);
    let mut printer = Printer::new(&stored.room.status(), args);
    for record in stored.log.since(since) {
        let Record { event, json } = record?;
        printer.print(&event, &json)?;
    }
    Ok(())
}

struct Printer {
    view: View,
    is_json: bool,
    times: Option<TimeColumn>,
}

impl Printer {
    fn new(status: &RoomStatus, args: &TailArgs) -> Self {
        let has_times = args.times || args.since.is_some();
        Self { view: View::new(status), is_json: args.json, times: has_times.then(TimeColumn::default) }
    }

    fn print(&mut self, event: &Event, stored_line: &str) -> io::Result<()> {
        if self.is_json {
            return writeln!(io::stdout(), "{stored_line}");
        }
        let style = if self.times.is_some() { TimeColumn::narrow(Style::of_stdout()) } else { Style::of_stdout() };
        let text = self.view.show(event, style, Instant::now());
        // Only the prompt rings.
        self.view.take_alerts();
        text.map_or(Ok(()), |text| self.print_text(&text, event.created_at))
    }

    /// The view has made the text safe already, and its colours must stay.
    fn print_text(&mut self, text: &str, at: Time) -> io::Result<()> {
        match &mut self.times {
            Some(times) => writeln!(io::stdout(), "{}", times.put_before(text, at, Style::of_stdout())),
            None => writeln!(io::stdout(), "{text}"),
        }
    }
}
