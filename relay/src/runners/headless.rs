//! Runs an agent that has no screen. Its process starts when there is a prompt, and speaks over pipes.

use std::{
    mem,
    time::{Duration, Instant},
};

use agent_room_protocol::{Reason, agent_commands::AgentCommand, api::MAX_ATTACHMENT_BYTES, link::ExitCause, text};
use anyhow::Result;
use portable_pty::ExitStatus;
use rustix::process::{Signal as UnixSignal, kill_process_group};
use serde_json::Value;
use tracing::{info, warn};

use super::{
    child::PipedChild,
    runner::{Runner, describe_exit},
    watchdog::Watchdog,
};
use crate::{
    drivers::{
        CommandLine, Impossible, NOTHING_TO_COMPACT, Program, Setup, StreamFactory,
        stream::{Stream, TurnState, failure_from_message},
    },
    events::{EventSender, RunnerEvent},
    machine::{Capabilities, InputMethod, Keys, Observation, Outcome, Signal, Steering},
    permissions::{LevelAnswer, READ_ONLY_REFUSAL},
    processes,
    prompt::Prompt,
};

/// An agent that prints a longer line than this is given up on.
const MAX_LINE_BYTES: usize = 4 * MAX_ATTACHMENT_BYTES;

/// How long the process of a conversation that is cleared has to save it and exit.
const CLEAR_TIMEOUT: Duration = Duration::from_secs(2);

pub struct HeadlessRunner {
    program: Program,
    streams: StreamFactory,
    setup: Setup,
    events: EventSender,
    turn: TurnState,
    process: Option<Process>,
    /// Whether the relay has tried to end the running turn.
    is_interrupted: bool,
    /// A relay that has never used its agent must kill nothing, because a newer relay may have the same mark.
    has_used_agent: bool,
    watchdog: Watchdog,
    /// Since when a `/clear` has waited for the process to exit.
    clearing_since: Option<Instant>,
}

struct Process {
    child: PipedChild,
    /// The driver, which speaks this process's protocol.
    stream: Box<dyn Stream>,
    /// The output since the last line break.
    partial_line: Vec<u8>,
}

impl HeadlessRunner {
    pub fn new(program: Program, setup: Setup, conversation: Option<String>, events: EventSender) -> Result<Self> {
        Ok(Self {
            streams: program.stream_factory()?,
            program,
            setup,
            events,
            turn: TurnState { conversation, ..TurnState::default() },
            process: None,
            is_interrupted: false,
            has_used_agent: false,
            watchdog: Watchdog::new(Instant::now()),
            clearing_since: None,
        })
    }

    fn spawn(&mut self, prompt: &Prompt<'_>) -> Result<Process> {
        let conversation = self.turn.conversation.take();
        self.turn.conversation = self.program.cli.resumable(conversation, &mut self.turn.signals);
        // A driver whose CLI carries its cost over from an earlier process says so when it launches.
        self.turn.signals.push(Signal::CostStartsAt(0.0));
        self.turn.has_listed_tools = false;
        self.turn.awaited_answer = None;
        let mut stream = (self.streams.create)();
        stream.set_events(self.events.clone());
        let argv = stream.launch(&self.setup, &self.program.argv(), prompt, &mut self.turn)?;
        let child = PipedChild::spawn(&argv, stream.extra_environment(), &self.setup, self.events.clone())?;
        info!(pid = child.pid.as_raw_pid(), "started the agent");
        Ok(Process { child, stream, partial_line: Vec::new() })
    }

    fn on_spawn_failed(&mut self, error: &anyhow::Error) {
        warn!("could not start the agent: {error:#}");
        self.turn.stdin_queue.clear();
        self.turn.close_stdin = false;
        let crashed = Outcome::Failed(Reason::Crashed, Some(format!("{error:#}")));
        let outcome = self.turn.fatal_failure.take().unwrap_or(crashed);
        self.turn.end(outcome);
    }

    /// Calls the driver, and then writes to the process whatever the driver has queued for it. With no process, the
    /// result is `None`.
    fn call_driver<T>(&mut self, call: impl FnOnce(&mut dyn Stream, &mut TurnState) -> T) -> Option<T> {
        let process = self.process.as_mut()?;
        let result = call(&mut *process.stream, &mut self.turn);
        self.write_queued_lines();
        Some(result)
    }

    fn write_queued_lines(&mut self) {
        let Some(process) = &mut self.process else { return };
        for line in self.turn.stdin_queue.drain(..) {
            process.child.write(line);
        }
        if self.turn.close_stdin {
            self.turn.close_stdin = false;
            process.child.close_stdin();
        }
    }

