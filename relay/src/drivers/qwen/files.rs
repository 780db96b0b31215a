//! Qwen Code's own files, and the two through which the relay talks to its pane.

use std::{
    env,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use agent_room_protocol::Time;
use anyhow::{Context, Result};
use serde_json::Value;

use crate::{
    drivers::{
        journal::Journal,
        json::count_at,
        setup::{Setup, config_folder, utf8},
    },
    sandbox::{CliState, Sandbox},
};

/// Each running Qwen Code has a record in this folder, which has the id of its conversation.
const SESSIONS: &str = "sessions";

const REMINDER_INTERVAL: Duration = Duration::from_secs(1);
/// How many reminders follow a command. They end before the machine gives a prompt up as unconfirmed.
const REMINDERS: u32 = 8;

fn qwen_folder() -> PathBuf {
    config_folder("QWEN_HOME", ".qwen")
}

pub fn state() -> CliState {
    CliState {
        folder: qwen_folder(),
        settings_files: &[("settings.json", "{}\n"), ("trustedFolders.json", "{}\n"), (".env", "")],
        // Qwen Code starts the newest version in `updates` in the place of itself.
        settings_folders: &["extensions", "commands", "skills", "agents", "updates"],
        // A record there also has the token with which any program can send that session a message.
        private_folders: &[SESSIONS],
        variable_prefixes: &["QWEN_", "OPENAI_", "DASHSCOPE_", "BAILIAN_"],
        ..CliState::default()
    }
}

/// The file in which Qwen Code records a conversation, unless the user has turned that off.
pub fn transcript_path(session: &str) -> PathBuf {
    let folder = env::current_dir().unwrap_or_default();
    let mut project = String::new();
    for c in folder.to_string_lossy().chars() {
        project += &if c.is_ascii_alphanumeric() { c.into() } else { "-".repeat(c.len_utf16()) };
    }
    let base = env::var_os("QWEN_RUNTIME_DIR").map_or_else(qwen_folder, PathBuf::from);
    base.join("projects").join(project).join("chats").join(format!("{session}.jsonl"))
}

pub fn can_resume(session: &str) -> bool {
    transcript_path(session).exists()
}

/// The files of one process in a pane. Qwen Code calls this its dual output.
pub struct PaneFiles {
    pub flags: [String; 2],
    /// Qwen Code looks for new lines in this file twice a second.
    input: File,
    last_write: Instant,
    reminders_left: u32,
    output: Journal,
    sessions_folder: PathBuf,
    session_record: Option<PathBuf>,
    pub created_at: Time,
}

impl PaneFiles {
    /// Takes the place of the last process's files.
    pub fn create(setup: &Setup) -> Result<Self> {
        let input_path = setup.folder.join("input.jsonl");
        let output_path = Sandbox::events_path(&setup.folder);
        // The last process could write to that path, and may have left a link there.
        if output_path.symlink_metadata().is_ok() {
            fs::remove_file(&output_path)?;
        }
        File::create_new(&output_path)?;
        Ok(Self {
            flags: [format!("--input-file={}", utf8(&input_path)?), format!("--json-file={}", utf8(&output_path)?)],
            input: File::create(&input_path)?,
            last_write: Instant::now(),
            reminders_left: 0,
            output: Journal::open(&output_path, Time::default()).context("cannot read the file for its events")?,
            sessions_folder: match setup.sandbox {
                // Only bubblewrap can put one folder in the place of another.
                Some(_) if cfg!(target_os = "linux") => Sandbox::private_path(&setup.folder, SESSIONS),
                _ => qwen_folder().join(SESSIONS),
            },
            session_record: None,
            created_at: Time::now(),
        })
    }

    pub fn send(&mut self, command: &Value) -> io::Result<()> {
        self.last_write = Instant::now();
        self.reminders_left = REMINDERS;
        self.input.write_all(format!("{command}\n").as_bytes())
    }

    /// Qwen Code overlooks a line that comes while it is reading the last one, until the file changes again. An empty
    /// line is such a change.
    pub fn remind(&mut self, now: Instant) {
        if self.reminders_left > 0 && now.saturating_duration_since(self.last_write) >= REMINDER_INTERVAL {
            self.reminders_left -= 1;
            self.last_write = now;
            // A file that cannot be written is reported with the next command.
            let _ = self.input.write_all(b"\n");
        }
    }

    pub fn next_event(&mut self) -> Option<Value> {
        self.output.next_record_of_any_time()
    }

    /// The id of the conversation on screen, which no event gives after a `/clear`. `last_known` finds the record,
    /// whose name is the pid of a process that we did not start.
    pub fn current_session(&mut self, last_known: &str) -> Option<String> {
        if self.session_record.is_none() {
            let paths = fs::read_dir(&self.sessions_folder).ok()?.flatten().map(|entry| entry.path());
            // A record is written under another name first.
            let mut records = paths.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
            self.session_record = records.find(|path| self.session_in(path).as_deref() == Some(last_known));
        }
        self.session_in(self.session_record.as_ref()?)
    }

    /// A process that was killed leaves its record, which may name the conversation that this one has resumed.
    fn session_in(&self, record: &Path) -> Option<String> {
        let record: Value = serde_json::from_slice(&fs::read(record).ok()?).ok()?;
        let started_at = Time::default().after(Duration::from_millis(count_at(&record, "/startedAt")));
        record["sessionId"].as_str().filter(|_| started_at >= self.created_at).map(String::from)
    }
}
