//! Making an agent's text safe to show, without hiding any of it but its secrets.

use std::path::Path;

use agent_room_protocol::{Redacted, SecretKind, text};

/// Prepares the texts of one request, and remembers which secrets it has redacted in them.
#[derive(Default)]
pub struct Visible {
    pub secrets: Vec<SecretKind>,
}

impl Visible {
    pub fn text(&mut self, text: &str) -> Redacted {
        let (redacted, secrets) = Redacted::with_findings(&spell_out(text));
        self.secrets.extend(secrets);
        redacted
    }

    /// For a name or a note, in which a line break could pass for the start of something else.
    pub fn line(&mut self, line: &str) -> Redacted {
        self.text(&line.replace('\n', "\\n").replace('\t', "\\t"))
    }

    pub fn path(&mut self, path: &Path) -> Redacted {
        self.line(&path.to_string_lossy())
    }
}

fn spell_out(raw: &str) -> String {
    let mut spelled = String::with_capacity(raw.len());
    for c in text::escaped(raw).chars() {
        if is_invisible(c) {
            spelled.extend(c.escape_unicode());
        } else {
            spelled.push(c);
        }
    }
    spelled
}

/// Whether `c` draws nothing, or looks like a space without being one. A shell does not split words at a no-break
/// space, so what looks like a comment after one is run.
fn is_invisible(c: char) -> bool {
    let is_odd_space = c.is_whitespace() && !c.is_ascii();
    let has_no_width = matches!(c, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}')
        || matches!(c, '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e01ef}');
    let is_blank_letter = matches!(c, '\u{115f}' | '\u{1160}' | '\u{2800}' | '\u{3164}' | '\u{ffa0}');
    is_odd_space || has_no_width || is_blank_letter
}