    fn on_stdout(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let Some(process) = &mut self.process else { return };
            process.partial_line.extend(piece);
            if piece.ends_with(b"\n") {
                self.pass_line_to_driver();
            } else if process.partial_line.len() > MAX_LINE_BYTES {
                process.partial_line.clear();
                self.turn.give_up("it printed a line with no end");
            }
        }
        if self.turn.fatal_failure.is_some() {
            self.kill();
        }
    }

    fn on_message(&mut self, message: &Value) {
        self.call_driver(|stream, turn| stream.on_message(message, turn));
        self.answer_by_level();
        if self.turn.fatal_failure.is_some() {
            self.kill();
        }
    }

    fn pass_line_to_driver(&mut self) {
        let Some(process) = &mut self.process else { return };
        let line = mem::take(&mut process.partial_line);
        self.call_driver(|stream, turn| stream.on_line(&String::from_utf8_lossy(&line), turn));
        self.answer_by_level();
    }

    /// Answers the requests that the agent's permission level settles, before the room hears of them.
    fn answer_by_level(&mut self) {
        for (open, answer) in self.turn.take_settled(self.program.permissions) {
            self.call_driver(|stream, turn| match answer {
                LevelAnswer::Allow => stream.answer_permission(&open.request, true, turn),
                LevelAnswer::Refuse => stream.refuse_permission(&open.request, READ_ONLY_REFUSAL, turn),
            });
        }
    }

    fn kill_if_hung(&mut self, now: Instant) {
        let Some(mut detail) = self.watchdog.check(&self.turn, now) else { return };
        let Some(process) = &self.process else { return };
        warn!("killing the agent: {detail}");
        let last_errors = text::last_lines(&process.child.stderr_tail());
        if !last_errors.is_empty() {
            detail += &format!(" after: {last_errors}");
        }
        self.turn.fatal_failure = Some(Outcome::Failed(Reason::Silent, Some(detail)));
        self.kill();
    }

    fn on_exit(&mut self, status: &ExitStatus) {
        info!(status = describe_exit(status), "the agent exited");
        // The last line may have no line break.
        self.pass_line_to_driver();
        if self.clearing_since.take().is_some() {
            return self.finish_clearing();
        }
        if self.start_fallback() {
            return;
        }
        let Some(process) = self.process.take() else { return };
        let fault = self.turn.fatal_failure.take();
        self.turn.refuse_correction();
        if !self.turn.is_working() {
            return;
        }
        // The subagents have died with the process, and so has the turn that waited for them.
        for id in mem::take(&mut self.turn.subagents) {
            self.turn.signals.push(Signal::JobNews { id, is_last: true });
        }
        let outcome = match fault {
            Some(fault) => fault,
            None if self.is_interrupted => Outcome::Failed(Reason::Interrupted, None),
            None => process.outcome_at_exit(status, &mut self.turn),
        };
        self.turn.end(outcome);
    }

    /// Returns whether the driver had another process to try, in the place of the one that has exited.
    fn start_fallback(&mut self) -> bool {
        let is_wanted = self.turn.in_turn && !self.is_interrupted && self.turn.fatal_failure.is_none();
        let Some(process) = self.process.as_mut().filter(|_| is_wanted) else { return false };
        let Some(argv) = process.stream.fallback(&mut self.turn) else { return false };
        warn!("trying the driver's fallback, after: {}", text::last_lines(&process.child.stderr_tail()));
        match PipedChild::spawn(&argv, process.stream.extra_environment(), &self.setup, self.events.clone()) {
            Ok(child) => {
                process.child = child;
                self.write_queued_lines();
            }
            Err(error) => {
                self.process = None;
                self.on_spawn_failed(&error);
            }
        }
        true
    }

    /// The next prompt starts a new process, with no conversation to continue.
    fn finish_clearing(&mut self) {
        self.process = None;
        self.turn.conversation = None;
        self.turn.fatal_failure = None;
        self.turn.subagents.clear();
        self.turn.end(Outcome::Passed);
    }
}

impl Process {
    /// What the turn came to, for a process that exited by itself before the turn had ended.
    fn outcome_at_exit(mut self, status: &ExitStatus, turn: &mut TurnState) -> Outcome {
        let stderr = self.child.stderr_tail();
        if let Some(outcome) = self.stream.outcome_at_exit(status.success(), &stderr, turn) {
            return outcome;
        }
        failure_from_message(&format!("{}: {}", describe_exit(status), text::last_lines(&stderr)), Reason::Crashed)
    }
}

impl Drop for HeadlessRunner {
    fn drop(&mut self) {
        if self.has_used_agent {
            self.kill();
        }
    }
}

impl Runner for HeadlessRunner {
    fn capabilities(&self) -> Capabilities {
        Capabilities { awaits_tools: false, forgetful: self.program.cli.is_forgetful() }
    }

