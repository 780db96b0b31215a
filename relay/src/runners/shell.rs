//! The human's commands, each run in the pane by a shell of its own. No shell waits between them, so nothing can be
//! typed into one, and each exit status is exact.

use std::{ffi::OsString, time::Instant};

use agent_room_protocol::{Reason, Redacted, link::ExitCause, routing, text};
use anyhow::{Context, Result};
use rustix::process::Signal as Kill;

use super::{Runner, RunnerEvent, ending};
use crate::{
    drivers::{Program, Setup},
    machine::{Activity, Capabilities, InputMethod, Keys, Observation, Outcome, Signal},
    prompt::Prompt,
    session::Events,
    terminal::{self, Terminal},
};

/// What the room gets of long output: its start, where a compiler's first error is, and its end.
const FIRST_LINES: usize = 20;
const LAST_LINES: usize = 60;
const LINE_BYTES: usize = 200;

pub struct Shell {
    program: Program,
    setup: Setup,
    terminal: Terminal,
    signals: Vec<Signal>,
    interrupted: bool,
}

impl Shell {
    pub fn open(program: Program, setup: Setup, events: Events) -> Result<Self> {
        Ok(Self { program, setup, terminal: Terminal::open(events)?, signals: Vec::new(), interrupted: false })
    }

    fn run(&mut self, prompt: &Prompt<'_>) -> Result<()> {
        let first = prompt.batch.triggers.first().and_then(|message| routing::command(&message.content, prompt.me));
        let line = first.context("the message is no command")?;
        let mut argv = self.program.argv();
        if self.program.command.is_empty() {
            argv.insert(0, std::env::var_os("SHELL").filter(|shell| !shell.is_empty()).unwrap_or("sh".into()));
        }
        argv.extend(["-c", line].map(OsString::from));
        let mut command = self.setup.pty_command(argv)?;
        // A pager would wait for a key while the room waits for the output.
        ["PAGER", "GIT_PAGER"].iter().for_each(|name| command.env(name, "cat"));
        terminal::say(&format!("$ {}", text::escaped(line)));
        self.terminal.record();
        self.interrupted = false;
        self.terminal.spawn(command).map(drop)
    }
}

impl Runner for Shell {
    fn capabilities(&self) -> Capabilities {
        Capabilities { awaits_tools: false, forgetful: false }
    }

    fn via(&self) -> &'static str {
        "argv"
    }

    fn launch(&mut self) {
        terminal::say(&format!("[agent-room] Write \"@{} COMMAND\" in the room to run it here.", self.setup.handle));
    }

    fn terminal(&self) -> Option<&Terminal> {
        Some(&self.terminal)
    }

    fn is_running(&self) -> bool {
        self.terminal.is_running()
    }

    fn stop(&mut self, _: ExitCause) {
        self.interrupted = true;
        self.terminal.kill(Kill::HUP);
    }

    fn kill(&mut self) {
        self.terminal.kill(Kill::KILL);
    }

    fn take(&mut self, stir: RunnerEvent) {
        match stir {
            RunnerEvent::Resized => self.terminal.resize(),
            RunnerEvent::Exited(status) => {
                let (ending, output) = (ending(&status), self.terminal.take_recording().lines());
                self.terminal.on_exit(&format!("[{ending}]"));
                self.signals.push(Signal::Ended(match self.interrupted {
                    true => Outcome::Failed(Reason::Interrupted, None),
                    false => Outcome::Answer(report(&ending, &output)),
                }));
            }
            _ => {}
        }
    }

    fn look(&mut self, _: Instant) -> (Observation, Keys) {
        let activity = if self.is_running() { Activity::Working } else { Activity::Idle };
        (Observation { activity, input_method: InputMethod::Pipe, ..Observation::default() }, Keys::default())
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        std::mem::take(&mut self.signals)
    }

    fn deliver(&mut self, prompt: &Prompt<'_>, _: InputMethod) {
        let signal = match self.run(prompt) {
            Ok(()) => Signal::Prompt(prompt.tag.into()),
            Err(error) => Signal::Ended(Outcome::Failed(Reason::Crashed, Some(format!("{error:#}")))),
        };
        self.signals.push(signal);
    }

    fn interrupt(&mut self) {
        let again = std::mem::replace(&mut self.interrupted, true);
        self.terminal.kill(if again { Kill::KILL } else { Kill::INT });
    }
}

fn report(ending: &str, output: &str) -> String {
    // Redacted before it is cut, so that no half key is left.
    let output = Redacted::new(output);
    let cut = |line: &str| match text::head(line, LINE_BYTES) {
        start if start.len() < line.len() => format!("{start}…"),
        whole => whole.into(),
    };
    let mut lines: Vec<String> = output.trim_end().trim_start_matches('\n').lines().map(cut).collect();
    if lines.is_empty() {
        return format!("exit {ending}, with no output");
    }
    if lines.len() > FIRST_LINES + LAST_LINES {
        let middle = FIRST_LINES..lines.len() - LAST_LINES;
        lines.splice(middle, ["[… the pane has the lines that are left out here …]".into()]);
    }
    format!("exit {ending}\n{}", text::fenced("text", &lines.join("\n")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_output_keeps_both_ends_and_stays_in_its_fence() {
        let output: String = (1..=1000).map(|n| format!("line {n} ```\n")).collect();
        let report = report("status 1", &output);
        assert!(report.starts_with("exit status 1\n````text\nline 1 ") && report.ends_with("line 1000 ```\n````"));
        assert_eq!(report.lines().count(), FIRST_LINES + LAST_LINES + 4);
    }
}
