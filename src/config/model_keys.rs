//! Which variables hold the API keys of models. Their values are never written to a file.

use std::{collections::BTreeSet, fs, path::Path};

use agent_room_archives::readable_paths_in;
use anyhow::{Context, Result};

use super::{paths, team::TeamFile};

/// The folder in `~/.agent-room` that has an empty file for each such variable. A shell has its keys in every project,
/// also in one that has no model.
const FOLDER: &str = "key-variables";

/// The variables of the models in `project`'s team file, and of every model that has been in a room.
pub fn variables(project: &Path) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for path in readable_paths_in(&paths::dir()?.join(FOLDER)) {
        names.extend(path.file_name().map(|name| name.to_string_lossy().into_owned()));
    }
    // A mistake in the file is reported by whoever needs the team.
    if let Ok(Some(file)) = TeamFile::find(project)
        && let Ok(team) = file.team()
    {
        names.extend(team.agents.into_iter().filter_map(|agent| agent.program.endpoint?.api_key_env));
    }
    Ok(names)
}

pub fn remember(variable: &str) -> Result<()> {
    let path = paths::folder(FOLDER)?.join(variable);
    fs::write(&path, "").with_context(|| format!("cannot write {}", path.display()))
}
