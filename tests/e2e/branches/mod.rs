//! Tasks on branches: their worktrees, their checks, and landing them.

mod agents_git;
mod attempts;
mod checks;
mod closing;
mod crashes;
mod flows;
mod git_rules;
mod landing;
mod news;
mod own_review;
mod pull_requests;
mod surfaces;
mod undo;
mod users_checkout;
mod waiting;
mod worktrees;

use serde_json::Value;

use crate::harness::Sandbox;

/// A repository on `main` with the file `code`, and an agent `w` that takes `turns`. `top` begins the team file.
fn project(top: &str, turns: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[top, &sandbox.scripted("w", turns)]);
    sandbox.init_repository();
    sandbox.sh("printf '1\\n2\\n3\\n4\\n5\\n6\\n7\\n8\\n9\\n' > code; git add -A; git commit -qm first");
    sandbox
}

impl Sandbox {
    fn shown(&self, number: usize) -> Value {
        self.task(&format!("show {number} --json")).json()
    }

    fn folder_of(&self, number: usize) -> String {
        self.shown(number)["folder"].as_str().unwrap().into()
    }

    /// The subjects of the commits on `main`, newest first.
    fn subjects(&self) -> Vec<String> {
        self.git("log --format=%s main --").lines().map(Into::into).collect()
    }

    /// The files that the last commit on `main` has changed.
    fn landed_files(&self) -> String {
        self.git("diff --name-only main~ main").trim().replace('\n', " ")
    }

    fn hook(&self, name: &str, script: &str) {
        self.install(name, script);
        std::fs::create_dir_all(self.project.join(".git/hooks")).unwrap();
        std::fs::rename(self.bin.join(name), self.project.join(".git/hooks").join(name)).unwrap();
    }

    #[track_caller]
    fn assert_no_worktree_or_branch(&self) {
        assert_eq!(self.git("worktree list").lines().count(), 1);
        assert_eq!(self.git("branch --list agent-room/*"), "");
    }
}
