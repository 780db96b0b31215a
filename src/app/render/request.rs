//! All that a permission request asks for, as the lines that go above its question.

use agent_room_protocol::{
    Request, RequestKind,
    permissions::{Action, FileEdit},
    text,
};

use super::{
    style::{ADDED, BOLD, DIM, PLAIN, REMOVED, Style, YELLOW},
    wrap::{INDENT, LineWrapper},
};

/// Each line of the agent's starts with this, so that none can pass for a line of the room's.
const GUTTER: &str = "│ ";
/// This starts the rest of a line that is too long for the terminal.
const WRAPPED_GUTTER: &str = "┆   ";

/// `prefix` starts the first line. The result is `None` if the question says all that there is to say.
pub fn details(request: &Request, handle: &str, prefix: &str, style: Style) -> Option<String> {
    let mut block = Block { style, lines: Vec::new() };
    if request.replaces.is_some() {
        block.note("A file has changed since it last asked, so the diff is against the file as it is now.");
    }
    match request.action() {
        Some(action) => block.action(action),
        None if request.kind == RequestKind::Permission && *request.summary != request.headline() => {
            block.quote(&request.summary);
        }
        None => {}
    }
    for note in request.permission.iter().flat_map(|permission| &permission.notes) {
        block.note(note);
    }
    if let Some(reason) = request.cannot_allow() {
        block.note(&format!("The room cannot allow this: {reason}."));
    }
    if block.lines.is_empty() {
        return None;
    }
    let heading = style.paint(YELLOW, &format!("{prefix}@{handle} asks for permission:"));
    Some(format!("{heading}\n{}", block.lines.join("\n")))
}

struct Block {
    style: Style,
    lines: Vec<String>,
}

impl Block {
    fn action(&mut self, action: &Action) {
        let is_quoted = !action.fits_in_headline();
        match action {
            Action::Command { command, folder } => {
                if is_quoted {
                    self.quote(command);
                }
                if let Some(folder) = folder {
                    self.note(&format!("It runs in {folder}."));
                }
            }
            Action::Edit { files } => files.iter().for_each(|file| self.file(file)),
            Action::Tool { name, input } if is_quoted => {
                self.line(BOLD, "", &format!("use {name}"));
                self.quote(input);
            }
            Action::Tool { .. } | Action::Unknown => {}
        }
    }

    fn file(&mut self, file: &FileEdit) {
        self.line(BOLD, "", &file.title());
        for line in file.diff.lines() {
            match line.split_at_checked(1) {
                Some(("+", text)) => self.line(ADDED, GUTTER, &format!("+{}", with_final_blanks_marked(text))),
                Some(("-", text)) => self.line(REMOVED, GUTTER, &format!("-{}", with_final_blanks_marked(text))),
                Some(("@" | "\\", _)) => self.line(DIM, GUTTER, line),
                _ => self.line(PLAIN, GUTTER, line),
            }
        }
        for note in &file.notes {
            self.note(note);
        }
    }

    fn quote(&mut self, words: &str) {
        for line in words.lines() {
            self.line(PLAIN, GUTTER, &with_final_blanks_marked(line));
        }
    }

    fn note(&mut self, note: &str) {
        self.line(YELLOW, "", note);
    }

    fn line(&mut self, codes: &str, gutter: &str, words: &str) {
        if self.style.width.is_none() {
            self.lines.push(format!("{INDENT}{gutter}{}", text::plain(words)));
            return;
        }
        // The wrapper puts a space after its label.
        let label = format!("{INDENT}{gutter}");
        let mut wrapper = LineWrapper::new(self.style, DIM, label.strip_suffix(' ').unwrap_or(&label));
        wrapper.indent(if gutter.is_empty() { INDENT } else { WRAPPED_GUTTER });
        wrapper.write(codes, words);
        self.lines.push(wrapper.finish());
    }
}

/// Blanks at the end of a line can be all that an edit changes. After a backslash, they end a shell's command.
fn with_final_blanks_marked(line: &str) -> String {
    let words = line.trim_end();
    words.to_owned() + &"␣".repeat(line.len() - words.len())
}
