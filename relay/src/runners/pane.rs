//! An agent with a screen of its own, which the human can use too.

use std::time::Instant;

use agent_room_protocol::link::ExitCause;
use anyhow::Result;
use rustix::process::Signal as Kill;

use super::{Runner, RunnerEvent, ending};
use crate::{
    drivers::{self, Driver, Program, Setup},
    machine::{Activity, Capabilities, Exit, InputMethod, Keys, Observation, Signal},
    prompt::{Prompt, Reader},
    session::{Event, Events},
    terminal::Terminal,
};

pub struct Pane {
    program: Program,
    setup: Setup,
    driver: Box<dyn Driver>,
    terminal: Terminal,
    events: Events,
    signals: Vec<Signal>,
    /// Why we are ending the process.
    farewell: Option<ExitCause>,
    exited: Option<Exit>,
    has_had_prompt: bool,
}

impl Pane {
    pub fn open(program: Program, setup: Setup, resume: Option<String>, events: Events) -> Result<Self> {
        let mut signals = Vec::new();
        let driver = program.driver(program.cli.resumable(resume, &mut signals))?;
        let terminal = Terminal::open(events.clone())?;
        Ok(Self {
            program,
            setup,
            driver,
            terminal,
            events,
            signals,
            farewell: None,
            exited: None,
            has_had_prompt: false,
        })
    }

    fn spawn(&mut self) -> Result<u32> {
        let mut command = self.setup.pty_command(self.driver.launch(&self.setup, &self.program.args)?)?;
        self.driver.extra_environment().iter().for_each(|(name, value)| command.env(name, value));
        self.terminal.spawn(command)
    }

    fn ended(&mut self, how: String) {
        let me = &self.setup.handle;
        self.terminal.on_exit(&match self.farewell {
            Some(_) => String::new(),
            None => format!("[agent-room] @{me} has exited ({how}).\nEnter restarts it, and q closes this pane."),
        });
        self.exited = Some(Exit { cause: self.farewell.unwrap_or(ExitCause::ByItself), detail: how });
    }

    /// A first prompt that was one of the arguments must not run again at a restart.
    fn spend_launch_prompt(&mut self, signal: &Signal) {
        if let Signal::Prompt(text) = signal
            && !std::mem::replace(&mut self.has_had_prompt, true)
            && let Some(place) = self.program.args.iter().rposition(|arg| arg.to_string_lossy().trim() == text.trim())
        {
            self.program.args.remove(place);
        }
    }
}

impl Runner for Pane {
    fn capabilities(&self) -> Capabilities {
        Capabilities { awaits_tools: self.program.cli.has_tools(), forgetful: false }
    }

    fn via(&self) -> &'static str {
        self.driver.via()
    }

    fn launch(&mut self) {
        self.farewell = None;
        match self.spawn() {
            Ok(pid) => {
                self.exited = None;
                self.driver.on_started(pid);
            }
            Err(error) => self.ended(format!("could not start: {error:#}")),
        }
    }

    fn terminal(&self) -> Option<&Terminal> {
        Some(&self.terminal)
    }

    fn is_running(&self) -> bool {
        self.terminal.is_running()
    }

    fn stop(&mut self, cause: ExitCause) {
        self.farewell = Some(cause);
        self.terminal.kill(Kill::TERM);
    }

    fn kill(&mut self) {
        self.terminal.kill(Kill::KILL);
    }

    fn take(&mut self, stir: RunnerEvent) {
        match stir {
            RunnerEvent::Hook(event, reply) => self.driver.on_hook(&event, reply),
            RunnerEvent::Resized => self.terminal.resize(),
            RunnerEvent::Keys(keys) if keys == b"\r" => self.events.send(Event::Revive),
            RunnerEvent::Keys(keys) if matches!(&keys[..], b"q" | b"\x03" | b"\x04") => {
                self.events.send(Event::Quit(None))
            }
            RunnerEvent::Exited(status) => {
                let last_words = self.terminal.last_words();
                let is_plain = status.success() || status.signal().is_some() || last_words.is_empty();
                self.ended(match self.farewell {
                    Some(ExitCause::Restart) => "restarting".into(),
                    Some(ExitCause::PaneClosed) => "its pane was closed".into(),
                    _ if is_plain => ending(&status),
                    _ => format!("{}: {last_words}", ending(&status)),
                });
            }
            RunnerEvent::Keys(_) | RunnerEvent::Stdout(_) | RunnerEvent::Stderr(_) => {}
        }
    }

    fn look(&mut self, now: Instant) -> (Observation, Keys) {
        let (screen, keys) = self.terminal.look(now);
        if let Some(how) = &self.exited {
            return (Observation { activity: Activity::Exited(how.clone()), ..Observation::default() }, keys);
        }
        self.driver.follow_up(&screen, &self.terminal, now);
        (self.driver.observe(&screen, keys, now), keys)
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        let mut signals = std::mem::take(&mut self.signals);
        signals.extend(self.driver.take_signals());
        signals.iter().for_each(|signal| self.spend_launch_prompt(signal));
        signals
    }

    fn deliver(&mut self, prompt: &Prompt<'_>, input_method: InputMethod) {
        if input_method == InputMethod::Direct {
            self.driver.submit(prompt.render(Reader::EXACT), prompt.is_from_human());
        } else if !self.driver.paste(prompt, &self.terminal) {
            self.signals.push(Signal::Refused);
        }
    }

    fn interrupt(&mut self) {
        // If a key of the human's comes between, the machine tries again.
        self.driver.interrupt().map(|keys| self.terminal.write(keys));
    }

    fn clear_input(&mut self) {
        let _ = self.terminal.write(drivers::CTRL_C.into());
    }

    fn answer(&mut self, permission: u64, allow: bool) -> bool {
        let (screen, keys) = self.terminal.look(Instant::now());
        self.driver.answer_permission(permission, allow, &screen, keys, &|bytes| self.terminal.write(bytes.into()))
    }

    fn conversation(&self) -> Option<String> {
        self.driver.conversation()
    }
}
