//! The pane's terminal, and the agent's PTY inside it. Bytes pass through both ways unchanged.

mod keys;
mod picture;
mod pipe;
mod recording;
mod screen;

use std::{
    io::{self, Read},
    num::NonZeroU16,
    panic::catch_unwind,
    sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc},
    thread,
    time::{Duration, Instant},
};

use agent_room_protocol::{
    Redacted,
    link::{Keystrokes, ScreenContents},
    text,
};
use anyhow::{Context, Result};
use keys::Press;
use pipe::Pipe;
use portable_pty::{CommandBuilder, MasterPty, PtySize};
use recording::Recording;
use rustix::{
    process::{Pid, Signal, kill_process_group},
    termios::{self, OptionalActions, Termios},
};
use screen::Title;
pub use screen::{InputBoxStyle, Screen};

use crate::{
    machine::Keys,
    runners::RunnerEvent,
    session::{Event, Events},
};

/// How long after a key the screen may still not show it.
const KEY_ECHO: Duration = Duration::from_secs(1);

/// Undoes what a full-screen program may have left on: mouse, focus and paste reports, key protocols, a hidden cursor.
const RESET: &str = "\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[<u\x1b[>4m\x1b[?25h\x1b[0m";

#[derive(Default)]
struct Input {
    /// To the running agent.
    pipe: Option<Pipe>,
    typed: u64,
    last: Option<(Press, Instant)>,
}

impl Input {
    fn last_key(&self) -> Option<Instant> {
        self.last.map(|(_, at)| at)
    }
}

/// Raw mode on the process's own terminal, until it is dropped.
pub struct RawMode(Termios);

impl RawMode {
    pub fn enter() -> Result<Self> {
        let saved = termios::tcgetattr(io::stdin()).context("an agent needs a terminal")?;
        let mut raw = saved.clone();
        raw.make_raw();
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &raw)?;
        Ok(Self(saved))
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        // A terminal that has gone needs no restoring.
        let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.0);
    }
}

pub struct Terminal {
    input: Arc<Mutex<Input>>,
    parser: Arc<Mutex<vt100::Parser<Title>>>,
    /// While there is a recording: that, and when it last grew.
    tap: Arc<Mutex<Option<(Recording, Instant)>>>,
    events: Events,
    agent: Option<(Box<dyn MasterPty + Send>, Pid)>,
    /// The human's last key when we last looked.
    key_at_look: Option<Instant>,
    _raw: RawMode,
}

impl Terminal {
    pub fn open(events: Events) -> Result<Self> {
        let terminal = Self {
            _raw: RawMode::enter()?,
            input: Arc::default(),
            parser: Arc::new(Mutex::new(blank_screen())),
            tap: Arc::default(),
            events,
            agent: None,
            key_at_look: None,
        };
        let (input, events) = (terminal.input.clone(), terminal.events.clone());
        thread::spawn(move || pass_keys(&input, &events));
        Ok(terminal)
    }

    /// Starts the agent, and returns its pid. `RunnerEvent::Exited` follows when it ends.
    pub fn spawn(&mut self, command: CommandBuilder) -> Result<u32> {
        let pty = portable_pty::native_pty_system().openpty(pty_size())?;
        let mut child = pty.slave.spawn_command(command)?;
        drop(pty.slave);
        let pid = child.process_id().context("the agent has no pid")?;
        let (reader, writer) = (pty.master.try_clone_reader()?, pty.master.take_writer()?);
        self.agent = Pid::from_raw(pid as i32).map(|pid| (pty.master, pid));
        *lock(&self.parser) = blank_screen();

        lock(&self.input).pipe = Some(Pipe::new(writer));

        let (parser, tap, events) = (self.parser.clone(), self.tap.clone(), self.events.clone());
        let drawn = events.drawn.clone();
        let (drained, last_output) = mpsc::channel::<()>();
        thread::spawn(move || {
            pass_output(reader, &parser, |bytes| {
                if let Some((recording, grown)) = &mut *lock(&tap) {
                    recording.add(bytes);
                    *grown = Instant::now();
                }
                drawn.notify_one();
            });
            drop(drained);
        });
        thread::spawn(move || {
            let status = child.wait();
            // A child of the agent may keep the PTY open for ever.
            let _ = last_output.recv_timeout(Duration::from_millis(300));
            events.send(Event::Runner(RunnerEvent::Exited(
                status.unwrap_or(portable_pty::ExitStatus::with_exit_code(1)),
            )));
        });
        Ok(pid)
    }

    /// Tidies up after the agent, and leaves `words` in the pane.
    pub fn on_exit(&mut self, words: &str) {
        self.kill(Signal::KILL);
        (self.agent, lock(&self.input).pipe) = (None, None);
        let leave = if lock(&self.parser).screen().alternate_screen() { "\x1b[?1049l" } else { "" };
        let farewell = line(&format!("{leave}{RESET}\n{words}"));
        draw(farewell.as_bytes(), &self.parser);
    }

    /// For saying why a program ended. They are redacted while a key that wraps is still whole.
    pub fn last_words(&self) -> String {
        text::last_lines(&Redacted::new(&lock(&self.parser).screen().contents()))
    }

    /// Keeps all that is printed from here on.
    pub fn record(&self) {
        let recording = Recording::over(lock(&self.parser).screen());
        *lock(&self.tap) = Some((recording, Instant::now()));
    }

    pub fn take_recording(&self) -> Recording {
        lock(&self.tap).take().map(|(recording, _)| recording).unwrap_or_default()
    }

    /// How long the recording has had nothing new.
    pub fn still_for(&self, now: Instant) -> Duration {
        lock(&self.tap).as_ref().map_or(Duration::MAX, |(_, grown)| now - *grown)
    }

