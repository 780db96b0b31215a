//! The score that one line states.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::approval::is_hedge;

/// A line such as `Overall score: 9.3 / 10`. Only the points must be there.
static SCORE: LazyLock<Regex> = LazyLock::new(|| {
    let adjectives = "(?:(?:my|the|final|overall|total|plan|revised|updated) )*";
    let label = format!(r"(?i:{adjectives}(?:score|rating|overall|total|评分|得分|总分)(?: is| of)?)[\s:=：|—–-]*");
    let points = r"[0-9]{1,3}(?:\.[0-9]+)?";
    let scale = r"(?<percent>%)|(?:/|(?i-u:out of))\s*(?<scale>[0-9]+)";
    Regex::new(&format!(r"^(?<label>{label})?(?<points>{points})\s*(?:{scale})?(?<rest>.*)")).unwrap()
});

/// Points out of 10 or 100, anywhere in a line.
static FRACTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u:\b)([0-9]{1,3}(?:\.[0-9]+)?) ?(?:/|out of) ?(100|10)(?-u:\b)(?: (tests|cases|files|runs))?")
        .unwrap()
});

/// The start of a line that scores one aspect of the work, as in `Tests: ` or `Error handling | `.
static ASPECT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[\w &/-]{1,40}[:：|(]\s*$").unwrap());
static WHOLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)overall|final|total|revised|actual|real|correct(?:ed|ion)|update|now").unwrap());
static PAST: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\b(?:previous(?:ly)?|earlier|last round|up from|was)\b[^.]*$").unwrap());

const SCALES: [f64; 3] = [5.0, 10.0, 100.0];
/// A score is rounded down, and this keeps a result such as 92.99999999 from losing a point.
const ROUNDING_SLACK: f64 = 1e-6;
/// A score under this speaks against a pass even where it is not the one that was asked for.
pub(super) const POOR: usize = 50;
/// A line with more scores than this is a pasted log, and the rest of it is not searched.
const MAX_SCORES_IN_A_LINE: usize = 20;

pub(super) struct Score {
    /// Out of 100.
    pub points: usize,
    pub has_label: bool,
    /// The rest of the line makes the score depend on something, as in `95/100 once it has tests`.
    pub is_hedged: bool,
}

/// `text` is a line without its markdown.
pub(super) fn read(text: &str) -> Option<Score> {
    let found = SCORE.captures(text)?;
    let points: f64 = found["points"].parse().ok()?;
    let scale = scale_of(&found, points)?;
    let rest = &found["rest"];

    // Without a label, "10/10 tests pass" is no score.
    let has_label = found.name("label").is_some();
    let is_set_off = !rest.trim_start().starts_with(char::is_alphanumeric);
    if !(has_label || is_set_off) || has_second_score(rest) || points > scale {
        return None;
    }
    Some(Score { points: out_of_100(points, scale), has_label, is_hedged: is_hedge(rest) })
}

/// Whether the line names a score under `least` in passing. A past score may be lower, and so may that of one aspect.
pub(super) fn mentions_lower(text: &str, least: usize) -> bool {
    for found in FRACTION.captures_iter(text).take(MAX_SCORES_IN_A_LINE) {
        let before = &text[..found.get(0).map_or(0, |all| all.start())];
        let is_a_count = found.get(3).is_some();
        if is_a_count || PAST.is_match(before) {
            continue;
        }
        let is_aspect = ASPECT.is_match(before) && !WHOLE.is_match(before);
        let bar = if is_aspect { least.min(POOR) } else { least };
        if let (Ok(points), Ok(scale)) = (found[1].parse(), found[2].parse())
            && out_of_100(points, scale) < bar
        {
            return true;
        }
    }
    false
}

fn out_of_100(points: f64, scale: f64) -> usize {
    (points * 100.0 / scale + ROUNDING_SLACK) as usize
}

/// What the points are out of, unless that is in doubt.
fn scale_of(found: &Captures<'_>, points: f64) -> Option<f64> {
    if let Some(scale) = found.name("scale") {
        return scale.as_str().parse().ok().filter(|scale| SCALES.contains(scale));
    }
    if found.name("percent").is_some() {
        return Some(100.0);
    }
    // A bare 9 could be out of 10, and a bare number before other words could count anything.
    let has_words_after = found["rest"].starts_with(char::is_alphanumeric);
    let is_clear = points > 10.0 && !has_words_after && (found.name("label").is_some() || found["rest"].is_empty());
    is_clear.then_some(100.0)
}

/// Whether the rest of the line makes the score a range or a change, as in `85-95` or `72 → 91`.
fn has_second_score(rest: &str) -> bool {
    let after_dash = rest.trim_start_matches(['-', '–', '/']);
    let after_arrow = rest.rsplit(['→', '>']).next().unwrap_or(rest).trim_start();
    [after_dash, after_arrow].iter().any(|text| text.starts_with(|c: char| c.is_ascii_digit()))
}
