//! An agent with no screen. Its process starts with a prompt, and speaks over pipes.

use std::{
    process::Stdio,
    time::{Duration, Instant},
};

use agent_room_protocol::{Reason, Redacted, api::MAX_ATTACHMENT_BYTES, link::ExitCause, text};
use anyhow::{Context, Result};
use portable_pty::ExitStatus;
use rustix::process::{Pid, Signal as Kill, kill_process_group};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::{Child, Command},
    sync::mpsc,
    time::timeout,
};

use super::{Runner, RunnerEvent, ending};
use crate::{
    drivers::{
        Program, Setup, StreamFactory,
        stream::{Stream, TurnState, failure_in},
    },
    machine::{Activity, Capabilities, Dialog, InputMethod, Keys, Observation, Outcome, Signal},
    processes,
    prompt::Prompt,
    session::{Event, Events},
};

/// How much of the end of stderr is kept, to say why a program failed.
const STDERR_BYTES: usize = 64 * 1024;
/// A child of the agent may keep its pipes open for ever.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

pub struct Headless {
    program: Program,
    streams: StreamFactory,
    setup: Setup,
    events: Events,
    talk: TurnState,
    process: Option<Process>,
    interrupted: bool,
    /// When it last printed, or last waited for the human. `None` until it has been started.
    heard: Option<Instant>,
    patience: Option<Duration>,
}

struct Process {
    pid: Pid,
    stream: Box<dyn Stream>,
    stdin: Option<mpsc::UnboundedSender<String>>,
    /// The start of a line.
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Headless {
    pub fn new(program: Program, setup: Setup, conversation: Option<String>, events: Events) -> Result<Self> {
        Ok(Self {
            streams: program.stream_factory()?,
            program,
            setup,
            events,
            talk: TurnState { conversation, ..TurnState::default() },
            process: None,
            interrupted: false,
            heard: None,
            patience: None,
        })
    }

    fn spawn(&mut self, prompt: &Prompt<'_>) -> Result<Process> {
        self.talk.conversation = self.program.cli.resumable(self.talk.conversation.take(), &mut self.talk.signals);
        let mut stream = (self.streams.create)();
        let argv = stream.launch(&self.setup, &self.program.argv(), prompt, &mut self.talk)?;
        let (program, args) = argv.split_first().context("it has no command")?;
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(self.setup.environment()).process_group(0);
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let child = child.with_context(|| format!("cannot run {}", program.display()))?;
        let pid = child.id().and_then(|pid| Pid::from_raw(pid as i32)).context("the agent has no pid")?;
        let (stdin, lines) = mpsc::unbounded_channel();
        tokio::spawn(attend(child, lines, self.events.clone()));
        Ok(Process { pid, stream, stdin: Some(stdin), stdout: Vec::new(), stderr: Vec::new() })
    }

    /// Lets the driver speak, and passes on what it has for the process.
    fn with_stream(&mut self, act: impl FnOnce(&mut dyn Stream, &mut TurnState)) {
        let Some(process) = &mut self.process else { return };
        act(&mut *process.stream, &mut self.talk);
        for line in self.talk.input.drain(..) {
            // It fails only if the process has gone, which its exit reports.
            process.stdin.as_ref().map(|stdin| stdin.send(line));
        }
        process.stdin.take_if(|_| std::mem::take(&mut self.talk.ends_input));
    }

    fn read(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let Some(Process { stdout, .. }) = &mut self.process else { return };
            stdout.extend(piece);
            if piece.ends_with(b"\n") {
                self.pass_line();
            } else if stdout.len() > 4 * MAX_ATTACHMENT_BYTES {
                stdout.clear();
                self.talk.give_up("it printed a line with no end");
            }
        }
        if self.talk.fault.is_some() {
            self.kill();
        }
    }

    fn pass_line(&mut self) {
        let line = self.process.as_mut().map(|process| std::mem::take(&mut process.stdout)).unwrap_or_default();
        self.with_stream(|stream, talk| stream.on_line(&String::from_utf8_lossy(&line), talk));
    }

    fn check_silence(&mut self, now: Instant) {
        let (Some(process), Some(patience), Some(heard)) = (&self.process, self.patience, self.heard) else { return };
        if self.talk.in_turn && self.talk.permissions.is_empty() && self.talk.fault.is_none() && now - heard >= patience
        {
            let last = text::last_lines(&Redacted::new(&String::from_utf8_lossy(&process.stderr)));
            let last = if last.is_empty() { last } else { format!(" after: {last}") };
            let detail = format!("no output for {}{last}", text::duration(patience));
            self.talk.fault = Some(Outcome::Failed(Reason::Silent, Some(detail)));
            self.kill();
        }
    }

    fn exited(&mut self, status: &ExitStatus) {
        self.pass_line();
        let Some(mut process) = self.process.take() else { return };
        let (fault, interrupted) = (self.talk.fault.take(), self.interrupted);
        if self.talk.in_turn {
            let said = Redacted::new(&String::from_utf8_lossy(&process.stderr));
            let failure = || failure_in(&format!("{}: {}", ending(status), text::last_lines(&said)), Reason::Crashed);
            let outcome = fault.or_else(|| interrupted.then_some(Outcome::Failed(Reason::Interrupted, None)));
            self.talk.end(
                outcome.or_else(|| process.stream.outcome_at_exit(status.success(), &said)).unwrap_or_else(failure),
            );
        }
    }
}