    pub fn takes_pastes(&self) -> bool {
        lock(&self.parser).screen().bracketed_paste()
    }

    pub fn has_key_since(&self, moment: Instant) -> bool {
        lock(&self.input).last_key() >= Some(moment)
    }

    pub fn is_running(&self) -> bool {
        self.agent.is_some()
    }

    /// Signals the agent and the processes in its group.
    pub fn kill(&self, signal: Signal) {
        if let Some((_, pid)) = self.agent {
            // It fails only if they have all gone.
            let _ = kill_process_group(pid, signal);
        }
    }

    pub fn resize(&self) {
        let (rows, columns) = size();
        lock(&self.parser).set_size(rows, columns);
        if let Some((pty, _)) = &self.agent {
            // It fails only if the agent has just gone.
            let _ = pty.resize(pty_size());
        }
    }

    pub fn look(&mut self, now: Instant) -> (Screen, Keys) {
        let (typed, last) = {
            let input = lock(&self.input);
            (input.typed, input.last)
        };
        let screen = Screen::of(&lock(&self.parser));
        self.key_at_look = last.map(|(_, at)| at);
        // No shell is here to take a suspended program's place or to bring it back.
        if last.is_some_and(|(press, _)| press == Press::Suspend) && !screen.takes_pastes {
            self.kill(Signal::CONT);
        }
        (screen, Keys { typed, recent: self.key_at_look.is_some_and(|at| now - at < KEY_ECHO) })
    }

    pub fn picture(&self) -> ScreenContents {
        picture::of(lock(&self.parser).screen())
    }

    /// Keys from a page are the human's, and hold mail as those in the pane do.
    pub fn press(&self, Keystrokes { text, is_paste }: Keystrokes) {
        let keys = match (is_paste, self.takes_pastes()) {
            (true, true) => crate::drivers::bracketed(&text::plain(&text)),
            (true, false) => text::plain(&text).into(),
            (false, _) => text,
        };
        match note_keys(&self.input, keys.as_bytes()) {
            Some(pipe) => drop(pipe.queue(keys.into())),
            None => self.events.send(Event::Runner(RunnerEvent::Keys(keys.into()))),
        }
    }

    /// Writes to the agent in one piece, unless the human has pressed a key since the last look.
    #[must_use]
    pub fn write(&self, bytes: Vec<u8>) -> bool {
        let input = lock(&self.input);
        input.last_key() == self.key_at_look && input.pipe.as_ref().is_some_and(|pipe| pipe.queue(bytes))
    }
}

fn pass_keys(input: &Mutex<Input>, events: &Events) {
    let mut buffer = [0; 8192];
    while let Some(bytes) = read_some(&mut io::stdin(), &mut buffer) {
        match note_keys(input, bytes) {
            Some(pipe) => pipe.press(bytes),
            None => events.send(Event::Runner(RunnerEvent::Keys(bytes.into()))),
        }
    }
    events.send(Event::Quit(None));
}

/// Gives the way to the agent, if it runs.
fn note_keys(input: &Mutex<Input>, bytes: &[u8]) -> Option<Pipe> {
    let mut input = lock(input);
    if let Some(press) = keys::classify(bytes) {
        input.typed += u64::from(press != Press::Escape);
        input.last = Some((press, Instant::now()));
    }
    input.pipe.clone()
}

fn pass_output(mut agent: impl Read, parser: &Mutex<vt100::Parser<Title>>, mut then: impl FnMut(&[u8])) {
    let mut buffer = vec![0; 64 * 1024];
    while let Some(bytes) = read_some(&mut agent, &mut buffer) {
        draw(bytes, parser);
        then(bytes);
    }
}

/// In the pane, and in our copy of it.
fn draw(bytes: &[u8], parser: &Mutex<vt100::Parser<Title>>) {
    show(bytes);
    // Losing our copy of the screen only holds mail. Losing this thread would hang the pane.
    if catch_unwind(|| lock(parser).process(bytes)).is_err() {
        *lock(parser) = blank_screen();
    }
}

/// The next bytes, or `None` at the end. A PTY ends with an error.
fn read_some<'a>(source: &mut impl Read, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    loop {
        match source.read(buffer) {
            Ok(count @ 1..) => return Some(&buffer[..count]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            _ => return None,
        }
    }
}

/// Leaves a line of our own in the pane.
pub fn say(words: &str) {
    show(line(words).as_bytes());
}

fn line(words: &str) -> String {
    format!("{words}\n").replace('\n', "\r\n")
}

/// Writes to the pane in one piece: `Stdout` would split each write at its last line feed.
fn show(mut bytes: &[u8]) {
    while !bytes.is_empty() {
        match rustix::io::retry_on_intr(|| rustix::io::write(io::stdout(), bytes)) {
            Ok(count) => bytes = &bytes[count..],
            // The pane has gone, and the key reader will say so.
            Err(_) => return,
        }
    }
}

fn size() -> (NonZeroU16, NonZeroU16) {
    let (rows, columns) = termios::tcgetwinsize(io::stdout()).map_or((24, 80), |size| (size.ws_row, size.ws_col));
    let at_least_two = |n: u16| NonZeroU16::new(n.max(2)).unwrap_or(NonZeroU16::MAX);
    (at_least_two(rows), at_least_two(columns))
}

fn pty_size() -> PtySize {
    let (rows, columns) = size();
    PtySize { rows: rows.get(), cols: columns.get(), ..PtySize::default() }
}

fn blank_screen() -> vt100::Parser<Title> {
    let (rows, columns) = size();
    vt100::Parser::new_with_callbacks(rows, columns, 0, Title::default())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