    fn via(&self) -> &'static str {
        self.streams.via
    }

    /// The process starts in `deliver`, with its first prompt.
    fn launch(&mut self) {}

    fn is_running(&self) -> bool {
        self.process.is_some()
    }

    fn stop(&mut self, _: ExitCause) {
        self.is_interrupted = true;
        if let Some(process) = &self.process
            && !self.turn.is_working()
        {
            // An idle agent may have files to close. Signalling fails only if it has exited already.
            let _ = kill_process_group(process.child.pid, UnixSignal::TERM);
        } else if self.has_used_agent {
            // An agent in mid-turn is killed at once, while its children can still be found through it.
            self.kill();
        }
    }

    fn kill(&mut self) {
        let root = self.process.as_ref().map(|process| process.child.pid);
        processes::kill_agent_processes(&self.setup.mark, root);
    }

    fn on_event(&mut self, event: RunnerEvent) {
        self.watchdog.on_activity();
        match event {
            RunnerEvent::Stdout(bytes) => self.on_stdout(&bytes),
            RunnerEvent::Stderr(bytes) => {
                if let Some(process) = &mut self.process {
                    process.child.on_stderr(&bytes);
                    process.stream.on_stderr(&bytes, &mut self.turn);
                }
            }
            RunnerEvent::Exited(status) => self.on_exit(&status),
            RunnerEvent::Message(message) => self.on_message(&message),
            RunnerEvent::Hook(..) | RunnerEvent::Keys(_) | RunnerEvent::Resized => {}
        }
    }

    fn on_tools_listed(&mut self) {
        self.turn.has_listed_tools = true;
    }

    fn observe(&mut self, now: Instant) -> (Observation, Keys) {
        self.kill_if_hung(now);
        if self.clearing_since.is_some_and(|since| now - since > CLEAR_TIMEOUT) {
            self.kill();
        }
        let activity = self.turn.activity();
        (Observation { activity, input_method: InputMethod::Pipe, ..Observation::default() }, Keys::default())
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        mem::take(&mut self.turn.signals)
    }

    fn deliver(&mut self, prompt: &Prompt<'_>, _: InputMethod) {
        self.turn.tag = prompt.tag.into();
        self.turn.in_turn = true;
        self.is_interrupted = false;
        self.watchdog.on_activity();
        self.has_used_agent = true;
        self.watchdog.silence_limit = prompt.batch.silence_limit;
        if let Some(process) = &mut self.process {
            // An error of an earlier turn must not be taken for the cause of a crash in this one.
            process.child.forget_stderr();
        } else {
            match self.spawn(prompt) {
                Ok(process) => self.process = Some(process),
                Err(error) => return self.on_spawn_failed(&error),
            }
        }
        self.call_driver(|stream, turn| stream.send_prompt(prompt, turn));
    }

    fn steering(&self) -> Steering {
        self.process.as_ref().map_or(Steering::NotNow, |process| process.stream.steering())
    }

    /// An agent that only waits for its subagents has no turn to steer, and takes the correction as a prompt.
    fn steer(&mut self, correction: &Prompt<'_>) {
        if !self.turn.in_turn {
            return self.deliver(correction, InputMethod::Pipe);
        }
        self.turn.correction_tag = Some(correction.tag.into());
        self.call_driver(|stream, turn| stream.steer(correction, turn));
    }

    fn run_command(
        &mut self,
        line: CommandLine<'_>,
        prompt: &Prompt<'_>,
        method: InputMethod,
    ) -> Result<(), Impossible> {
        if self.program.cli.is_forgetful() {
            return Err("it keeps no conversation of its own");
        }
        if line.command == AgentCommand::Compact {
            (self.streams.create)().can_compact(line.instructions)?;
            self.turn.conversation.as_ref().ok_or(NOTHING_TO_COMPACT)?;
            self.deliver(prompt, method);
            return Ok(());
        }
        if self.is_running() {
            self.stop(ExitCause::Restart);
        }
        self.turn.tag = prompt.tag.into();
        self.turn.begin();
        if self.is_running() {
            self.clearing_since = Some(Instant::now());
        } else {
            self.finish_clearing();
        }
        Ok(())
    }

    /// The first interrupt asks the agent to end its turn, if its protocol has a way to. Otherwise it is killed.
    fn interrupt(&mut self) {
        if !self.is_interrupted {
            self.is_interrupted = true;
            let was_asked = self.call_driver(|stream, turn| stream.interrupt(turn));
            if was_asked == Some(true) {
                return;
            }
        }
        self.kill();
    }

    fn answer_permission(&mut self, number: u64, allow: bool) -> bool {
        let Some(index) = self.turn.permissions.iter().position(|open| open.pending.number == number) else {
            return false;
        };
        let permission = self.turn.permissions.remove(index);
        self.watchdog.on_activity();
        self.call_driver(|stream, turn| stream.answer_permission(&permission.request, allow, turn));
        true
    }

    fn conversation(&self) -> Option<String> {
        self.turn.conversation.clone()
    }
}
