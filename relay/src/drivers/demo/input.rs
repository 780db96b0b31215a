//! The demo agent's keyboard, and the one line in which it takes a prompt.

use std::{
    io::{self, Read, Write},
    thread,
};

use agent_room_protocol::text;
use tokio::sync::mpsc;

const CTRL_C: u8 = 0x03;
const CTRL_D: u8 = 0x04;
const CTRL_U: u8 = 0x15;
const ESC: u8 = 0x1b;
const BACKSPACE: u8 = 0x7f;
const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";
/// The input line shows this many characters of a draft, so that it never wraps.
const MAX_SHOWN_CHARS: usize = 24;

/// Moves to the start of the cursor's row, and empties the row.
pub const CLEAR_ROW: &str = "\r\x1b[K";

#[derive(Clone, Copy, PartialEq)]
enum Key {
    /// An Esc that came by itself, and so is not the start of a sequence.
    Escape,
    Byte(u8),
}

pub struct Keyboard {
    keys: mpsc::UnboundedReceiver<Key>,
}

impl Keyboard {
    pub fn start() -> Self {
        let (sender, keys) = mpsc::unbounded_channel();
        thread::spawn(move || forward_stdin(&sender));
        Self { keys }
    }

    /// Throws keys away until the human presses Esc, or the terminal goes.
    pub async fn wait_for_escape(&mut self) {
        while let Some(key) = self.keys.recv().await {
            if key == Key::Escape {
                return;
            }
        }
    }

    /// Edits one line until Enter. Ctrl-C clears the line, and on an empty line it returns `None` to end the agent.
    pub async fn read_prompt(&mut self) -> Option<String> {
        let mut line = Vec::new();
        let mut in_paste = false;
        loop {
            if self.keys.is_empty() && !in_paste {
                draw_input_line(&line);
            }
            match self.keys.recv().await? {
                Key::Escape if in_paste => line.push(ESC),
                Key::Byte(byte) if in_paste => line.push(byte),
                Key::Byte(b'\r') if !line.is_empty() => return Some(String::from_utf8_lossy(&line).into_owned()),
                Key::Byte(CTRL_C | CTRL_D) if line.is_empty() => return None,
                Key::Byte(CTRL_C | CTRL_U) => line.clear(),
                Key::Byte(BACKSPACE) => remove_last_character(&mut line),
                Key::Escape | Key::Byte(b'\r') => {}
                Key::Byte(byte) => line.push(byte),
            }
            let marker = if in_paste { PASTE_END } else { PASTE_START };
            if line.ends_with(marker) {
                line.truncate(line.len() - marker.len());
                in_paste = !in_paste;
            }
        }
    }
}

/// Ends when stdin does, or with an error when the `Keyboard` has been dropped.
fn forward_stdin(sender: &mpsc::UnboundedSender<Key>) -> Result<(), mpsc::error::SendError<Key>> {
    let mut buffer = [0; 4096];
    while let Ok(count @ 1..) = io::stdin().read(&mut buffer) {
        let bytes = &buffer[..count];
        if bytes == [ESC] {
            sender.send(Key::Escape)?;
            continue;
        }
        for byte in bytes {
            sender.send(Key::Byte(*byte))?;
        }
    }
    Ok(())
}

fn remove_last_character(line: &mut Vec<u8>) {
    while let Some(byte) = line.pop() {
        let is_utf8_continuation = byte & 0xc0 == 0x80;
        if !is_utf8_continuation {
            return;
        }
    }
}

fn draw_input_line(line: &[u8]) {
    if line.is_empty() {
        // The placeholder is dim, and the cursor goes back to its start.
        show(&format!("{CLEAR_ROW}> \x1b[2mwaiting for a mention\x1b[0m\r\x1b[2C"));
    } else {
        show(&format!("{CLEAR_ROW}> {}", text::one_line(&String::from_utf8_lossy(line), MAX_SHOWN_CHARS)));
    }
}

/// Writes to the terminal, which is in raw mode and so needs a carriage return with each line feed.
pub fn show(text: &str) {
    let mut stdout = io::stdout();
    // These fail only if the terminal has gone. Then there is nobody to tell, and the keys end too.
    let _ = stdout.write_all(text.replace('\n', "\r\n").as_bytes());
    let _ = stdout.flush();
}
