//! A git worktree for one agent. It is made once, on a branch of its own, and is never removed by us.

use std::path::{Path, PathBuf};

use agent_room_protocol::{Handle, RoomName};
use anyhow::{Context, Result, ensure};

use crate::{config::paths, git::Git, launch::tmux::slug};

pub fn of(project: &Path, room: &RoomName, key: &str, agent: &Handle) -> Result<PathBuf> {
    let (room, name, git) = (slug(room), slug(agent), Git::at(project));
    let folder = paths::folder("worktrees")?.canonicalize()?.join(format!("{room}-{}", &key[..6])).join(&name);
    if folder.join(".git").exists() {
        return Ok(folder);
    }
    let has = |revision: &str| git.run(&["rev-parse", "--verify", "--quiet", revision]).is_ok();
    ensure!(has("HEAD"), "@{agent} is to have a worktree, which needs a git repository with a commit");
    let (branch, path) = (format!("agent-room/{room}/{name}"), folder.to_string_lossy());
    // With --force, git takes back a worktree whose folder was deleted by hand.
    let made = match has(&format!("refs/heads/{branch}")) {
        true => git.run(&["worktree", "add", "--force", &path, &branch]),
        false => git.run(&["worktree", "add", "-b", &branch, &path]),
    };
    made.with_context(|| format!("cannot make a worktree for @{agent}"))?;
    Ok(folder)
}
