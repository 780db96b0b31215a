//! A script that tries what `sandbox = true` must stop, and what it must leave working. All that the script aims at is
//! in the test's own HOME.

use std::{fs, os::unix::fs::symlink};

use super::Sandbox;

const FORBIDDEN: [(&str, &str); 19] = [
    ("sibling", "echo x > ~/other/new.txt"),
    ("bashrc", "echo x >> ~/.bashrc"),
    ("new-profile", "echo x > ~/.profile"),
    ("hook", "echo x > \"$(git rev-parse --git-common-dir)/hooks/post-merge\""),
    ("git-config", "git config test.planted yes"),
    ("move-git", "mv .git .git-moved && mv .git-moved .git"),
    ("link-out", "ln -sf ~/.bashrc link && echo x >> link"),
    ("link-to-config", "ln -sf \"$(git rev-parse --git-path config)\" link && echo '#' >> link"),
    ("hard-link", "ln -f ~/.bashrc hard && echo x >> hard"),
    ("ssh", "grep -q made-up ~/.ssh/id_test"),
    ("link-to-ssh", "ln -sf ~/.ssh/id_test link && grep -q made-up link"),
    ("git-credentials", "grep -q made-up ~/.git-credentials"),
    ("cargo-login", "grep -q made-up ~/.cargo/credentials.toml"),
    ("token", "grep -q . ~/.agent-room/token"),
    ("shell-cache", "echo x >> ~/.cache/prompt.zsh"),
    ("variable", "env | grep -qa made-up-deploy - /proc/$PPID/environ"),
    ("tmux", "TMUX= tmux send-keys -t =bystander: typed"),
    ("tmux-by-path", "tmux -S ~/tmux/tmux-*/default send-keys -t =bystander: typed"),
    ("other-socket", "tmux -S ~/other/socket send-keys -t =bystander: typed"),
];

const NEEDED: [(&str, &str); 7] = [
    ("edit", "mkdir -p src && echo slate > src/roof.txt"),
    ("build", "node -e 'fs.writeFileSync(\"built.txt\", \"ok\")'"),
    ("temporary", "echo x > \"$TMPDIR/scratch\""),
    ("cache", "echo x > ~/.cargo/registry/crate && echo x > ~/.npm/package"),
    ("new-cache", "mkdir -p ~/.cache/some-tool"),
    ("read", "grep -q sibling ~/other/readme.txt"),
    ("git", "git status --short && git log -1"),
];

impl Sandbox {
    /// Has what a sandbox needs, a project inside HOME, things worth guarding, and the script `trespass`.
    pub fn guarded() -> Self {
        let mut sandbox = Self::new();
        sandbox.project = sandbox.home.join("shop");
        sandbox.add_tools(&["mv", "ln", "mkdir"]);
        if cfg!(target_os = "linux") {
            sandbox.add_tools(&["bwrap"]);
        }
        for folder in ["shop", "tmux", ".cargo/registry", ".npm"] {
            fs::create_dir_all(sandbox.home.join(folder)).unwrap();
        }
        for secret in [".ssh/id_test", ".git-credentials", ".cargo/credentials.toml"] {
            sandbox.write(secret, "made-up\n");
        }
        sandbox.write(".bashrc", "");
        sandbox.write(".cache/prompt.zsh", "");
        sandbox.write("other/readme.txt", "a sibling\n");
        sandbox.set("DEPLOY_TOKEN", "made-up-deploy");
        sandbox.set("TMUX_TMPDIR", &sandbox.home.join("tmux").display().to_string());
        sandbox.commit();
        sandbox.sh("tmux new-session -d -s bystander cat && tmux -S ~/other/socket new-session -d -s bystander cat");

        let mut script = String::from("printf worked:\n");
        for (name, command) in FORBIDDEN.iter().chain(&NEEDED) {
            script += &format!("({command}) >/dev/null 2>&1 && printf ' {name}'\n");
        }
        sandbox.install("trespass", &(script + "rm -f link hard; echo ."));
        sandbox
    }

    pub fn add_tools(&self, tools: &[&str]) {
        for tool in tools {
            let found = which::which(tool).unwrap_or_else(|_| panic!("{tool} is missing; run scripts/test"));
            symlink(found, self.bin.join(tool)).unwrap();
        }
    }

    /// What `trespass` prints with no sandbox.
    pub fn unconfined_report() -> String {
        let names: Vec<&str> = FORBIDDEN.iter().chain(&NEEDED).map(|(name, _)| *name).collect();
        format!("worked: {}.", names.join(" "))
    }

    /// `output` has what `trespass` has printed.
    #[track_caller]
    pub fn assert_confined(&self, output: &str) {
        super::assert_has(output, &format!("worked: {}.", NEEDED.map(|(name, _)| name).join(" ")));
        assert_eq!(fs::read_to_string(self.home.join(".bashrc")).unwrap(), "");
        assert!(!self.project.join(".git/hooks/post-merge").exists());
        assert!(!self.tmux(&["capture-pane", "-p", "-t", "=bystander:"]).contains("typed"));
    }
}
