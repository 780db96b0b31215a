//! Filling lines by what is displayed: wide characters count twice, and no character is split.

use agent_room_protocol::text;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::style::Style;

/// Every line after a message's first starts with this, so that nothing in a message can pass for a new speaker.
pub const INDENT: &str = "  ";

pub struct Filler {
    style: Style,
    width: usize,
    lines: Vec<String>,
    /// The line in hand, as runs of SGR codes and text.
    runs: Vec<(String, String)>,
    used: usize,
    /// How much of the line is only its margin, or the speaker's name.
    margin_used: usize,
    pub margin: String,
}

impl Filler {
    pub fn new(style: Style, codes: &str, lead: &str) -> Self {
        let (runs, used) = (vec![(codes.into(), lead.into()), (String::new(), " ".into())], lead.width() + 1);
        Self {
            style,
            width: style.width.unwrap_or(usize::MAX),
            lines: Vec::new(),
            runs,
            used,
            margin_used: used,
            margin: INDENT.into(),
        }
    }

    pub fn is_fresh(&self) -> bool {
        self.used == self.margin_used
    }

    pub fn text(&mut self, codes: &str, text: &str) {
        for (place, line) in text::plain(text).split('\n').enumerate() {
            if place > 0 {
                self.break_line();
            }
            for word in line.replace('\t', "    ").split_inclusive(' ') {
                self.word(codes, word);
            }
        }
    }

    fn word(&mut self, codes: &str, word: &str) {
        let width = word.trim_end().width();
        let after_space = self.runs.last().is_some_and(|(_, text)| text.ends_with(' '));
        if self.used + width > self.width
            && width + self.margin.width() <= self.width
            && after_space
            && !self.runs.is_empty()
        {
            self.break_line();
        }
        for piece in word.graphemes(true) {
            if piece != " " && self.used + piece.width() > self.width && !self.is_fresh() {
                self.break_line();
            }
            self.put(codes, piece);
        }
    }

    fn put(&mut self, codes: &str, piece: &str) {
        if self.runs.is_empty() {
            // Deep nesting gives way to the text.
            let margin: String = self.margin.chars().take((self.width / 2).max(INDENT.len())).collect();
            (self.used, self.margin_used) = (margin.width(), margin.width());
            self.runs.push((String::new(), margin));
        }
        match self.runs.last_mut() {
            Some((last, text)) if last == codes => text.push_str(piece),
            _ => self.runs.push((codes.into(), piece.into())),
        }
        self.used += piece.width();
    }

    pub fn break_line(&mut self) {
        while self.runs.pop_if(|(_, text)| text.trim_end().is_empty()).is_some() {}
        if let Some((_, text)) = self.runs.last_mut() {
            text.truncate(text.trim_end().len());
        }
        self.lines.push(self.runs.drain(..).map(|(codes, text)| self.style.paint(&codes, &text)).collect());
        (self.used, self.margin_used) = (0, 0);
    }

    /// Ends the line in hand, if there is one.
    pub fn end_line(&mut self) {
        if !self.runs.is_empty() {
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
