//! The process of a headless agent, and its pipes.

use std::{ffi::OsString, pin::pin, process::Stdio, time::Duration};

use agent_room_protocol::Redacted;
use anyhow::{Context, Result};
use portable_pty::ExitStatus;
use rustix::process::Pid;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::{Child, ChildStdin, Command},
    sync::mpsc,
    time::timeout,
};
use tracing::{debug, warn};

use crate::{
    drivers::Setup,
    events::{EventSender, RunnerEvent},
    processes::GroupLabel,
    sandbox::Stdin,
};

/// This much of the end of stderr is kept, to say why the program failed.
const STDERR_BYTES: usize = 64 * 1024;
/// How long the agent's exit waits for its last output. A child of the agent may keep the pipes open for ever.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

pub struct PipedChild {
    pub pid: Pid,
    /// Becomes `None` when stdin is closed.
    stdin: Option<mpsc::UnboundedSender<String>>,
    stderr_tail: Vec<u8>,
    _label: Option<GroupLabel>,
}

impl PipedChild {
    /// Starts the process in a group of its own. Its output and its exit arrive as `RunnerEvent`s.
    pub fn spawn(
        argv: &[OsString],
        extra_environment: Vec<(&str, String)>,
        setup: &Setup,
        events: EventSender,
    ) -> Result<Self> {
        let argv = setup.confine(argv.into(), Stdin::Pipe)?;
        let (program, args) = argv.split_first().context("it has no command")?;
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(setup.environment()).envs(extra_environment).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().with_context(|| format!("cannot run {}", program.display()))?;
        let pid = child.id().and_then(|pid| Pid::from_raw(pid as i32)).context("the agent has no pid")?;
        let label = GroupLabel::if_needed(&setup.mark, pid);

        let (sender, lines) = mpsc::unbounded_channel();
        if let Some(stdin) = child.stdin.take() {
            tokio::spawn(write_lines(stdin, lines));
        }
        tokio::spawn(report_output_and_exit(child, events));
        Ok(Self { pid, stdin: Some(sender), stderr_tail: Vec::new(), _label: label })
    }

    pub fn write(&self, line: String) {
        if let Some(stdin) = &self.stdin {
            // Sending fails only if the process has exited, which is reported by other means.
            let _ = stdin.send(line);
        }
    }

    /// Closes stdin once the earlier lines have been written.
    pub fn close_stdin(&mut self) {
        self.stdin = None;
    }

    pub fn on_stderr(&mut self, bytes: &[u8]) {
        self.stderr_tail.extend(bytes);
        let excess = self.stderr_tail.len().saturating_sub(STDERR_BYTES);
        self.stderr_tail.drain(..excess);
    }

    pub fn forget_stderr(&mut self) {
        self.stderr_tail.clear();
    }

    pub fn stderr_tail(&self) -> Redacted {
        Redacted::new(&String::from_utf8_lossy(&self.stderr_tail))
    }
}

async fn write_lines(mut stdin: ChildStdin, mut lines: mpsc::UnboundedReceiver<String>) {
    while let Some(line) = lines.recv().await {
        if let Err(error) = stdin.write_all(line.as_bytes()).await {
            debug!(%error, "could not write to the agent's stdin");
            return;
        }
    }
}

/// The exit is reported after the output, so that the runner has read the turn's end by then.
async fn report_output_and_exit(mut child: Child, events: EventSender) {
    let stdout = report_output(child.stdout.take(), RunnerEvent::Stdout, &events);
    let stderr = report_output(child.stderr.take(), RunnerEvent::Stderr, &events);
    let mut all_output = pin!(async { tokio::join!(stdout, stderr) });
    let status = tokio::select! {
        _ = &mut all_output => child.wait().await,
        status = child.wait() => {
            let _ = timeout(DRAIN_TIMEOUT, all_output).await;
            status
        }
    };
    let status = match status {
        Ok(status) => status.into(),
        Err(error) => {
            warn!(%error, "could not read the agent's exit status");
            ExitStatus::with_exit_code(1)
        }
    };
    events.send_to_runner(RunnerEvent::Exited(status));
}

async fn report_output(
    pipe: Option<impl AsyncRead + Unpin>,
    make_event: fn(Vec<u8>) -> RunnerEvent,
    events: &EventSender,
) {
    let Some(mut pipe) = pipe else { return };
    let mut buffer = vec![0; 64 * 1024];
    while let Ok(count @ 1..) = pipe.read(&mut buffer).await {
        events.send_to_runner(make_event(buffer[..count].into()));
        // Yielding lets the runner take each piece before the next is read, so a flood of output costs no memory.
        tokio::task::yield_now().await;
    }
}
