//! Runs an agent that has a screen of its own, which the human can use too.

use std::time::Instant;

use agent_room_protocol::{link::ExitCause, text};
use anyhow::Result;
use portable_pty::ExitStatus;
use rustix::process::Signal as UnixSignal;
use tracing::{debug, info, warn};

use super::{
    pane_command::PaneCommand,
    runner::{Runner, describe_exit},
};
use crate::{
    drivers::{CTRL_C, CommandLine, Driver, Impossible, Program, Setup},
    events::{Event, EventSender, RunnerEvent},
    machine::{Activity, Capabilities, Exit, InputMethod, Keys, Observation, Signal, Steering},
    prompt::Prompt,
    terminal::Terminal,
};

const ENTER: &[u8] = b"\r";
const CTRL_D: &[u8] = b"\x04";

pub struct PaneRunner {
    program: Program,
    setup: Setup,
    driver: Box<dyn Driver>,
    terminal: Terminal,
    events: EventSender,
    /// The runner's own signals, which go out before the driver's.
    signals: Vec<Signal>,
    process: ProcessState,
    has_had_prompt: bool,
    command: Option<PaneCommand>,
}

enum ProcessState {
    Running,
    /// The relay has asked the process to end.
    Stopping(ExitCause),
    Exited(Exit),
}

impl PaneRunner {
    pub fn open(program: Program, setup: Setup, resume: Option<String>, events: EventSender) -> Result<Self> {
        let mut signals = Vec::new();
        let resume = program.cli.resumable(resume, &mut signals);
        let driver = program.driver(resume)?;
        let terminal = Terminal::open(events.clone())?;
        let process = ProcessState::Running;
        Ok(Self { program, setup, driver, terminal, events, signals, process, has_had_prompt: false, command: None })
    }

    fn spawn(&mut self) -> Result<u32> {
        let argv = self.driver.launch(&self.setup, &self.program.args)?;
        let mut command = self.setup.pty_command(argv)?;
        for (name, value) in self.driver.extra_environment() {
            command.env(name, value);
        }
        self.terminal.spawn(command)
    }

    fn on_exit(&mut self, status: &ExitStatus) {
        let cause = match self.process {
            ProcessState::Stopping(cause) => cause,
            ProcessState::Running | ProcessState::Exited(_) => ExitCause::ByItself,
        };
        info!(?cause, status = describe_exit(status), "the agent exited");
        let detail = match cause {
            ExitCause::Restart => "restarting".into(),
            ExitCause::PaneClosed => "its terminal was closed".into(),
            ExitCause::ByItself => self.explain_exit(status),
        };
        self.enter_exited(Exit { cause, detail });
    }

    /// When a program exits with an error, the last lines of its screen usually say why.
    fn explain_exit(&self, status: &ExitStatus) -> String {
        let last_lines = text::last_lines(&self.terminal.redacted_text());
        if status.success() || status.signal().is_some() || last_lines.is_empty() {
            describe_exit(status)
        } else {
            format!("{}: {last_lines}", describe_exit(status))
        }
    }

    fn enter_exited(&mut self, exit: Exit) {
        let message = if exit.cause.is_deliberate() {
            String::new()
        } else {
            let handle = &self.setup.handle;
            format!("[agent-room] @{handle} has exited ({}).\nEnter restarts it, and q quits.", exit.detail)
        };
        self.terminal.clean_up_after_exit(&message);
        self.process = ProcessState::Exited(exit);
        self.command = None;
    }

    fn on_keys_after_exit(&self, keys: &[u8]) {
        match keys {
            ENTER => self.events.send(Event::Relaunch),
            b"q" | CTRL_C | CTRL_D => self.events.send(Event::Quit(None)),
            _ => {}
        }
    }

    /// A first prompt that was given as an argument must not run again at a restart, so that argument is removed.
    fn forget_prompt_argument(&mut self, prompt: &str) {
        let args = &mut self.program.args;
        if let Some(index) = args.iter().rposition(|arg| arg.to_string_lossy().trim() == prompt.trim()) {
            args.remove(index);
        }
    }
}

impl Runner for PaneRunner {
    fn capabilities(&self) -> Capabilities {
        Capabilities { awaits_tools: self.program.cli.has_tools(), forgetful: false }
    }

