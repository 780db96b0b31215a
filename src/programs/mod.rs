//! Running the user's own programs for a task: its check, its set-up command, and git with the user's hooks.

mod confinement;
mod excerpt;
mod live_output;

use std::{
    ffi::OsString,
    io::{self, Read},
    os::unix::process::CommandExt,
    path::Path,
    process::{Command, ExitStatus, Stdio},
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver},
    },
    thread,
    time::{Duration, Instant},
};

use agent_room_protocol::{Redacted, tasks::CheckResult, text};
use agent_room_relay::{GroupLabel, MARK_VARIABLE, kill_agent_processes, wait_for_agent_processes};
use anyhow::{Context, Result};
use rustix::process::Pid;

pub use self::confinement::Confinement;
use self::excerpt::Excerpt;
pub use self::live_output::LiveOutput;

/// How soon a running program is stopped after the flag is set.
const STOP_INTERVAL: Duration = Duration::from_millis(100);
/// A daemon that a hook has started keeps the output open, so its end is not waited for longer than this.
const OUTPUT_TIMEOUT: Duration = Duration::from_millis(500);

pub type StopFlag = Arc<AtomicBool>;

/// Runs programs with no terminal, in one environment and under one time limit.
#[derive(Clone)]
pub struct Runner {
    environment: Vec<(OsString, OsString)>,
    /// Every process has this in its environment, so that a later server can find it too.
    mark: String,
    confinement: Option<Confinement>,
    timeout: Duration,
    pub stop: StopFlag,
    /// Is told what each of the user's shell commands prints.
    pub live_output: Option<Arc<LiveOutput>>,
}

#[derive(Debug, thiserror::Error)]
#[error("it was stopped")]
pub struct Stopped;

/// A program has ended badly.
#[derive(Debug, thiserror::Error)]
#[error("{why}")]
pub struct ProgramFailed {
    why: String,
    pub output: Redacted,
}

impl Runner {
    pub fn new(mut environment: Vec<(OsString, OsString)>, mark: String, timeout: Duration) -> Self {
        environment.retain(|(name, _)| name != "AGENT_ROOM_TOKEN");
        environment.push((MARK_VARIABLE.into(), mark.clone().into()));
        environment.push(("GIT_TERMINAL_PROMPT".into(), "0".into()));
        Self { environment, mark, confinement: None, timeout, stop: StopFlag::default(), live_output: None }
    }

    pub fn confined_by(self, confinement: Option<Confinement>) -> Self {
        Self { confinement, ..self }
    }

    pub fn is_confined(&self) -> bool {
        self.confinement.is_some()
    }

    /// The same runner, for work that must not be left half done.
    pub fn unstoppable(&self) -> Self {
        Self { stop: StopFlag::default(), ..self.clone() }
    }

    /// Waits for the processes that an earlier server has started with the same mark, and then kills them.
    pub fn end_earlier_processes(&self, patience: Duration) {
        wait_for_agent_processes(&self.mark, patience);
    }

    pub fn environment(&self) -> &[(OsString, OsString)] {
        &self.environment
    }

