//! Which room a command means.

use std::path::{Path, PathBuf};

use agent_room_archives::{DataDir, RoomFiles};
use agent_room_protocol::{MAX_NAME_CHARS, RoomName, ids, text};
use anyhow::{Result, bail, ensure};

use super::registry::{self, Found};
use crate::config::{paths, team::TeamFile};

const DIGEST_CHARS: usize = 6;

/// The room that is open in `project`, or else the one that its team file names, or else its folder's name.
pub fn default_room(project: &Path, data_dir: Option<&Path>) -> Result<RoomName> {
    let (open, dead): (Vec<Found>, Vec<Found>) = registry::all()
        .into_iter()
        .filter(|found| found.entry.is_own() && found.entry.server.project == project)
        .filter(|found| data_dir.is_none_or(|dir| dir == found.entry.server.data_dir))
        .partition(|found| found.is_alive);
    // A server that has just died may be on its way back.
    let candidates = if open.is_empty() { &dead } else { &open };
    if let [only] = &candidates[..] {
        return Ok(only.entry.room.clone());
    }
    let usual = usual_room(project, data_dir)?;
    ensure!(
        open.is_empty() || open.iter().any(|found| found.entry.room == usual),
        "several rooms are open in this project ({}); choose one with --room",
        room_names(&open)
    );
    Ok(usual)
}

fn usual_room(project: &Path, data_dir: Option<&Path>) -> Result<RoomName> {
    if let Some(file) = TeamFile::find(project)?
        && let Some(room) = file.room()?
    {
        return Ok(room);
    }
    let dir = DataDir(paths::data_dir(data_dir)?);
    let folder_name = project.file_name().unwrap_or_default().to_string_lossy();
    let plain: RoomName = text::one_line(&folder_name, MAX_NAME_CHARS).parse().or_else(|_| "main".parse())?;
    // Of two projects with the same folder name, the second gets a digest of its path after that, and keeps it.
    let digest = ids::digest(&project.to_string_lossy(), DIGEST_CHARS);
    let own: RoomName = format!("{}-{digest}", text::head(&plain, MAX_NAME_CHARS - DIGEST_CHARS - 1)).parse()?;
    let needs_own = dir.room(&own).transcript().exists() || other_owner(&dir.room(&plain), project).is_some();
    Ok(if needs_own { own } else { plain })
}

/// The other project that a room belongs to. A room whose project has been moved or deleted belongs to none.
fn other_owner(files: &RoomFiles, project: &Path) -> Option<PathBuf> {
    files.last_lock_holder()?.project.filter(|owner| owner != project && owner.exists())
}

/// A room to look for in the registry.
pub(super) struct RoomQuery {
    pub room: RoomName,
    project: PathBuf,
    /// Another project's room is found only if the user has named it.
    is_named: bool,
}

impl RoomQuery {
    /// The room that is `named`, or else this project's default.
    pub fn new(named: Option<RoomName>) -> Result<Self> {
        let project = paths::project()?;
        Ok(match named {
            Some(room) => Self { room, project, is_named: true },
            None => Self { room: default_room(&project, None)?, project, is_named: false },
        })
    }

    /// A live server is preferred to a dead one, and this project's room to another's.
    pub fn find(&self) -> Result<Found> {
        let registered = registry::all();
        let mut matches: Vec<&Found> = registered
            .iter()
            .filter(|found| found.entry.room == self.room && (self.is_named || self.is_in_project(found)))
            .collect();
        let best_rank = matches.iter().map(|found| self.rank(found)).max();
        matches.retain(|found| Some(self.rank(found)) == best_rank);
        match matches[..] {
            [] => bail!(self.not_open_message(registered.clone())),
            [first, second, ..] if first.is_alive => bail!(
                "two rooms called {} are open; choose with --server {} or --server {}",
                self.room,
                first.entry.url,
                second.entry.url
            ),
            [found, ..] => Ok(found.clone()),
        }
    }

    fn is_in_project(&self, found: &Found) -> bool {
        found.entry.server.project == self.project
    }

    fn rank(&self, found: &Found) -> (bool, bool) {
        (found.is_alive, self.is_in_project(found))
    }

    fn not_open_message(&self, mut registered: Vec<Found>) -> String {
        let mut message = if self.is_named {
            format!("room {} is not open; open it with `agent-room trio` or `agent-room host`", self.room)
        } else {
            "no room is open in this project; open one with `agent-room trio` or `agent-room host`".into()
        };
        registered.retain(|found| found.is_alive);
        if !registered.is_empty() {
            message += &format!(", or choose one with --room (open: {})", room_names(&registered));
        }
        message
    }

    /// The room's data directory, if the room is open.
    fn data_dir_in_use(&self) -> Option<PathBuf> {
        let found = self.find().ok().filter(|found| found.is_alive)?;
        Some(found.entry.server.data_dir)
    }
}

fn room_names(rooms: &[Found]) -> String {
    rooms.iter().map(|found| &*found.entry.room).collect::<Vec<_>>().join(", ")
}

/// For a command that has found no room of its own, in case the user is in the wrong folder.
pub fn hint_about_open_rooms() -> Option<String> {
    let project = paths::project().ok()?;
    let mut elsewhere = registry::all();
    elsewhere.retain(|found| found.is_alive && found.entry.server.project != project);
    let names = Some(room_names(&elsewhere)).filter(|names| !names.is_empty())?;
    Some(format!("for another project's room, go to its folder or add --room (open: {names})"))
}

/// The data directory of the room that is open in this project.
pub fn data_dir_in_use() -> Option<PathBuf> {
    RoomQuery::new(None).ok()?.data_dir_in_use()
}

/// The data directory and the room that a command means, whether the room is open or not.
pub fn stored_room(named: Option<RoomName>, data_dir: Option<&Path>) -> Result<(DataDir, RoomName)> {
    let project = paths::project()?;
    let given_dir = data_dir.map(|given| paths::data_dir(Some(given))).transpose()?;
    let room = match &named {
        Some(room) => room.clone(),
        None => default_room(&project, given_dir.as_deref())?,
    };
    let in_this_project = RoomQuery { room: room.clone(), project, is_named: false };
    let dir = match given_dir.or_else(|| in_this_project.data_dir_in_use()) {
        Some(dir) => dir,
        None => paths::data_dir(None)?,
    };
    if named.is_none() {
        ensure_not_another_projects(&room, Some(&dir))?;
    }
    Ok((DataDir(dir), room))
}

/// Two projects whose team files name the same room must not share it by accident.
pub fn ensure_not_another_projects(room: &RoomName, data_dir: Option<&Path>) -> Result<()> {
    let files = DataDir(paths::data_dir(data_dir)?).room(room);
    if let Some(owner) = other_owner(&files, &paths::project()?) {
        bail!("room {room} belongs to the project in {}; give this one its own with --room NAME", owner.display());
    }
    Ok(())
}
