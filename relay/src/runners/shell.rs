//! Runs the human's commands in a pane, each in a shell of its own. No shell waits between commands, so nothing can
//! be typed into one, and each exit status is exact.

use std::{env, ffi::OsString, time::Instant};

use agent_room_protocol::{
    Reason, Redacted,
    activity::{RawStep, StepKind},
    link::ExitCause,
    routing, text,
};
use anyhow::{Context, Result};
use portable_pty::ExitStatus;
use rustix::process::Signal as UnixSignal;
use tracing::{info, warn};

use super::runner::{Runner, describe_exit};
use crate::{
    drivers::{Program, Setup},
    events::{EventSender, RunnerEvent},
    machine::{Activity, Capabilities, InputMethod, Keys, Observation, Outcome, Signal},
    prompt::Prompt,
    terminal::{self, Terminal},
};

/// The room gets the start of long output, where a compiler's first error is, and its end.
const FIRST_LINES: usize = 20;
const LAST_LINES: usize = 60;
const LINE_BYTES: usize = 200;

pub struct ShellRunner {
    program: Program,
    setup: Setup,
    terminal: Terminal,
    signals: Vec<Signal>,
    /// Whether the relay has signalled the running command.
    is_interrupted: bool,
}

impl ShellRunner {
    pub fn open(program: Program, setup: Setup, events: EventSender) -> Result<Self> {
        let terminal = Terminal::open(events)?;
        Ok(Self { program, setup, terminal, signals: Vec::new(), is_interrupted: false })
    }

    /// Starts the command in the prompt's first message, and returns its pid.
    fn spawn(&mut self, prompt: &Prompt<'_>) -> Result<u32> {
        let line = command_in(prompt).context("the message is no command")?;
        let mut command = self.setup.pty_command(self.argv(line))?;
        // A pager would wait for a key while the room waits for the output.
        command.env("PAGER", "cat");
        command.env("GIT_PAGER", "cat");
        self.terminal.record();
        self.is_interrupted = false;
        self.terminal.spawn_under(Some(&format!("$ {}", text::escaped(line))), command)
    }

    fn argv(&self, line: &str) -> Vec<OsString> {
        let mut argv = self.program.argv();
        if self.program.command.is_empty() {
            let users_shell = env::var_os("SHELL").filter(|shell| !shell.is_empty());
            argv.insert(0, users_shell.unwrap_or("sh".into()));
        }
        argv.push("-c".into());
        argv.push(line.into());
        argv
    }

    fn on_exit(&mut self, status: &ExitStatus) {
        let code = status.exit_code();
        let status = describe_exit(status);
        info!(status, "the command exited");
        let output = self.terminal.take_recording().lines();
        self.terminal.clean_up_after_exit(&format!("[{status}]"));
        let outcome = if self.is_interrupted {
            Outcome::Failed(Reason::Interrupted, None)
        } else {
            Outcome::Exited { text: format_result(&status, &output), status: code }
        };
        self.signals.push(Signal::Ended(outcome));
    }
}

fn command_in<'a>(prompt: &Prompt<'a>) -> Option<&'a str> {
    routing::shell_command(&prompt.batch.triggers.first()?.content, prompt.me)
}

impl Runner for ShellRunner {
    fn capabilities(&self) -> Capabilities {
        Capabilities { awaits_tools: false, forgetful: false }
    }

    fn via(&self) -> &'static str {
        "argv"
    }

    fn launch(&mut self) {
        let handle = &self.setup.handle;
        terminal::print_line(&format!("[agent-room] Write \"@{handle} COMMAND\" in the room to run it here."));
    }

    fn is_running(&self) -> bool {
        self.terminal.is_running()
    }

    fn stop(&mut self, _: ExitCause) {
        self.is_interrupted = true;
        self.terminal.signal(UnixSignal::HUP);
    }

    fn kill(&mut self) {
        self.terminal.signal(UnixSignal::KILL);
    }

    fn on_event(&mut self, event: RunnerEvent) {
        match event {
            RunnerEvent::Resized => self.terminal.resize(),
            RunnerEvent::Exited(status) => self.on_exit(&status),
            RunnerEvent::Hook(..)
            | RunnerEvent::Message(_)
            | RunnerEvent::Stdout(_)
            | RunnerEvent::Stderr(_)
            | RunnerEvent::Keys(_) => {}
        }
    }

    fn observe(&mut self, _: Instant) -> (Observation, Keys) {
        let activity = if self.is_running() { Activity::Working } else { Activity::Idle };
        (Observation { activity, input_method: InputMethod::Pipe, ..Observation::default() }, Keys::default())
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        std::mem::take(&mut self.signals)
    }

    fn deliver(&mut self, prompt: &Prompt<'_>, _: InputMethod) {
        match self.spawn(prompt) {
            Ok(pid) => {
                info!(pid, "started a command");
                self.signals.push(Signal::Prompt(prompt.tag.into()));
                self.signals.extend(command_in(prompt).map(|line| Signal::Step(RawStep::new(StepKind::Run, line))));
            }
            Err(error) => {
                warn!("could not start a command: {error:#}");
                self.signals.push(Signal::Ended(Outcome::Failed(Reason::Crashed, Some(format!("{error:#}")))));
            }
        }
    }

    /// A command that outlives the first interrupt is killed by the second.
    fn interrupt(&mut self) {
        let signal = if self.is_interrupted { UnixSignal::KILL } else { UnixSignal::INT };
        self.is_interrupted = true;
        self.terminal.signal(signal);
    }

    fn terminal(&self) -> Option<&Terminal> {
        Some(&self.terminal)
    }
}

/// The message that the room gets for a finished command.
fn format_result(status: &str, output: &str) -> String {
    // The output is redacted before it is cut, so that no half of a key is left.
    let output = Redacted::new(output);
    let mut lines: Vec<String> = output.trim_end().trim_start_matches('\n').lines().map(shorten_line).collect();
    if lines.is_empty() {
        return format!("exit {status}, with no output");
    }
    if lines.len() > FIRST_LINES + LAST_LINES {
        let middle = FIRST_LINES..lines.len() - LAST_LINES;
        lines.splice(middle, ["[… the pane has the lines that are left out here …]".into()]);
    }
    format!("exit {status}\n{}", text::fenced("text", &lines.join("\n")))
}

fn shorten_line(line: &str) -> String {
    let start = text::head(line, LINE_BYTES);
    if start.len() < line.len() { format!("{start}…") } else { line.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_output_keeps_both_ends_and_stays_in_its_fence() {
        let output: String = (1..=1000).map(|n| format!("line {n} ```\n")).collect();
        let result = format_result("status 1", &output);
        assert!(result.starts_with("exit status 1\n````text\nline 1 "));
        assert!(result.ends_with("line 1000 ```\n````"));
        assert_eq!(result.lines().count(), FIRST_LINES + LAST_LINES + 4);
    }
}