impl Drop for Headless {
    fn drop(&mut self) {
        // One that has started nothing may have been replaced by a relay with the same mark.
        if self.heard.is_some() {
            self.kill();
        }
    }
}

impl Runner for Headless {
    fn capabilities(&self) -> Capabilities {
        Capabilities { awaits_tools: false, forgetful: self.program.cli.is_forgetful() }
    }

    fn via(&self) -> &'static str {
        self.streams.via
    }

    fn launch(&mut self) {}

    fn is_running(&self) -> bool {
        self.process.is_some()
    }

    fn stop(&mut self, _: ExitCause) {
        self.interrupted = true;
        // In mid-turn its children are found while they still are its children. An idle one may have files to close.
        match &self.process {
            Some(process) if !self.talk.in_turn => kill_process_group(process.pid, Kill::TERM).unwrap_or_default(),
            None if self.heard.is_none() => {}
            _ => self.kill(),
        }
    }

    fn kill(&mut self) {
        processes::end_all(&self.setup.mark, self.process.as_ref().map(|process| process.pid));
    }

    fn take(&mut self, stir: RunnerEvent) {
        self.heard = Some(Instant::now());
        match (stir, &mut self.process) {
            (RunnerEvent::Stdout(bytes), _) => self.read(&bytes),
            (RunnerEvent::Stderr(bytes), Some(Process { stderr, .. })) => {
                stderr.extend(bytes);
                stderr.drain(..stderr.len().saturating_sub(STDERR_BYTES));
            }
            (RunnerEvent::Exited(status), _) => self.exited(&status),
            _ => {}
        }
    }

    fn look(&mut self, now: Instant) -> (Observation, Keys) {
        self.check_silence(now);
        let activity = match self.talk.permissions.first() {
            Some(first) => Activity::Dialog(Dialog { permission: Some(first.number), summary: first.summary.clone() }),
            None if self.talk.in_turn => Activity::Working,
            None => Activity::Idle,
        };
        (Observation { activity, input_method: InputMethod::Pipe, ..Observation::default() }, Keys::default())
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        std::mem::take(&mut self.talk.signals)
    }

    fn deliver(&mut self, prompt: &Prompt<'_>, _: InputMethod) {
        (self.talk.tag, self.talk.in_turn, self.interrupted) = (prompt.tag.into(), true, false);
        (self.heard, self.patience) = (Some(Instant::now()), prompt.batch.patience);
        if self.process.is_none() {
            match self.spawn(prompt) {
                Ok(process) => self.process = Some(process),
                Err(error) => {
                    self.talk.input.clear();
                    let fault = self.talk.fault.take();
                    return self
                        .talk
                        .end(fault.unwrap_or(Outcome::Failed(Reason::Crashed, Some(format!("{error:#}")))));
                }
            }
        }
        self.with_stream(|stream, talk| stream.send_prompt(prompt, talk));
    }

    fn interrupt(&mut self) {
        let mut is_asked = false;
        if !std::mem::replace(&mut self.interrupted, true) {
            self.with_stream(|stream, talk| is_asked = stream.interrupt(talk));
        }
        if !is_asked {
            self.kill();
        }
    }

    fn answer(&mut self, number: u64, allow: bool) -> bool {
        let Some(permission) = self.talk.permissions.extract_if(.., |open| open.number == number).next() else {
            return false;
        };
        self.heard = Some(Instant::now());
        self.with_stream(|stream, talk| stream.answer_permission(&permission.request, allow, talk));
        true
    }

    fn conversation(&self) -> Option<String> {
        self.talk.conversation.clone()
    }
}

/// Carries a process's input and output until it ends.
async fn attend(mut child: Child, mut lines: mpsc::UnboundedReceiver<String>, events: Events) {
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    tokio::spawn(async move {
        let Some(mut stdin) = stdin else { return };
        while let Some(line) = lines.recv().await
            && stdin.write_all(line.as_bytes()).await.is_ok()
        {}
    });
    let mut reading = std::pin::pin!(async {
        tokio::join!(pass(stdout, RunnerEvent::Stdout, &events), pass(stderr, RunnerEvent::Stderr, &events))
    });
    let status = tokio::select! {
        _ = &mut reading => child.wait().await,
        status = child.wait() => {
            let _ = timeout(DRAIN_TIMEOUT, reading).await;
            status
        }
    };
    events.send(Event::Runner(RunnerEvent::Exited(status.map_or(ExitStatus::with_exit_code(1), Into::into))));
}

async fn pass(pipe: Option<impl AsyncRead + Unpin>, stir: fn(Vec<u8>) -> RunnerEvent, events: &Events) {
    let (Some(mut pipe), mut buffer) = (pipe, vec![0; 64 * 1024]) else { return };
    while let Ok(count @ 1..) = pipe.read(&mut buffer).await {
        events.send(Event::Runner(stir(buffer[..count].into())));
        // The runner takes each piece before the next is read, so a flood costs no memory.
        tokio::task::yield_now().await;
    }
}
