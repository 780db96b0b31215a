//! The line editor. It blocks, so it has a thread, and so does printing above it.

use std::{
    borrow::Cow,
    io::{self, Write},
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc},
    thread,
    time::Instant,
};

use agent_room_protocol::{Redacted, text};
use anyhow::{Context as _, Result};
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, Termios};
use rustyline::{
    Cmd, CompletionType, ConditionalEventHandler, Config, Context, Event, EventContext, EventHandler, ExternalPrinter,
    GraphemeClusterMode, Helper, KeyCode, KeyEvent, Modifiers, Movement, RepeatCount,
    completion::Completer,
    error::ReadlineError,
    highlight::{CmdKind, Highlighter},
    hint::Hinter,
    history::FileHistory,
    validate::Validator,
};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::app::render::style::{BOLD, Style};
use crate::app::slash;

const PROMPT: &str = "you> ";
const HISTORY_LINES: usize = 1000;
/// A longer entry is a paste, and would make the history slow to load.
const HISTORY_ENTRY_BYTES: usize = 8 * 1024;

pub enum Input {
    /// A line, and when its first key was pressed.
    Line(String, Instant),
    /// Ctrl-C on an empty line.
    Cancel,
    /// Ctrl-D on an empty line.
    Exit,
    /// SIGINT, or the terminal has gone.
    Gone,
}

/// What the key handlers and the room's side both use.
#[derive(Default)]
struct Notes {
    handles: Vec<String>,
    began: Option<Instant>,
    /// Why a key ended the read, since SIGINT ends it in the same way.
    key: Option<Input>,
}

#[derive(Clone, Default)]
struct Hooks(Arc<Mutex<Notes>>);

impl Hooks {
    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Editor {
    pub inputs: UnboundedReceiver<Input>,
    drafts: mpsc::Sender<String>,
    prints: mpsc::Sender<String>,
    hooks: Hooks,
    saved: Termios,
}

impl Editor {
    pub fn open(history: PathBuf) -> Result<Self> {
        let config = Config::builder()
            .completion_type(CompletionType::List)
            .completion_show_all_if_ambiguous(true)
            .max_history_size(HISTORY_LINES)?
            // Without it, a lone Esc would hold back every message until the next key.
            .keyseq_timeout(Some(50))
            .grapheme_cluster_mode(GraphemeClusterMode::Unicode)
            .bracketed_paste(false);
        let mut editor = rustyline::Editor::<Hooks, FileHistory>::with_config(config.build())?;
        let hooks = Hooks::default();
        editor.set_helper(Some(hooks.clone()));
        editor.bind_sequence(Event::Any, EventHandler::Conditional(Box::new(hooks.clone())));
        // There is none before the first line.
        let _ = editor.load_history(&history);

        let ((drafts, next_draft), (prints, queue)) = (mpsc::channel(), mpsc::channel::<String>());
        let mut printer = editor.create_external_printer().ok();
        thread::spawn(move || {
            while let Ok(first) = queue.recv() {
                let text: String = std::iter::once(first).chain(queue.try_iter()).map(|text| text + "\n").collect();
                match &mut printer {
                    Some(printer) => drop(printer.print(text)),
                    None => write(&text),
                }
            }
        });
        let saved = hold_terminal()?;
        let (tell, inputs) = unbounded_channel();
        let notes = hooks.clone();
        thread::spawn(move || read_lines(editor, &history, &notes, &next_draft, &tell));
        Ok(Self { inputs, drafts, prints, hooks, saved })
    }

    /// Shows the prompt, with `draft` already typed. One input follows.
    pub fn ask(&self, draft: String) {
        // The thread ends only after it has said `Gone`.
        let _ = self.drafts.send(draft);
    }

    /// Prints above the prompt, and leaves the draft and the cursor as they are.
    pub fn print(&self, text: String) {
        let _ = self.prints.send(text);
    }

    pub fn ring(&self) {
        write("\x07");
    }

    pub fn set_handles(&self, handles: Vec<String>) {
        self.hooks.notes().handles = handles;
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        write("\x1b[?2004l\r\x1b[K");
        // A terminal that has gone needs no restoring.
        let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.saved);
    }
}

