//! A scratch HOME, project, PATH and tmux server, with an environment built from nothing.

use std::{
    collections::BTreeMap,
    fs,
    io::{Read, Write},
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
};

use rustix::process::Signal;
use serde_json::Value;

use super::{
    assert_has,
    model::Model,
    processes::{self, freeze, kill},
    wait_for, wait_until,
};

/// PATH holds only these, so that no agent that the developer has installed can be found.
const TOOLS: [&str; 18] = [
    "tmux", "node", "git", "sh", "bash", "env", "cat", "touch", "sleep", "ps", "uname", "ls", "head", "grep", "stty",
    "rm", "setsid", "sed",
];

pub struct Sandbox {
    pub home: PathBuf,
    pub project: PathBuf,
    pub bin: PathBuf,
    pub env: BTreeMap<String, String>,
    pub model: Model,
    root: PathBuf,
    _temporary: tempfile::TempDir,
}

/// Where `scripts/test` installs the pinned programs.
pub fn node_tools() -> PathBuf {
    let tools = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/node");
    assert!(tools.join("node_modules/.bin/claude").exists(), "the pinned CLIs are missing; run scripts/test");
    tools
}

impl Sandbox {
    pub fn new() -> Self {
        Self::under("box")
    }

    /// With the binary, HOME and the project all inside a folder of that name.
    pub fn under(folder: &str) -> Self {
        // Sockets go in here, and their paths must be shorter than macOS's TMPDIR allows. There /tmp is a link.
        let temporary = tempfile::Builder::new().prefix("ar").tempdir_in("/tmp").unwrap();
        let root = temporary.path().canonicalize().unwrap();
        let base = root.join(folder);
        let (home, project, bin, scratch) = (base.join("home"), base.join("shop"), base.join("bin"), root.join("t"));
        [&home, &project.join(".git"), &bin, &scratch].iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        symlink(env!("CARGO_BIN_EXE_agent-room"), bin.join("agent-room")).unwrap();
        for (tool, path) in TOOLS.iter().filter_map(|tool| Some((tool, which::which(tool).ok()?))) {
            symlink(path, bin.join(tool)).unwrap();
        }
        let mut sandbox =
            Self { home, project, bin, env: BTreeMap::new(), model: Model::start(), root, _temporary: temporary };
        let [home, bin, scratch] = [&sandbox.home, &sandbox.bin, &scratch].map(|path| path.display().to_string());
        let basics = [
            ("HOME", &*home),
            ("PATH", &bin),
            ("USER", "pat"),
            ("SHELL", "/bin/sh"),
            ("LANG", if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" }),
            ("TERM", "xterm-256color"),
        ];
        basics.iter().for_each(|(name, value)| sandbox.set(name, value));
        ["TMPDIR", "TMUX_TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"]
            .iter()
            .for_each(|name| sandbox.set(name, &scratch));
        sandbox
    }

    /// Makes an empty repository on `main`, for a user who has told git their name.
    pub fn init_repository(&self) {
        self.write(".gitconfig", "[user]\nname = Pat\nemail = pat@example.com\n[init]\ndefaultBranch = main\n");
        self.git("init -q");
    }

    /// Makes a real repository of the project, and commits all that is in it.
    pub fn commit(&self) {
        for args in
            ["init -q", "add -A", "-c user.name=test -c user.email=test@example.com commit -qm test --allow-empty"]
        {
            self.git(args);
        }
    }

    #[track_caller]
    pub fn git(&self, args: &str) -> String {
        Process::start(self.command("git").args(args.split(' '))).finish().ok()
    }

    /// Runs a script in the project, and gives its output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        Process::start(self.command("sh").args(["-c", script])).finish().ok()
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.env.insert(name.into(), value.into());
    }

    /// Writes a file under HOME.
    pub fn write(&self, name: &str, text: &str) {
        let path = self.home.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Puts a shell script on the PATH.
    pub fn install(&self, name: &str, script: &str) {
        // If we wrote it ourselves, a child of another test could still hold it open when it is to run.
        let write = r#"rm -f "$0" && printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod 755 "$0""#;
        assert!(
            Command::new("sh").args(["-c", write]).arg(self.bin.join(name)).arg(script).status().unwrap().success()
        );
    }

    pub fn data(&self) -> PathBuf {
        self.home.join(".agent-room")
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.bin.join(program));
        command.env_clear().envs(&self.env).current_dir(&self.project).stdin(Stdio::null());
        command
    }

    pub fn spawn(&self, args: &[&str]) -> Process {
        Process::start(self.command("agent-room").args(args))
    }

