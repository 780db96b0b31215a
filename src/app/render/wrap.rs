//! Filling lines by what is displayed: wide characters count twice, and no character is split.

use agent_room_protocol::text;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::style::Style;

/// Every line after a message's first starts with this, so that nothing in a message can pass for a new speaker.
pub const INDENT: &str = "  ";

/// SGR codes, and the text that has them.
type Run = (String, String);

pub struct Filler {
    style: Style,
    width: usize,
    lines: Vec<String>,
    line: Vec<Run>,
    used: usize,
    /// The word that has not been placed yet. Its style can change halfway.
    word: Vec<Run>,
    pub margin: String,
}

impl Filler {
    pub fn new(style: Style, codes: &str, lead: &str) -> Self {
        let line = vec![(codes.into(), lead.into()), (String::new(), " ".into())];
        let (width, used) = (style.width.unwrap_or(usize::MAX), lead.width() + 1);
        Self { style, width, lines: Vec::new(), line, used, word: Vec::new(), margin: INDENT.into() }
    }

    pub fn text(&mut self, codes: &str, text: &str) {
        for piece in text::plain(text).replace('\t', "    ").split_inclusive([' ', '\n']) {
            self.word.push((codes.into(), piece.trim_end_matches('\n').into()));
            match piece.chars().next_back() {
                Some('\n') => self.break_line(),
                Some(' ') => self.place_word(),
                _ => {}
            }
        }
    }

    /// A word that no line could hold starts where it is, and is split.
    fn place_word(&mut self) {
        let word = std::mem::take(&mut self.word);
        let width: usize = word.iter().map(|(_, text)| text.trim_end().width()).sum();
        if width > 0 && self.used + width > self.width && self.margin.width() + width <= self.width {
            self.break_line();
        }
        for (codes, text) in &word {
            for piece in text.graphemes(true) {
                if piece != " " && !self.line.is_empty() && self.used + piece.width() > self.width {
                    self.break_line();
                }
                self.put(codes, piece);
            }
        }
    }

    fn put(&mut self, codes: &str, piece: &str) {
        if self.line.is_empty() {
            // Deep nesting gives way to the text.
            let margin: String = self.margin.chars().take((self.width / 2).max(INDENT.len())).collect();
            self.used = margin.width();
            self.line.push((String::new(), margin));
        }
        match self.line.last_mut() {
            Some((last, text)) if last == codes => text.push_str(piece),
            _ => self.line.push((codes.into(), piece.into())),
        }
        self.used += piece.width();
    }

    pub fn break_line(&mut self) {
        if !self.word.is_empty() {
            self.place_word();
        }
        while self.line.pop_if(|(_, text)| text.trim_end().is_empty()).is_some() {}
        if let Some((_, text)) = self.line.last_mut() {
            text.truncate(text.trim_end().len());
        }
        self.lines.push(self.line.drain(..).map(|(codes, text)| self.style.paint(&codes, &text)).collect());
        self.used = 0;
    }

    /// Ends the line in hand, if there is one.
    pub fn end_line(&mut self) {
        if !self.line.is_empty() || !self.word.is_empty() {
            self.break_line();
        }
    }

    /// A line with no margin and no wrapping of ours, so that copying it gives the same text.
    pub fn verbatim(&mut self, codes: &str, line: &str) {
        self.end_line();
        self.lines.push(self.style.paint(codes, line));
    }

    pub fn finish(mut self) -> String {
        self.end_line();
        self.lines.join("\n").trim_end().into()
    }
}