    pub fn command(&self, program: impl AsRef<Path>, folder: &Path) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(folder).env_clear().envs(self.environment.iter().cloned()).env("PWD", folder);
        command
    }

    /// The argv of a shell for a line that may run an agent's code in `folder`. It has the task's sandbox, if any.
    pub fn shell_argv(&self, line: &str, folder: &Path) -> Result<Vec<OsString>> {
        let argv = ["/bin/sh", "-c", line].map(OsString::from).to_vec();
        match &self.confinement {
            Some(confinement) => {
                confinement.wrap(argv, folder, &self.environment).context("it cannot have its sandbox")
            }
            None => Ok(argv),
        }
    }

    pub fn shell(&self, line: &str, folder: &Path) -> Result<Command> {
        let argv = self.shell_argv(line, folder)?;
        let mut shell = self.command(&argv[0], folder);
        shell.args(&argv[1..]);
        Ok(shell)
    }

    /// Runs a line of the user's in a shell, and then ends all that it has left running.
    pub fn run_shell(&self, line: &str, folder: &Path) -> Result<CheckResult> {
        let shell = self.shell(line, folder)?;
        if let Some(live) = &self.live_output {
            live.start(line);
        }
        let result = self.run_to_end(shell, true, self.live_output.clone());
        if let Some(live) = &self.live_output {
            live.finish(&result);
        }
        result.with_context(|| format!("in {}", folder.display()))
    }

    /// What the program leaves running stays, as a signing agent must.
    pub fn run(&self, command: Command) -> Result<CheckResult> {
        self.run_to_end(command, false, None)
    }

    fn run_to_end(
        &self,
        mut command: Command,
        kills_leftovers: bool,
        live: Option<Arc<LiveOutput>>,
    ) -> Result<CheckResult> {
        self.ensure_not_stopped()?;
        let started = Instant::now();
        let (reader, writer) = io::pipe()?;
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).process_group(0);
        let mut child = command.spawn().with_context(|| format!("cannot run {}", command.get_program().display()))?;
        // The command holds the pipe's other end.
        drop(command);
        let pid = Pid::from_child(&child);
        let _label = GroupLabel::if_needed(&self.mark, pid);
        let excerpt = Arc::new(Mutex::new(Excerpt::default()));
        let output_end = in_thread({
            let excerpt = Arc::clone(&excerpt);
            let live = live.clone();
            move || read_into(reader, &excerpt, live.as_deref())
        });

        let status = self.wait(&in_thread(move || child.wait()), started, live.as_deref())?;
        let seconds = started.elapsed().as_secs_f64();
        if status.is_none() || kills_leftovers {
            kill_agent_processes(&self.mark, Some(pid));
        }
        let _ = output_end.recv_timeout(OUTPUT_TIMEOUT);
        if status.is_none() {
            self.ensure_not_stopped()?;
        }
        Ok(CheckResult {
            passed: status.is_some_and(|status| status.success()),
            exit_status: status.and_then(|status| status.code()),
            timed_out: status.is_none(),
            seconds,
            output: excerpt.lock().unwrap_or_else(PoisonError::into_inner).text(),
        })
    }

    /// Returns no status for a program that has timed out or is to be stopped.
    fn wait(
        &self,
        exit: &Receiver<io::Result<ExitStatus>>,
        started: Instant,
        live: Option<&LiveOutput>,
    ) -> Result<Option<ExitStatus>> {
        while started.elapsed() < self.timeout && self.ensure_not_stopped().is_ok() {
            if let Ok(status) = exit.recv_timeout(STOP_INTERVAL) {
                return Ok(Some(status?));
            }
            if let Some(live) = live {
                live.flush();
            }
        }
        Ok(None)
    }

    fn ensure_not_stopped(&self) -> Result<(), Stopped> {
        if self.stop.load(Ordering::Relaxed) { Err(Stopped) } else { Ok(()) }
    }
}

/// Returns the program's output if it has passed. `name` is what the error calls the program.
pub fn require_success(name: &str, result: CheckResult) -> Result<Redacted, ProgramFailed> {
    if result.passed {
        return Ok(result.output);
    }
    let why = match text::last_lines(&result.output) {
        last_lines if last_lines.is_empty() => format!("{name} {result}"),
        last_lines => format!("{name} {result}: {last_lines}"),
    };
    Err(ProgramFailed { why, output: result.output })
}

fn in_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(work()));
    receiver
}

fn read_into(mut output: impl Read, excerpt: &Mutex<Excerpt>, live: Option<&LiveOutput>) {
    let mut buffer = vec![0; 64 * 1024];
    while let Ok(length @ 1..) = output.read(&mut buffer) {
        excerpt.lock().unwrap_or_else(PoisonError::into_inner).push(&buffer[..length]);
        if let Some(live) = live {
            live.push(&buffer[..length]);
        }
    }
}
