//! `show`: reading an archive in a pager.

use std::{
    io::{self, BufWriter, IsTerminal, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use agent_room_archives::{DataDir, listing, reading};
use agent_room_protocol::RoomName;
use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::{
    app::render::{self, Style},
    cli::args::DataDirArgs,
    config::{environment, paths},
    discovery::locate,
};

#[derive(Args)]
pub struct ShowArgs {
    /// An archive's path, or a room for its latest archive [default: this project's latest, else the latest of all]
    #[arg(value_name = "ROOM|PATH")]
    what: Option<PathBuf>,
    /// The same as ROOM
    #[arg(short, long, conflicts_with = "what")]
    room: Option<RoomName>,
    #[command(flatten)]
    storage: DataDirArgs,
}

pub async fn run(ShowArgs { what, room, storage }: ShowArgs) -> Result<()> {
    // A file is one that the human has named, and that an agent could read by itself.
    let named_room = room.or_else(|| what.as_ref().filter(|what| !what.is_file())?.to_str()?.parse().ok());
    let (dir, room) = storage.for_reading_room(named_room).await?;
    let path = match what.or(room.map(|room| room.to_string().into())) {
        Some(what) => named_archive(&what, &dir)?,
        None => default_archive(&dir)?,
    };
    let archive = reading::load(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let blocks = render::archive(&archive, Style::of_stdout());
    let pager = environment::variable("PAGER").or_else(|| which::which("less").ok().map(|_| "less".into()));
    match pager {
        Some(pager) if io::stdout().is_terminal() => show_in_pager(&pager, blocks),
        _ => Ok(write_blocks(io::stdout().lock(), blocks)?),
    }
}

/// As in git, `pager` is a shell command, and less is told to show colours and to leave a short text on the screen.
fn show_in_pager(pager: &str, blocks: impl Iterator<Item = String>) -> Result<()> {
    let mut child = Command::new("/bin/sh")
        .args(["-c", pager])
        .env("LESS", environment::variable("LESS").unwrap_or_default() + " -FRX")
        .stdin(Stdio::piped())
        .spawn()?;
    if let Some(pipe) = child.stdin.take() {
        // A pager that is quit early stops reading.
        let _ = write_blocks(pipe, blocks);
    }
    ensure!(child.wait()?.success(), "the pager {pager:?} failed; check PAGER");
    Ok(())
}

fn write_blocks(out: impl Write, blocks: impl Iterator<Item = String>) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    for block in blocks {
        writeln!(out, "{block}")?;
    }
    out.flush()
}

/// The latest archive of this project's room, or else the latest of all.
fn default_archive(dir: &DataDir) -> Result<PathBuf> {
    let own_room = locate::default_room(&paths::project()?, Some(&dir.0)).ok();
    if let Some(path) = latest_archive(dir, own_room.as_ref())? {
        return Ok(path);
    }
    latest_archive(dir, None)?.context("there are no archives yet; `agent-room archive` writes one")
}

/// `what` is a file, or a room whose latest archive is meant.
fn named_archive(what: &Path, dir: &DataDir) -> Result<PathBuf> {
    let is_markdown_file = what.extension().is_some_and(|extension| extension == "md") && what.is_file();
    if !is_markdown_file
        && let Some(room) = what.to_str().and_then(|name| name.parse().ok())
        && let Some(path) = latest_archive(dir, Some(&room))?
    {
        return Ok(path);
    }
    ensure!(
        what.is_file(),
        "{} is neither a file nor a room with an archive; `agent-room list` shows them",
        what.display()
    );
    Ok(what.into())
}

fn latest_archive(dir: &DataDir, room: Option<&RoomName>) -> Result<Option<PathBuf>> {
    Ok(listing::list(dir, room)?.entries.into_iter().next().map(|entry| entry.path))
}
