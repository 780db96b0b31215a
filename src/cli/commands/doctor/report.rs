//! What `doctor --report` adds for a bug report.

use std::{collections::BTreeMap, env::consts, path::Path};

use agent_room_protocol::{RoomKey, RoomName};

use crate::{
    config::{environment, paths},
    diagnostics,
    discovery::{locate, registry},
};

const LOG_ENTRIES: usize = 80;
/// These decide how terminals draw and how agents are started, and hold no secret.
const VARIABLES: [&str; 5] = ["TERM", "TERM_PROGRAM", "LANG", "LC_ALL", "SHELL"];

pub fn text(data_dir: Option<&Path>) -> String {
    let mut sections = vec![system()];
    for (key, room) in rooms_of_this_project(data_dir) {
        sections.extend(log_sections(&key, &room));
    }
    sections.push(
        "Known secrets are redacted, but paths, names and screens are not. Read this before you share it.".into(),
    );
    format!("\n{}", sections.join("\n\n"))
}

fn system() -> String {
    let mut lines = vec![format!("System: {} on {}", consts::OS, consts::ARCH)];
    for name in VARIABLES {
        lines.extend(environment::variable(name).map(|value| format!("{name}={value}")));
    }
    lines.join("\n")
}

/// The rooms that are open in the project, and its usual room even if that is closed.
fn rooms_of_this_project(data_dir: Option<&Path>) -> BTreeMap<RoomKey, RoomName> {
    let project = paths::project().ok();
    let mut rooms = BTreeMap::new();
    for entry in registry::all().into_iter().map(|found| found.entry) {
        if entry.is_own() && Some(&entry.server.project) == project.as_ref() {
            rooms.insert(entry.key(), entry.room);
        }
    }
    if let Ok((dir, room)) = locate::stored_room(None, data_dir) {
        rooms.insert(registry::key(&dir.0, &room), room);
    }
    rooms
}

fn log_sections(key: &RoomKey, room: &RoomName) -> Vec<String> {
    let Ok(path) = diagnostics::log_path(key) else { return Vec::new() };
    let (screens, others): (Vec<String>, Vec<String>) =
        diagnostics::read_entries(&path).into_iter().partition(|entry| diagnostics::is_unrecognised_screen(entry));
    if others.is_empty() {
        return vec![format!("Room {room} has no log yet.")];
    }
    let newest = &others[others.len().saturating_sub(LOG_ENTRIES)..];
    let mut sections = vec![format!("The end of room {room}'s log, {}:\n{}", path.display(), newest.join("\n"))];
    if let Some(screen) = screens.last() {
        sections.push(format!("The last screen in room {room} that was not recognised:\n{screen}"));
    }
    sections
}