/// rustyline hands the terminal back after each line. A paste that came just then would be echoed and taken line by
/// line, so we keep echo off and paste brackets on throughout.
fn hold_terminal() -> Result<Termios> {
    let saved = termios::tcgetattr(io::stdin()).context("the prompt needs a terminal")?;
    let mut held = saved.clone();
    if !is_dumb() {
        held.local_modes -= LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG;
        held.input_modes -= InputModes::ICRNL;
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &held)?;
        write("\x1b[?2004h");
    }
    Ok(saved)
}

/// On these rustyline leaves the editing to the terminal.
fn is_dumb() -> bool {
    crate::config::environment::variable("TERM")
        .is_some_and(|term| ["dumb", "cons25", "emacs"].contains(&term.as_str()))
}

fn write(text: &str) {
    if Style::of_stdout().width.is_some() || !text.contains(['\x1b', '\x07']) {
        let _ = io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush());
    }
}

fn read_lines(
    mut editor: rustyline::Editor<Hooks, FileHistory>,
    history: &std::path::Path,
    hooks: &Hooks,
    drafts: &mpsc::Receiver<String>,
    inputs: &UnboundedSender<Input>,
) {
    for draft in drafts {
        let read = loop {
            match editor.readline_with_initial(PROMPT, (&draft, "")) {
                Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {
                    write("\n[room] that was not UTF-8 text, so the line was dropped\n");
                }
                read => break read,
            }
        };
        let mut notes = hooks.notes();
        let began = notes.began.take().unwrap_or_else(Instant::now);
        let input = read.map_or_else(|_| notes.key.take().unwrap_or(Input::Gone), |line| Input::Line(line, began));
        drop(notes);
        if let Input::Line(line, _) = &input
            && line.len() <= HISTORY_ENTRY_BYTES
        {
            // History is a convenience, and must not stand in a message's way.
            let _ = editor.add_history_entry(&*Redacted::new(line)).and_then(|_| editor.append_history(history));
        }
        if inputs.send(input).is_err() {
            return;
        }
    }
}

impl ConditionalEventHandler for Hooks {
    fn handle(&self, event: &Event, _: RepeatCount, _: bool, context: &EventContext<'_>) -> Option<Cmd> {
        let (mut notes, is_empty) = (self.notes(), context.line().is_empty());
        if is_empty || notes.began.is_none() {
            notes.began = Some(Instant::now());
        }
        let mut end = |input| {
            notes.key = Some(input);
            Cmd::Interrupt
        };
        Some(match *event.get(0)? {
            KeyEvent(KeyCode::Char('C'), Modifiers::CTRL) if is_empty => end(Input::Cancel),
            KeyEvent(KeyCode::Char('D'), Modifiers::CTRL) if is_empty => end(Input::Exit),
            KeyEvent(KeyCode::Char('C'), Modifiers::CTRL) => Cmd::Kill(Movement::WholeBuffer),
            KeyEvent(KeyCode::Enter, Modifiers::ALT) | KeyEvent(KeyCode::Char('O'), Modifiers::CTRL) => Cmd::Newline,
            // A pane has no shell to go back to, and Ctrl-\ is too easily hit.
            KeyEvent(KeyCode::Char('Z' | '\\'), Modifiers::CTRL) => Cmd::Noop,
            _ => return None,
        })
    }
}

impl Completer for Hooks {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(slash::complete(&line[..cursor], &self.notes().handles))
    }
}

impl Highlighter for Hooks {
    /// A pasted log's colour codes are shown as nothing, which is also the width that rustyline gives them.
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        text::plain(line)
    }

    fn highlight_prompt<'b, 's: 'b, 'p: 'b>(&'s self, prompt: &'p str, _: bool) -> Cow<'b, str> {
        Style::of_stdout().paint(BOLD, prompt).into()
    }

    fn highlight_char(&self, _: &str, _: usize, _: CmdKind) -> bool {
        false
    }
}

impl Hinter for Hooks {
    type Hint = String;
}
impl Validator for Hooks {}
impl Helper for Hooks {}