    fn via(&self) -> &'static str {
        self.driver.via()
    }

    fn launch(&mut self) {
        match self.spawn() {
            Ok(pid) => {
                info!(pid, "started the agent");
                self.process = ProcessState::Running;
                self.driver.on_started(pid);
            }
            Err(error) => {
                warn!("could not start the agent: {error:#}");
                self.enter_exited(Exit { cause: ExitCause::ByItself, detail: format!("could not start: {error:#}") });
            }
        }
    }

    fn is_running(&self) -> bool {
        self.terminal.is_running()
    }

    fn stop(&mut self, cause: ExitCause) {
        if !matches!(self.process, ProcessState::Exited(_)) {
            self.process = ProcessState::Stopping(cause);
            self.terminal.signal(UnixSignal::TERM);
        }
    }

    fn kill(&mut self) {
        self.terminal.signal(UnixSignal::KILL);
    }

    fn on_event(&mut self, event: RunnerEvent) {
        match event {
            RunnerEvent::Hook(event, reply) => self.driver.on_hook(&event, reply),
            RunnerEvent::Resized => self.terminal.resize(),
            RunnerEvent::Keys(keys) => self.on_keys_after_exit(&keys),
            RunnerEvent::Exited(status) => self.on_exit(&status),
            RunnerEvent::Message(_) | RunnerEvent::Stdout(_) | RunnerEvent::Stderr(_) => {}
        }
    }

    fn observe(&mut self, now: Instant) -> (Observation, Keys) {
        let (screen, keys) = self.terminal.observe(now);
        if let ProcessState::Exited(exit) = &self.process {
            return (Observation { activity: Activity::Exited(exit.clone()), ..Observation::default() }, keys);
        }
        self.driver.follow_up(&screen, keys, &self.terminal, now);
        let observation = self.driver.observe(&screen, keys, now);
        if let Some(command) = &mut self.command
            && command.follow(self.driver.command_outcome(), &observation.activity, now, &mut self.signals)
        {
            self.command = None;
        }
        (observation, keys)
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        let mut signals = std::mem::take(&mut self.signals);
        signals.extend(self.driver.take_signals());
        if signals.contains(&Signal::Refused) {
            self.command = None;
        }
        for signal in &signals {
            if let Signal::Prompt(text) = signal
                && !self.has_had_prompt
            {
                self.has_had_prompt = true;
                self.forget_prompt_argument(text);
            }
        }
        signals
    }

    fn deliver(&mut self, prompt: &Prompt<'_>, input_method: InputMethod) {
        self.command = None;
        if input_method == InputMethod::Direct && !self.driver.prefers_paste(prompt) {
            self.driver.submit(prompt);
            return;
        }
        let is_pasted = self.driver.paste(prompt, &self.terminal);
        if !is_pasted {
            self.signals.push(Signal::Refused);
        }
    }

    fn steering(&self) -> Steering {
        self.driver.steering()
    }

    fn steer(&mut self, correction: &Prompt<'_>) {
        if !self.driver.steer(correction, &self.terminal) {
            self.signals.push(Signal::Refused);
        }
    }

    fn run_command(
        &mut self,
        line: CommandLine<'_>,
        prompt: &Prompt<'_>,
        method: InputMethod,
    ) -> Result<(), Impossible> {
        self.driver.start_command(line, method, &self.terminal)?;
        self.command = Some(PaneCommand::new(line.command, prompt.tag));
        Ok(())
    }

    fn interrupt(&mut self) {
        let keys = if self.command.is_some() { Some(self.driver.interrupt_command()) } else { self.driver.interrupt() };
        let Some(keys) = keys else { return };
        if !self.terminal.write(keys) {
            debug!("a key from the human came before the interrupt, which the machine will try again");
        }
    }

    fn prevent_resume(&mut self) {
        self.driver.prevent_resume();
    }

    fn clear_input(&mut self) {
        if !self.terminal.write(CTRL_C.into()) {
            debug!("the input box was not cleared, because a key from the human came first");
        }
    }

    fn answer_permission(&mut self, number: u64, allow: bool) -> bool {
        let (screen, keys) = self.terminal.observe(Instant::now());
        self.driver.answer_permission(number, allow, &screen, keys, &|bytes| self.terminal.write(bytes.into()))
    }

    fn terminal(&self) -> Option<&Terminal> {
        Some(&self.terminal)
    }

    fn conversation(&self) -> Option<String> {
        self.driver.conversation()
    }
}
