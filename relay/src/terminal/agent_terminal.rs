//! Running an agent under a PTY. This is all that runners and drivers see of the terminal.

use std::{
    sync::{Arc, mpsc},
    thread,
    time::{Duration, Instant},
};

use agent_room_protocol::{
    Redacted,
    link::{Keystrokes, ScreenContents},
    text,
};
use anyhow::{Context, Result};
use portable_pty::{Child, CommandBuilder, ExitStatus, MasterPty, PtySize};
use rustix::process::{Pid, Signal, kill_process_group};
use tracing::warn;

use super::{
    display::Display,
    keyboard::Keyboard,
    keys::{KeyKind, bracketed},
    pty_input::PtyInput,
    recording::Recording,
    screen::Screen,
    spans,
    tty::{RawMode, Size},
};
use crate::{
    events::{EventSender, RunnerEvent},
    machine::Keys,
};

/// For this long after a key, the screen may not show it yet.
const KEY_ECHO: Duration = Duration::from_secs(1);
/// How long the agent's exit waits for its last output. A child of the agent may keep the PTY open for ever.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(300);

pub struct Terminal {
    keyboard: Arc<Keyboard>,
    display: Arc<Display>,
    events: EventSender,
    agent: Option<RunningAgent>,
    /// The time of the human's last key, as the latest call of `observe` saw it.
    last_key_seen: Option<Instant>,
    raw_mode: RawMode,
}

struct RunningAgent {
    pty: Box<dyn MasterPty + Send>,
    pid: Pid,
}

impl Terminal {
    pub fn open(events: EventSender) -> Result<Self> {
        let raw_mode = RawMode::enter()?;
        let keyboard = Arc::new(Keyboard::new(events.clone()));
        let for_thread = keyboard.clone();
        thread::spawn(move || for_thread.pass_keys_from_pane());
        let display = Arc::new(Display::new());
        Ok(Self { keyboard, display, events, agent: None, last_key_seen: None, raw_mode })
    }

    /// Starts the agent, and returns its pid. `RunnerEvent::Exited` follows when the agent ends.
    pub fn spawn(&mut self, command: CommandBuilder) -> Result<u32> {
        self.spawn_under(None, command)
    }

    /// Like `spawn`, but first prints a line, which the copy of the screen shows too.
    pub fn spawn_under(&mut self, heading: Option<&str>, command: CommandBuilder) -> Result<u32> {
        let pty = portable_pty::native_pty_system().openpty(pty_size(Size::of_terminal()))?;
        let child = pty.slave.spawn_command(command)?;
        // The output would never end while the relay held the agent's side of the PTY open.
        drop(pty.slave);
        let pid = child.process_id().context("the agent has no pid")?;
        let output = pty.master.try_clone_reader()?;
        let input = pty.master.take_writer()?;
        self.agent = Pid::from_raw(pid as i32).map(|pid| RunningAgent { pty: pty.master, pid });
        self.display.clear_copy();
        if let Some(heading) = heading {
            self.display.print(heading);
        }
        self.keyboard.connect(PtyInput::new(input));

        let (drained_sender, drained) = mpsc::channel();
        let display = self.display.clone();
        let events = self.events.clone();
        thread::spawn(move || {
            display.pass_output(output, &events);
            // The thread that waits for the exit may have given up already.
            let _ = drained_sender.send(());
        });
        let events = self.events.clone();
        thread::spawn(move || report_exit(child, &drained, &events));
        Ok(pid)
    }

    /// Kills what is left of the agent's process group, resets the pane, and prints `message` there.
    pub fn clean_up_after_exit(&mut self, message: &str) {
        self.signal(Signal::KILL);
        self.agent = None;
        self.keyboard.disconnect();
        self.display.reset_and_print(message);
    }

    pub fn is_running(&self) -> bool {
        self.agent.is_some()
    }

    /// Signals the agent and the processes in its group.
    pub fn signal(&self, signal: Signal) {
        if let Some(agent) = &self.agent {
            // Signalling fails only if all of them have exited.
            let _ = kill_process_group(agent.pid, signal);
        }
    }

