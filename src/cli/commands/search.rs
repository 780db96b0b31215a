//! `search`: finding messages in a data directory. It needs no open room.

use std::io::{self, BufWriter, Write};

use agent_room_archives::{
    DataDir,
    search::{Hit, Pattern, Query},
};
use agent_room_protocol::{Handle, RoomName, Time};
use anyhow::{Result, ensure};
use clap::Args;
use serde_json::{Value, json};

use crate::{
    app::{
        output,
        render::{Style, search_hit},
    },
    cli::args::{DataDirArgs, parse_when},
};

#[derive(Args)]
pub struct SearchArgs {
    /// The phrase to find; case is ignored, in any script
    #[arg(required = true, value_name = "TEXT")]
    words: Vec<String>,
    /// Only this room
    #[arg(short, long)]
    room: Option<RoomName>,
    /// Only this member's messages
    #[arg(long, value_name = "NAME")]
    from: Option<String>,
    /// Search from this time: 2026-04-22, 2026-04-22T09:30, today, yesterday, 30m, 2h, 3d or 1w
    #[arg(long, value_name = "WHEN", value_parser = parse_when)]
    since: Option<Time>,
    /// Read TEXT as a regular expression
    ///
    /// The syntax is that of Rust's regex crate.
    #[arg(long)]
    regex: bool,
    /// Find the words in any order; those in "double quotes" stay together
    #[arg(long, conflicts_with = "regex")]
    any_order: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    storage: DataDirArgs,
}

pub async fn run(args: SearchArgs) -> Result<()> {
    let (dir, room) = args.storage.for_reading_room(args.room).await?;
    if let Some(room) = &room {
        let files = dir.room(room);
        let exists = files.transcript().exists() || files.archives().exists();
        ensure!(exists, "{} has no room called {room}", dir.0.display());
    }
    let words = args.words.join(" ");
    let pattern = match (args.regex, args.any_order) {
        (true, _) => Pattern::regex(&words)?,
        (_, true) => Pattern::any_order(&words)?,
        _ => Pattern::phrase(&words)?,
    };
    let query = Query { pattern, room, from: args.from.as_deref().map(Handle::typed), since: args.since };
    let mut out = BufWriter::new(io::stdout().lock());
    if args.json {
        print_json(&query, &dir, &mut out)?;
        return Ok(out.flush()?);
    }
    let has_hits = print_text(&query, &dir, &mut out)?;
    out.flush()?;
    if !has_hits && !args.regex && !args.any_order && words.trim().contains(' ') {
        output::warn("that was a search for the whole phrase; --any-order finds the words in any order");
    }
    Ok(())
}

/// Returns whether there were any hits.
fn print_text(query: &Query, dir: &DataDir, out: &mut impl Write) -> Result<bool> {
    let style = Style::of_stdout();
    let mut has_hits = false;
    let warnings = query.run(dir, &mut |hit: Hit| {
        has_hits = true;
        writeln!(out, "{}", search_hit::hit(&hit, style))
    })?;
    output::warnings(&warnings);
    if !has_hits {
        writeln!(out, "(no matches)")?;
    }
    Ok(has_hits)
}

/// The array is written hit by hit, because there may be more hits than fit in memory.
fn print_json(query: &Query, dir: &DataDir, out: &mut impl Write) -> Result<()> {
    let mut has_hits = false;
    let warnings = query.run(dir, &mut |hit: Hit| {
        let separator = if has_hits { "," } else { "[" };
        has_hits = true;
        write!(out, "{separator}\n{}", as_json(&hit))
    })?;
    output::warnings(&warnings);
    Ok(writeln!(out, "{}", if has_hits { "\n]" } else { "[]" })?)
}

fn as_json(Hit { room, time, speaker, text, found, path, message, task }: &Hit) -> Value {
    json!({
        "room": room,
        "createdAt": time,
        "senderName": speaker,
        "id": message.as_ref().map(|message| &message.id),
        "task": task,
        // An attachment can be megabytes, so this is what its message keeps of it.
        "content": message.as_ref().map_or(text.as_str(), |message| &message.content),
        "match": &text[found.clone()],
        "offset": found.start,
        "path": path.to_string_lossy(),
    })
}
