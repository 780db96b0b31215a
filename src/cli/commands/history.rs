//! Commands that read the data directory, and need no open room.

use std::{
    io::{self, BufWriter, IsTerminal, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use agent_room_archives::{
    DataDir, Log, archive, listing, reading,
    search::{Hit, Pattern, Query},
};
use agent_room_protocol::{Handle, RoomName, Time, api::Archived, text};
use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::{
    app::render,
    app::{output, render::Style},
    cli::{Archive, DataDirArgs, List, Search, Show},
    config::{environment, paths},
    discovery::locate,
};

impl DataDirArgs {
    fn dir(&self) -> Result<DataDir> {
        let in_use = self.data_dir.clone().or_else(locate::open_data_dir);
        let dir = paths::data_dir(in_use.as_deref())?;
        if self.data_dir.is_some() && !dir.exists() {
            output::warn(&format!("warning: the data directory {} does not exist", dir.display()));
        }
        Ok(DataDir(dir))
    }
}

fn warn_all(warnings: &[String]) {
    warnings.iter().for_each(|warning| output::warn(&format!("warning: {warning}")));
}

pub fn list(List { room, storage, json }: List) -> Result<()> {
    let listing = listing::list(&storage.dir()?, room.as_ref())?;
    warn_all(&listing.warnings);
    if json {
        return Ok(output::json(&listing.entries)?);
    }
    let cells = |entry: &listing::Entry| {
        [
            entry.last_message_at.local("%Y-%m-%d %H:%M"),
            text::one_line(&entry.room, 100),
            text::count(entry.message_count, "message"),
            text::size(entry.bytes),
            entry.path.display().to_string(),
        ]
    };
    let lines = render::table(&listing.entries.iter().map(cells).collect::<Vec<_>>());
    Ok(output::say(&if lines.is_empty() { "(no archives)".into() } else { lines.join("\n") })?)
}

pub fn search(Search { words, room, from, since, regex, json, storage }: Search) -> Result<()> {
    let dir = storage.dir()?;
    if let Some(files) = room.as_ref().map(|room| dir.room(room)) {
        ensure!(
            files.transcript().exists() || files.archives().exists(),
            "{} has no room called {}",
            dir.0.display(),
            files.room
        );
    }
    let query = Query {
        pattern: Pattern::new(&words.join(" "), regex)?,
        room,
        from: from.as_deref().map(Handle::typed),
        since,
    };
    let (mut out, style, mut is_first) = (BufWriter::new(io::stdout().lock()), Style::of_stdout(), true);
    let mut print = |hit: Hit| match (json, std::mem::take(&mut is_first)) {
        (true, is_first) => write!(out, "{}\n{}", if is_first { "[" } else { "," }, record(&hit)),
        (false, _) => writeln!(out, "{}", render::search_hit::hit(&hit, style)),
    };
    warn_all(&query.run(&dir, &mut print)?);
    match (json, is_first) {
        (true, _) => writeln!(out, "{}", if is_first { "[]" } else { "\n]" })?,
        (false, true) => writeln!(out, "(no matches)")?,
        (false, false) => {}
    }
    Ok(out.flush()?)
}

fn record(Hit { room, time, speaker, text, found, path, message, task }: &Hit) -> serde_json::Value {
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

pub fn show(Show { what, room, storage }: Show) -> Result<()> {
    let what = what.or(room.map(|room| room.to_string().into()));
    let path = choose(what.as_deref(), &storage.dir()?)?;
    let archive = reading::load(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut blocks = render::archive(&archive, Style::of_stdout());
    let pager = environment::variable("PAGER").or_else(|| which::which("less").ok().map(|_| "less".into()));
    let Some(pager) = pager.filter(|_| io::stdout().is_terminal()) else {
        let mut out = BufWriter::new(io::stdout().lock());
        return Ok(blocks.try_for_each(|block| writeln!(out, "{block}")).and_then(|()| out.flush())?);
    };
    // As in git: PAGER is a shell command, and less shows colours and leaves a short text on the screen.
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &pager]).env("LESS", environment::variable("LESS").unwrap_or_default() + " -FRX");
    let mut child = command.stdin(Stdio::piped()).spawn()?;
    // A pager that is quit early stops reading.
    let _ =
        child.stdin.take().map(BufWriter::new).map(|mut pipe| blocks.try_for_each(|block| writeln!(pipe, "{block}")));
    ensure!(child.wait()?.success(), "the pager {pager:?} failed; check PAGER");
    Ok(())
}

/// A file, or the latest archive of a room. With neither it is this project's latest, or else the latest of all.
fn choose(what: Option<&Path>, dir: &DataDir) -> Result<PathBuf> {
    let latest = |room: Option<&RoomName>| {
        Ok::<_, anyhow::Error>(listing::list(dir, room)?.entries.into_iter().next().map(|entry| entry.path))
    };
    let Some(what) = what else {
        let own = locate::default_room(&paths::project()?, Some(&dir.0)).ok();
        let found = latest(own.as_ref())?.map_or_else(|| latest(None), |path| Ok(Some(path)))?;
        return found.context("there are no archives yet; `agent-room archive` writes one");
    };
    let is_markdown = what.extension().is_some_and(|ending| ending == "md");
    let room = what.to_str().and_then(|name| name.parse().ok()).filter(|_| !(is_markdown && what.is_file()));
    let found = room.map_or(Ok(None), |room| latest(Some(&room)))?.or_else(|| what.is_file().then(|| what.into()));
    found.with_context(|| {
        format!("{} is neither a file nor a room with an archive; `agent-room list` shows them", what.display())
    })
}

pub async fn archive(Archive { place, storage }: Archive) -> Result<()> {
    // The transcript is on disk before anyone hears of a message, so reading it there misses nothing.
    let archived = match &place.server {
        Some(_) => place.client().await?.archive().await?,
        None => {
            let (dir, room) = locate::stored(place.room, storage.data_dir.as_deref())?;
            let files = dir.room(&room);
            ensure!(files.transcript().exists(), "room {room} has no transcript in {}", dir.0.display());
            let (log, warnings) = Log::open(&files.transcript())?;
            warn_all(&warnings);
            Archived { archive: archive::write(&files, &log, Time::now())? }
        }
    };
    Ok(output::say(&output::archive_line(&archived))?)
}