    /// Gives the agent's PTY and the copy of its screen the pane's present size.
    pub fn resize(&self) {
        // If the relay was stopped, the user's shell has had the terminal meanwhile. One that has gone needs no mode.
        let _ = self.raw_mode.apply();
        let size = Size::of_terminal();
        self.display.parser().set_size(size.rows, size.columns);
        if let Some(agent) = &self.agent {
            // Resizing fails only if the agent has just exited.
            let _ = agent.pty.resize(pty_size(size));
        }
    }

    /// Reads the screen and the keys. `write` succeeds only until the human presses another key.
    pub fn observe(&mut self, now: Instant) -> (Screen, Keys) {
        // The keys are read first, so that a key that comes while the screen is being read still stops a write.
        let history = self.keyboard.history();
        let screen = Screen::of(&self.display.parser());
        self.last_key_seen = history.last_time;
        // A suspended agent would answer nobody, and its PTY has no shell to resume it, so the relay resumes it.
        let is_suspended = history.last_kind == Some(KeyKind::Suspend) && !screen.takes_pastes;
        if is_suspended {
            self.signal(Signal::CONT);
        }
        let recent = history.last_time.is_some_and(|time| now - time < KEY_ECHO);
        (screen, Keys { typed: history.typed, recent })
    }

    /// Writes to the agent in one piece, unless the human has pressed a key since the last call of `observe`.
    #[must_use]
    pub fn write(&self, bytes: Vec<u8>) -> bool {
        self.keyboard.write_unless_key_since(self.last_key_seen, bytes)
    }

    /// Keys from the web UI are the human's, so they hold messages as keys in the pane do.
    pub fn press_keys_from_web(&self, keystrokes: Keystrokes) {
        let keys = if !keystrokes.is_paste {
            keystrokes.text
        } else if self.takes_pastes() {
            bracketed(&text::plain(&keystrokes.text))
        } else {
            text::plain(&keystrokes.text).into_owned()
        };
        self.keyboard.pass_keys_from_web(keys.into());
    }

    pub fn has_key_since(&self, moment: Instant) -> bool {
        self.keyboard.history().last_time.is_some_and(|time| time >= moment)
    }

    /// Whether the agent has turned bracketed paste on.
    pub fn takes_pastes(&self) -> bool {
        self.display.parser().screen().bracketed_paste()
    }

    /// The screen's text, with wrapped rows joined. It is redacted here, while a key that wraps is still whole.
    pub fn redacted_text(&self) -> Redacted {
        let text = self.display.parser().screen().contents();
        Redacted::new(&text)
    }

    /// The screen with its colours, for the web UI to draw.
    pub fn contents(&self) -> ScreenContents {
        spans::screen_contents(self.display.parser().screen())
    }

    /// Starts keeping everything that the agent prints.
    pub fn record(&self) {
        self.display.start_recording();
    }

    pub fn take_recording(&self) -> Recording {
        self.display.take_recording()
    }

    /// How long the recording has had no new output. With no recording, the result is `Duration::MAX`.
    pub fn still_for(&self, now: Instant) -> Duration {
        self.display.recording_still_for(now)
    }
}

/// A relay that panics still gives the terminal back as it was.
impl Drop for Terminal {
    fn drop(&mut self) {
        if self.is_running() {
            self.clean_up_after_exit("");
        }
    }
}

/// Waits for the agent to exit and for its last output to be drawn, and then tells the runner.
fn report_exit(mut child: Box<dyn Child + Send + Sync>, drained: &mpsc::Receiver<()>, events: &EventSender) {
    let status = match child.wait() {
        Ok(status) => status,
        Err(error) => {
            warn!(%error, "could not read the agent's exit status");
            ExitStatus::with_exit_code(1)
        }
    };
    let _ = drained.recv_timeout(DRAIN_TIMEOUT);
    events.send_to_runner(RunnerEvent::Exited(status));
}

fn pty_size(size: Size) -> PtySize {
    PtySize { rows: size.rows.get(), cols: size.columns.get(), ..PtySize::default() }
}
