//! A git worktree for one agent. It is made once, on a branch of its own, and we never remove it.

use std::path::Path;

use agent_room_protocol::Handle;
use anyhow::{Context, Result, ensure};

use super::command::Git;

/// Makes a worktree of `project` at `folder`, unless one is there. `branch` is made from `HEAD` if it does not exist.
pub fn ensure_exists(project: &Path, folder: &Path, branch: &str, agent: &Handle) -> Result<()> {
    if folder.join(".git").exists() {
        return Ok(());
    }
    let git = Git::at(project);
    ensure!(has_revision(&git, "HEAD"), "@{agent} is to have a worktree, which needs a git repository with a commit");
    let folder = folder.to_string_lossy();
    let added = if has_revision(&git, &format!("refs/heads/{branch}")) {
        // With --force, git takes back a worktree whose folder was deleted by hand.
        git.run(&["worktree", "add", "--force", &folder, branch])
    } else {
        git.run(&["worktree", "add", "-b", branch, &folder])
    };
    added.with_context(|| format!("cannot make a worktree for @{agent}"))?;
    Ok(())
}

fn has_revision(git: &Git, revision: &str) -> bool {
    git.run(&["rev-parse", "--verify", "--quiet", revision]).is_ok()
}
