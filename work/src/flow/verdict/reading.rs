//! Reading the prose of one message of a reviewer.

use std::sync::LazyLock;

use agent_room_protocol::{
    Redacted,
    flows::{Gate, Verdict},
    reviews::Reading,
    text,
};
use regex::Regex;

use super::{
    approval::{self, Form, Stance},
    lines::{self, Kind, Line},
    objection, score,
};

/// A line whose last sentence is a verdict, outside any quotation. Its groups are the earlier sentences and that one.
static ENDS_IN_VERDICT: LazyLock<Regex> = LazyLock::new(|| {
    let sentences = r#"(?:[^"`“]|"[^"]*"|`[^`]*`|“[^”]*”)*(?:(?:[A-Za-z0-9]{2}|[`)])[.!] +|[。！] *)"#;
    let word = r"(?:APPROVED?|Approved|LGTM|REJECT(?:ED)?)[*`.!。]*";
    let labelled = r"(?i-u:(?:final |overall )?(?:verdict|score))\**:[^'’]*";
    Regex::new(&format!(r"^({sentences})[*`]*({word}|{labelled})$")).unwrap()
});

/// Two different verdicts are enough to leave an answer without one.
const MAX_STATED: usize = 4;
const MAX_QUOTED_CHARS: usize = 120;

/// What `message` says about `gate`. It must be the whole text, also of a message that is stored as an attachment.
pub fn read_message(gate: Gate, message: &str) -> Reading {
    let message = text::plain(message);
    let lines = lines::of(&message);
    let first = lines.iter().position(|line| line.kind != Kind::Introduction);
    let last = lines.iter().rposition(|line| line.kind != Kind::Introduction);

    let mut reader = Reader { gate, reading: Reading::default() };
    for (index, line) in lines.iter().enumerate() {
        let place = Place { is_first: Some(index) == first, is_last: Some(index) == last };
        let heading = index.checked_sub(1).map(|above| &lines[above]).filter(|above| above.kind == Kind::Introduction);
        match line.kind {
            Kind::Own => reader.read_own_line(line, heading, place),
            Kind::Aside => reader.read_aside(line),
            Kind::Introduction | Kind::Quoted => {}
        }
    }
    reader.reading
}

#[derive(Clone, Copy, Default)]
struct Place {
    is_first: bool,
    is_last: bool,
}

struct Reader {
    gate: Gate,
    reading: Reading,
}

impl Reader {
    fn read_own_line(&mut self, line: &Line<'_>, heading: Option<&Line<'_>>, place: Place) {
        self.look_for_objections(line);
        let verdict = match ENDS_IN_VERDICT.captures(line.raw.trim()) {
            Some(found) => {
                let opening = self.read_statement(&lines::without_markdown(&found[1]), line, place);
                let closing = self.read_statement(&lines::without_markdown(&found[2]), line, place);
                closing.or(opening)
            }
            None => self.read_statement(&with_label(heading, line), line, place),
        };
        if place.is_first {
            self.reading.first = verdict;
        }
        if place.is_last {
            self.reading.last = verdict;
        }
    }

    fn read_aside(&mut self, line: &Line<'_>) {
        self.look_for_objections(line);
        if approval::read(&line.text).is_some_and(|(stance, form)| stance != Stance::Approves && form >= Form::Alone) {
            self.object(line);
        }
    }

    /// Records the verdict that `statement` gives, and returns it. `statement` is all of `line`, or a part of it.
    fn read_statement(&mut self, statement: &str, line: &Line<'_>, place: Place) -> Option<Verdict> {
        let verdict = self.read_score(statement, line, place).or_else(|| self.read_stance(statement, line, place))?;
        if !self.reading.stated.contains(&verdict) && self.reading.stated.len() < MAX_STATED {
            self.reading.stated.push(verdict);
        }
        Some(verdict)
    }

    fn read_score(&mut self, statement: &str, line: &Line<'_>, place: Place) -> Option<Verdict> {
        let least = match self.gate {
            Gate::Verdict => return None,
            Gate::MinScore(least) => least,
        };
        let score = score::read(statement).filter(|score| score.has_label || place.is_first)?;
        if score.is_hedged && score.points >= least {
            self.object(line);
        }
        Some(Verdict::Score(score.points))
    }

    fn read_stance(&mut self, statement: &str, line: &Line<'_>, place: Place) -> Option<Verdict> {
        let (stance, form) = approval::read(statement)?;
        let is_plain = place.is_first || form >= Form::Emphatic;
        match stance {
            Stance::Rejects if place.is_first || form >= Form::Alone => return Some(Verdict::Reject),
            Stance::Approves => match self.gate {
                Gate::Verdict => {
                    let is_at_edge = place.is_first || (place.is_last && is_plain && !line.is_dependent);
                    return (is_at_edge || form == Form::Labelled).then_some(Verdict::Approve);
                }
                Gate::MinScore(_) => {}
            },
            // `Approved:` over the parts that were fine neither approves nor objects.
            Stance::Hedges if form == Form::Alone && statement.ends_with([':', '：']) => {}
            Stance::Rejects | Stance::Hedges if is_plain => self.object(line),
            Stance::Rejects | Stance::Hedges => self.note_concern(line),
        }
        None
    }

    fn look_for_objections(&mut self, line: &Line<'_>) {
        if self.reading.objection.is_some() {
            return;
        }
        let words = objection::own_words(line.raw);
        let least = match self.gate {
            Gate::Verdict => score::POOR,
            Gate::MinScore(least) => least,
        };
        if objection::is_objection(&words) {
            self.object(line);
        } else if objection::is_concern(&words) || score::mentions_lower(&line.text, least) {
            self.note_concern(line);
        }
    }

    fn object(&mut self, line: &Line<'_>) {
        self.reading.objection.get_or_insert_with(|| excerpt(line.raw));
    }

    fn note_concern(&mut self, line: &Line<'_>) {
        self.reading.concern.get_or_insert_with(|| excerpt(line.raw));
    }
}

/// A heading such as "Verdict" or "Score" is the label of a short line under it. A longer line explains the verdict.
fn with_label(heading: Option<&Line<'_>>, line: &Line<'_>) -> String {
    let Some(heading) = heading else { return line.text.clone() };
    let labelled = format!("{}: {}", heading.text.trim_end_matches([':', '：']), line.text);
    let is_short = line.text.split_whitespace().count() <= 3 && line.text.chars().count() <= 24;
    let gains_a_meaning = approval::read(&labelled).is_some() || score::read(&labelled).is_some();
    if is_short && gains_a_meaning { labelled } else { line.text.clone() }
}

pub(super) fn excerpt(words: &str) -> Redacted {
    Redacted::new(&text::one_line(text::head(words, 8 * MAX_QUOTED_CHARS), MAX_QUOTED_CHARS))
}