    pub fn run(&self, args: &[&str]) -> Outcome {
        self.spawn(args).finish()
    }

    /// The start of `input` is in the pipe before the command starts.
    pub fn pipe(&self, args: &[&str], input: &[u8]) -> Outcome {
        let ((reader, mut writer), (start, rest)) = (std::io::pipe().unwrap(), input.split_at(input.len().min(4096)));
        writer.write_all(start).unwrap();
        let (process, rest) = (Process::start(self.command("agent-room").args(args).stdin(reader)), rest.to_vec());
        thread::spawn(move || writer.write_all(&rest));
        process.finish()
    }

    pub fn tmux(&self, args: &[&str]) -> String {
        String::from_utf8_lossy(&self.command("tmux").arg("-u").args(args).output().unwrap().stdout).into()
    }

    /// The events in a room's transcript.
    pub fn log(&self, room: &str) -> Vec<Value> {
        let text = fs::read(self.data().join(format!("{room}.jsonl"))).unwrap_or_default();
        text.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect()
    }

    /// The pid and command line of every live process of this sandbox.
    pub fn processes(&self) -> Vec<(u32, String)> {
        processes::of_sandbox(&self.home, &self.root)
    }

    /// The one process whose command line has all of `parts`.
    #[track_caller]
    pub fn pid(&self, parts: &[&str]) -> u32 {
        wait_for(&format!("one process with {parts:?}"), || {
            let found: Vec<_> =
                self.processes().into_iter().filter(|(_, line)| parts.iter().all(|part| line.contains(part))).collect();
            (found.len() == 1).then(|| found[0].0)
        })
    }

    /// Kills the server and `others` so that none sees another go. It is the server that is stopped meanwhile: a stopped
    /// relay would be woken by the death of its parent.
    pub fn crash(&self, others: impl IntoIterator<Item = u32>) {
        let server = self.pid(&["agent-room serve"]);
        freeze(server);
        others.into_iter().filter(|pid| *pid != server).chain([server]).for_each(|pid| kill(pid, Signal::KILL));
    }

    #[track_caller]
    pub fn wait_for_no_process(&self) {
        wait_until("every process to end", || self.processes().is_empty());
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if thread::panicking() {
            for pane in self.tmux(&["list-panes", "-a", "-F", "#{pane_id}"]).lines() {
                eprintln!("── pane {pane}\n{}", self.tmux(&["capture-pane", "-p", "-t", pane]).trim_end());
            }
            let brief = |event: &Value| {
                ["message", "delivery", "request", "notice", "task"]
                    .iter()
                    .find_map(|key| event.get(key))
                    .map(Value::to_string)
            };
            let lines: Vec<String> = self.log("shop").iter().filter_map(brief).collect();
            lines[lines.len().saturating_sub(30)..].iter().for_each(|line| eprintln!("{line:.330}"));
            self.processes().iter().for_each(|(pid, line)| eprintln!("{pid} {line:.150}"));
        }
        // A relay may start a server again between two kills.
        while let processes = self.processes()
            && !processes.is_empty()
        {
            processes.iter().for_each(|(pid, _)| kill(*pid, Signal::KILL));
        }
    }
}

/// A running command. Its output goes to files, so that it never waits for a reader.
pub struct Process {
    pub child: Child,
    files: [tempfile::NamedTempFile; 2],
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let files = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
        Self {
            child: command.stdout(files[0].reopen().unwrap()).stderr(files[1].reopen().unwrap()).spawn().unwrap(),
            files,
        }
    }

    fn read(&self, stream: usize) -> String {
        let mut bytes = Vec::new();
        self.files[stream].reopen().unwrap().read_to_end(&mut bytes).unwrap();
        String::from_utf8_lossy(&bytes).into()
    }

    pub fn stdout(&self) -> String {
        self.read(0)
    }

    pub fn stderr(&self) -> String {
        self.read(1)
    }

    pub fn signal(&self, signal: Signal) {
        kill(self.child.id(), signal);
    }

    #[track_caller]
    pub fn finish(mut self) -> Outcome {
        let status = wait_for("a command to end", || self.child.try_wait().unwrap());
        Outcome { code: status.code(), stdout: self.stdout(), stderr: self.stderr() }
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{self:?}");
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// It exited with `code`, and said `why`.
    #[track_caller]
    pub fn fails(self, code: i32, why: &str) -> Self {
        assert_eq!(self.code, Some(code), "{self:?}");
        assert_has(&self.stderr, why);
        self
    }
}
