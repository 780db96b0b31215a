//! Splitting an answer into the lines that are the reviewer's own words.

use std::sync::LazyLock;

use regex::Regex;

/// A heading or a label that says only that a review or a verdict follows.
static INTRODUCTION: LazyLock<Regex> = LazyLock::new(|| {
    let adjectives = "(?:(?:my|the|final|overall|code|plan|review) )*";
    let nouns = "review|audit|critique|summary|verdict|answer|decision|result|status|recommendation|conclusion|\
                 score|rating|(?:审查|评审|审核)?(?:结论|结果|意见)|评分|結論|判定";
    Regex::new(&format!(r"(?i)^{adjectives}(?:{nouns})(?: is)?\W*$")).unwrap()
});

/// A heading over a list of findings.
static FINDINGS_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = "block(?:ing|er)|critical|major|must|required|changes (?:required|requested)|阻塞|严重|必须";
    Regex::new(&format!(r"(?i)^(?:{kinds})[\w /-]{{0,30}}[:：]?$")).unwrap()
});

/// What a reviewer writes under a heading such as "Blockers" when there are none.
static NOTHING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)^(?:(?:none|nothing|n/a|no (?:\w+ )?(?:issues|findings|blockers|problems))(?-u:\b)|(?:无|没有|なし)\W*$)",
    )
    .unwrap()
});

/// A sentence such as `"LGTM", says the writer`. A key of JSON has a colon after it, and is none.
static OPENS_WITH_QUOTATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"^[\s*]*["“][^"”]*["”][^:\w]*\w"#).unwrap());

static LIST_MARKER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(?:[-*+•]|[0-9]{1,3}[.)])\s+").unwrap());
static FILE_NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w\.[a-z]{1,5}(?-u:\b)|\w/\w").unwrap());
static STRUCK_OUT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"~~[^~]+~~").unwrap());

pub(super) struct Line<'a> {
    /// The line as it was written.
    pub raw: &'a str,
    /// The line without its markdown.
    pub text: String,
    pub kind: Kind,
    /// The line is about one part of the work, or belongs to the line above it. A bare `LGTM` there is no verdict.
    pub is_dependent: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// The reviewer's own words.
    Own,
    /// A heading such as "Verdict", which does not take the place of the first line.
    Introduction,
    /// It may be the reviewer's words or someone else's. It can speak against a pass, but never for one.
    Aside,
    /// Code or a quotation, which says nothing.
    Quoted,
}

/// The lines of `answer` that have any words, less those that the reviewer has struck out or left unticked.
pub(super) fn of(answer: &str) -> Vec<Line<'_>> {
    let raw_lines: Vec<&str> = answer.lines().collect();
    let mut lines: Vec<Line<'_>> = Vec::new();
    let mut is_under_file_name = false;
    for (raw, kind) in raw_lines.iter().copied().zip(kinds_of(&raw_lines)) {
        let text = without_markdown(raw);
        if text.is_empty() || is_unticked_choice(raw, &text) {
            continue;
        }
        if NOTHING.is_match(&text) {
            drop_empty_heading(&mut lines);
        }
        if kind == Kind::Own && is_heading(raw) {
            is_under_file_name = FILE_NAME.is_match(&text);
        }
        let is_list_item = LIST_MARKER.is_match(raw.trim_start()) && !raw.to_lowercase().contains("[x]");
        let is_dependent = is_list_item || (is_under_file_name && !text.contains("APPROVE"));
        let kind = if kind == Kind::Own && INTRODUCTION.is_match(&text) { Kind::Introduction } else { kind };
        let follows_heading = lines.last().is_some_and(|above| above.kind == Kind::Own && is_heading(above.raw));
        lines.push(Line { raw, text, kind, is_dependent: is_dependent || follows_heading });
    }
    lines
}

/// A heading such as "Blocking issues" says nothing when "None" follows it. A verdict in bold is no such heading.
fn drop_empty_heading(lines: &mut [Line<'_>]) {
    if let Some(above) = lines.last_mut()
        && is_heading(above.raw)
        && FINDINGS_HEADING.is_match(&above.text)
    {
        above.kind = Kind::Quoted;
    }
}

fn kinds_of(lines: &[&str]) -> Vec<Kind> {
    let mut kinds = Vec::with_capacity(lines.len());
    let mut is_in_callout = false;
    while let Some(line) = lines.get(kinds.len()) {
        if let Some(fence) = opening_fence(line) {
            let rest = &lines[kinds.len() + 1..];
            // A fence that is never closed, or a row of tildes in a pasted log, must not hide the lines after it.
            let (kind, length) = match rest.iter().position(|line| closes(fence, line)) {
                Some(inside) if fence.starts_with('`') => (Kind::Quoted, inside + 2),
                Some(inside) => (Kind::Aside, inside + 2),
                None => (Kind::Aside, rest.len() + 1),
            };
            kinds.resize(kinds.len() + length, kind);
        } else if let Some(quoted) = line.trim_start().strip_prefix('>') {
            is_in_callout |= is_callout(quoted.trim_start());
            kinds.push(if is_in_callout { Kind::Aside } else { Kind::Quoted });
        } else {
            is_in_callout = false;
            let is_set_apart = line.starts_with("    ") || line.trim_start_matches(' ').starts_with('\t');
            let is_markup = line.contains("<!--") || looks_like_code(line);
            kinds.push(if is_set_apart || is_markup || OPENS_WITH_QUOTATION.is_match(line) {
                Kind::Aside
            } else {
                Kind::Own
            });
        }
    }
    kinds
}

fn opening_fence(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (fence, language) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (fence.len() >= 3 && !language.contains(mark)).then_some(fence)
}

fn closes(fence: &str, line: &str) -> bool {
    let line = line.trim();
    line.starts_with(fence) && line.chars().all(|mark| fence.starts_with(mark))
}

/// Models also use a quotation to make their own words stand out, as in `> **Warning:**` or `> [!CAUTION]`.
fn is_callout(quoted: &str) -> bool {
    quoted.starts_with("**") || quoted.starts_with("[!") || quoted.starts_with(['⚠', '❌', '🚫', '⛔', '🛑'])
}

fn looks_like_code(line: &str) -> bool {
    line.starts_with('+') || line.starts_with("//") || line.starts_with("/*")
}

fn is_heading(raw: &str) -> bool {
    let line = raw.trim();
    let is_all_bold = line.starts_with("**") && line.ends_with("**") && !line.ends_with(".**");
    line.starts_with('#') || is_all_bold || line.trim_end_matches('*').ends_with([':', '：'])
}

/// An unticked `REJECT` is a choice that was not made. An unticked sentence is something still to be done.
fn is_unticked_choice(raw: &str, text: &str) -> bool {
    (raw.contains("[ ]") || raw.contains('☐')) && text.split_whitespace().count() <= 2
}

pub(super) fn without_markdown(raw: &str) -> String {
    let line = STRUCK_OUT.replace_all(raw.trim(), "");
    let line = LIST_MARKER.replace(&line, "").replace("[x]", "").replace("[X]", "");
    let line = line.replace(['*', '`', '"', '[', ']'], "").replace('_', " ").replace('’', "'");
    line.trim_start_matches(|c: char| !c.is_alphanumeric()).trim_end_matches([' ', '|']).to_owned()
}
