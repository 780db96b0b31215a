//! Reading a score.

use std::sync::LazyLock;

use agent_room_protocol::flows::Verdict;
use regex::{Captures, Regex};

use super::lines::{Position, own_lines, unanimous_verdict};

/// A line such as `Overall score: 9.3 / 10`. Only the points must be there.
static SCORE: LazyLock<Regex> = LazyLock::new(|| {
    let label = r"(?i-u:(?:(?:my|the|final|overall|total|plan) )*(?:score|rating)(?: is| of)?)[\s:=：—–-]*";
    let points = r"[0-9]{1,3}(?:\.[0-9]+)?";
    let scale = r"(?<percent>%)|(?:/|(?i-u:out of))\s*(?<scale>[0-9]+)";
    Regex::new(&format!(r"^(?<label>{label})?(?<points>{points})\s*(?:{scale})?(?<rest>.*)")).unwrap()
});

const SCALES: [f64; 3] = [5.0, 10.0, 100.0];
/// A score is rounded down, and this keeps a result such as 92.99999999 from losing a point.
const ROUNDING_SLACK: f64 = 1e-6;

pub fn read(answer: &str) -> Option<Verdict> {
    let (_, verdict) = unanimous_verdict(&own_lines(answer), read_line)?;
    Some(verdict)
}

fn read_line(line: &str, position: Position) -> Option<Verdict> {
    let found = SCORE.captures(line)?;
    let points: f64 = found["points"].parse().ok()?;
    let scale = scale_of(&found, points)?;
    let rest = &found["rest"];

    // Without a label, "10/10 tests pass" is no score.
    let is_set_off = !rest.trim_start().starts_with(char::is_alphanumeric);
    let counts = found.name("label").is_some() || (position == Position::First && is_set_off);
    if !counts || has_second_score(rest) || points > scale {
        return None;
    }
    Some(Verdict::Score((points * 100.0 / scale + ROUNDING_SLACK) as usize))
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
    let is_clear = points > 10.0 && (found.name("label").is_some() || found["rest"].is_empty());
    is_clear.then_some(100.0)
}

/// Whether the rest of the line makes the score a range or a change, as in `85-95` or `72 → 91`.
fn has_second_score(rest: &str) -> bool {
    let after_dash = rest.trim_start_matches(['-', '–', '/']);
    let after_arrow = rest.rsplit(['→', '>']).next().unwrap_or(rest).trim_start();
    [after_dash, after_arrow].iter().any(|text| text.starts_with(|c: char| c.is_ascii_digit()))
}
