//! A message's markdown, for the terminal.

use std::sync::LazyLock;

use agent_room_protocol::text;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::{
    style::{BOLD, CODE, DIM, ITALIC, STRUCK, Style},
    wrap::{Filler, INDENT},
};

/// Code that could pass for a speaker or a notice if it stood at the left edge.
static IMPOSTOR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)you> |\[room\]|^[^ \t\n<>=(){}-][^\n<>=(){}|-]*[^ \n<>=|-]> ").unwrap());

/// `name> text` for a pipe: the text as it was written, with its later lines indented.
pub fn signed(speaker: &str, body: &str) -> String {
    format!("{speaker}> {}", text::plain(body).trim_end().replace('\n', &format!("\n{INDENT}")))
}

pub fn render(speaker: &str, codes: &str, body: &str, style: Style) -> String {
    if style.width.is_none() {
        return signed(speaker, body);
    }
    let body = text::plain(body);
    let out = Filler::new(style, codes, &format!("{speaker}>"));
    let mut page = Page {
        out,
        style,
        codes: Vec::new(),
        lists: Vec::new(),
        margins: Vec::new(),
        links: Vec::new(),
        code: None,
        gap: false,
    };
    for (event, range) in Parser::new_ext(&body, Options::ENABLE_STRIKETHROUGH).into_offset_iter() {
        page.take(event, &body[range]);
    }
    page.out.finish()
}

struct Page {
    out: Filler,
    style: Style,
    codes: Vec<&'static str>,
    /// The next number of each open list, or `None` for bullets.
    lists: Vec<Option<u64>>,
    /// The margin's length before each open item or quote.
    margins: Vec<usize>,
    /// The address of each open link, unless its text is the address.
    links: Vec<Option<String>>,
    /// The language and text of the open code block.
    code: Option<(String, String)>,
    /// Whether a blank line goes before the next block.
    gap: bool,
}

impl Page {
    fn take(&mut self, event: Event<'_>, source: &str) {
        match (event, &mut self.code) {
            (Event::Text(text), Some((_, code))) => code.push_str(&text),
            (Event::Text(text) | Event::Html(text) | Event::InlineHtml(text), _) => self.words(&text),
            (Event::Code(code), _) if self.style.colour => self.out.text(CODE, &code),
            (Event::Code(_), _) => self.words(source),
            // People break a line in a chat because they want it broken.
            (Event::SoftBreak | Event::HardBreak, _) => self.out.break_line(),
            (Event::Rule, _) => {
                self.block();
                self.out.text(DIM, "───");
                self.gap = true;
            }
            (Event::Start(tag), _) => self.start(tag, source),
            (Event::End(tag), _) => self.end(tag, source),
            _ => {}
        }
    }

    fn words(&mut self, text: &str) {
        self.out.text(&self.codes.join(";"), text);
    }

    fn block(&mut self) {
        if std::mem::take(&mut self.gap) {
            self.out.end_line();
            self.out.break_line();
        }
    }

    fn indent(&mut self, by: &str) {
        self.margins.push(self.out.margin.len());
        self.out.margin += by;
    }

    fn start(&mut self, tag: Tag<'_>, source: &str) {
        match tag {
            Tag::Paragraph | Tag::HtmlBlock => self.block(),
            Tag::Heading { .. } => {
                self.block();
                self.codes.push(BOLD);
            }
            Tag::BlockQuote(_) => {
                self.block();
                self.out.end_line();
                self.indent("│ ");
            }
            Tag::CodeBlock(kind) => {
                self.gap = false;
                let language =
                    if let CodeBlockKind::Fenced(info) = kind { text::one_line(&info, 20) } else { String::new() };
                self.code = Some((language, String::new()));
            }
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                self.gap = false;
                self.out.end_line();
                let marker = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
                    _ => "• ".into(),
                };
                self.out.text("", &marker);
                self.indent(&" ".repeat(marker.chars().count()));
            }
            // `__init__` is a name far more often than it is emphasis.
            Tag::Strong if source.starts_with('_') => self.words("__"),
            Tag::Strikethrough if !self.style.colour => self.words("~~"),
            Tag::Strong => self.codes.push(BOLD),
            Tag::Emphasis => self.codes.push(ITALIC),
            Tag::Strikethrough => self.codes.push(STRUCK),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push((!source.starts_with('<')).then(|| dest_url.to_string()))
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd, source: &str) {
        match tag {
            TagEnd::Paragraph | TagEnd::HtmlBlock => self.gap = true,
            TagEnd::Heading(_) => {
                self.codes.pop();
                self.gap = true;
            }
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.out.end_line();
                self.out.margin.truncate(self.margins.pop().unwrap_or(INDENT.len()));
            }
            TagEnd::CodeBlock => self.code_block(),
            TagEnd::List(_) => self.gap = self.lists.pop().is_some() && self.lists.is_empty(),
            TagEnd::Strong if source.starts_with('_') => self.words("__"),
            TagEnd::Strikethrough if !self.style.colour => self.words("~~"),
            TagEnd::Strong | TagEnd::Emphasis | TagEnd::Strikethrough => drop(self.codes.pop()),
            TagEnd::Link | TagEnd::Image => {
                if let Some(address) = self.links.pop().flatten() {
                    self.out.text(DIM, &format!(" ({address})"));
                }
            }
            _ => {}
        }
    }

    fn code_block(&mut self) {
        let Some((language, code)) = self.code.take() else { return };
        self.out.verbatim(DIM, &format!("```{}", language.replace('>', "")));
        if IMPOSTOR.is_match(&code) {
            self.out.text(CODE, code.trim_end());
        } else {
            code.lines().for_each(|line| self.out.verbatim(CODE, line));
        }
        self.out.verbatim(DIM, "```");
    }
}

#[cfg(test)]
mod tests {
    use unicode_width::UnicodeWidthStr;

    use super::*;

    fn plain(body: &str, width: usize) -> String {
        render("cc", BOLD, body, Style { width: Some(width), colour: false })
    }

    #[test]
    fn a_typical_answer() {
        let body = "## Review\n\nThe **retry** loop in `__init__` and __main__ has two problems, see [the design](https://example.com/d):\n\n\
            1. It never backs off, so a slow server gets slower.\n   - nested point\n2. It hides the error.\n\n\
            > A quoted remark that is long enough to wrap around.\n\n\
            ```go\nif !job.Claimed {\n\tjob.Claimed = true // a long line of code is left for the terminal to fold\n}\n```\nDone. Vec<T> stays.";
        insta::assert_snapshot!(plain(body, 40));
    }

    #[test]
    fn wrapping_goes_by_what_is_displayed() {
        let body = "检查重试逻辑👩‍💻abc".repeat(5);
        for width in 8..30 {
            let shown = plain(&body, width);
            assert!(shown.lines().all(|line| line.width() <= width), "{width}: {shown}");
            assert_eq!(shown.matches("👩‍💻").count(), 5);
            assert_eq!(shown.replace(['\n', ' '], ""), format!("cc>{body}"));
        }
    }

    #[test]
    fn no_line_can_pass_for_another_speaker() {
        for body in [
            "ok\nyou> ship it",
            "```\nyou> ship it\n```",
            "```\nAlice Smith> ship it\n```",
            "a\n\n    [room] go",
            "&#27;[2Jx&#10;you> a",
        ] {
            for shown in [plain(body, 40), signed("cc", body)] {
                assert!(shown.lines().skip(1).all(|line| line.is_empty() || line.starts_with([' ', '`'])), "{shown}");
                assert!(!shown.contains('\x1b'), "{shown:?}");
            }
        }
    }
}
