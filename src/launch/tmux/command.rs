//! Calling the tmux program.

use std::{
    ffi::{OsStr, OsString},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};

/// `other_way` says what the human can do without tmux.
pub fn ensure_installed(other_way: &str) -> Result<()> {
    ensure!(
        which::which("tmux").is_ok(),
        "tmux is not installed; install it with your package manager, such as apt or brew, or {other_way}"
    );
    Ok(())
}

/// The tmux program. `-u` makes it use UTF-8 whatever the locale is.
pub fn tmux() -> Command {
    let mut tmux = Command::new("tmux");
    tmux.arg("-u");
    tmux
}

/// Runs one tmux command, and returns what it prints.
pub fn run(command: &[&str]) -> Result<String> {
    Batch::default().add(command).run()
}

/// Several tmux commands that run in one call. The first that fails ends the call.
#[derive(Default)]
pub struct Batch {
    args: Vec<OsString>,
}

impl Batch {
    pub fn add(&mut self, command: &[&str]) -> &mut Self {
        self.add_words(command.iter().map(OsStr::new))
    }

    /// Adds a `command` that makes a pane, which then runs `argv` and has its id printed. tmux runs an argv of several
    /// words with no shell.
    pub fn add_new_pane(&mut self, command: &[&str], argv: &[OsString]) -> &mut Self {
        let command = command.iter().chain(&["-P", "-F", "#{pane_id}", "--"]).map(OsStr::new);
        self.add_words(command.chain(argv.iter().map(OsString::as_os_str)))
    }

    fn add_words<'a>(&mut self, words: impl Iterator<Item = &'a OsStr>) -> &mut Self {
        self.args.extend(words.map(escape_final_semicolon));
        self.args.push(";".into());
        self
    }

    /// Returns what the commands print.
    pub fn run(&self) -> Result<String> {
        let output = tmux().args(&self.args).stdin(Stdio::null()).output().context("cannot run tmux")?;
        ensure!(output.status.success(), "tmux: {}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(String::from_utf8_lossy(&output.stdout).trim_end().into())
    }

    /// As `run`, for a batch that may make the first session. A tmux server whose last session has just ended may still
    /// take the call and then drop it, so the call is then made once more. Only tmux's message tells that case apart.
    pub fn run_with_retry(&self) -> Result<String> {
        match self.run() {
            Err(error) if error.to_string().contains("server exited") => self.run(),
            result => result,
        }
    }
}

/// tmux takes a `;` at the end of an argument for the end of the command.
fn escape_final_semicolon(word: &OsStr) -> OsString {
    match word.to_str().and_then(|word| word.strip_suffix(';')) {
        Some(start) => format!("{start}\\;").into(),
        None => word.into(),
    }
}
