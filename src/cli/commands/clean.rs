//! `clean`: what snapshots, worktrees and logs take of the disk, and removing the old ones.

use agent_room_protocol::{Time, text};
use anyhow::Result;
use clap::Args;
use serde_json::json;

use crate::{
    app::{
        clean::{Cleaner, Item},
        output, render,
    },
    cli::args::DataDirArgs,
};

#[derive(Args)]
pub struct CleanArgs {
    /// Remove what is old; without this flag, nothing is removed
    #[arg(long)]
    apply: bool,
    /// What counts as old: unused for 30d, 12h or 2w, or since a date
    #[arg(long, value_name = "AGE", default_value = "30d", value_parser = parse_cutoff)]
    older_than: Time,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    storage: DataDirArgs,
}

/// A number with no unit is in days.
fn parse_cutoff(age: &str) -> Result<Time, String> {
    let has_no_unit = age.parse::<u32>().is_ok();
    Time::now().parse_relative(&if has_no_unit { format!("{age}d") } else { age.into() })
}

pub fn run(CleanArgs { apply, older_than, json, storage }: CleanArgs) -> Result<()> {
    let items = Cleaner { cutoff: older_than, apply }.run(&storage.for_reading()?)?;
    if json {
        return Ok(output::json(&json!({"applied": apply, "items": items}))?);
    }
    let mut lines = render::table(&items.iter().map(|item| row(item, apply)).collect::<Vec<_>>());
    let freed_bytes: u64 = items.iter().map(|item| item.freed_bytes).sum();
    let total = text::size(items.iter().map(|item| item.bytes).sum());
    lines.push(if freed_bytes == 0 {
        format!("nothing to remove; snapshots, worktrees and logs take {total}")
    } else if apply {
        format!("removed {} of {total}", text::size(freed_bytes))
    } else {
        format!("would remove {} of {total}; add --apply to do that", text::size(freed_bytes))
    });
    Ok(output::say(&lines.join("\n"))?)
}

fn row(item: &Item, apply: bool) -> [String; 3] {
    let mut outcome = Vec::new();
    if item.freed_bytes > 0 {
        outcome.push(format!("{} {}", if apply { "removed" } else { "would remove" }, text::size(item.freed_bytes)));
    }
    if let Some(why) = &item.kept {
        outcome.push(format!("kept: {}", text::one_line(why, 200)));
    }
    [text::size(item.bytes), text::one_line(&item.path.to_string_lossy(), 1000), outcome.join("; ")]
}
