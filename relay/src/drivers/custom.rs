//! Any other terminal agent, known only by a few patterns for its screen. All of it is best effort.

use std::{
    ffi::OsString,
    time::{Duration, Instant},
};

use agent_room_protocol::{Reason, text};
use anyhow::Result;
use regex::Regex;

use super::{
    descriptor::{Descriptor, Origin, PaneSupport, Requires, Resume},
    driver::{CTRL_C, Driver, ESCAPE},
    patterns::Patterns,
    setup::Setup,
};
use crate::{
    machine::{Activity, Dialog, InputBox, InputMethod, Keys, Observation, Outcome, Signal},
    prompt::{LAST_WORDS, Prompt, Reader},
    terminal::{Screen, Terminal, bracketed},
};

pub static DESCRIPTOR: Descriptor = Descriptor {
    name: "custom",
    usual_name: "custom",
    origin: Origin::UserCommand(Requires::ScreenPatterns),
    pane: Some(PaneSupport::Driver(|options| Ok(Box::new(Custom::new(options.command.to_vec(), options.patterns)?)))),
    headless: None,
    has_tools: false,
    resume: Resume::Unsupported,
    nesting_markers: &[],
};

/// Many programs take an Enter that follows a paste at once for a part of it.
const ENTER_DELAY: Duration = Duration::from_millis(250);
/// How long the screen must be still, and ready, for a turn to count as over.
const STILL: Duration = Duration::from_secs(1);
/// A terminal that edits lines for its program drops what is past this.
const MAX_LINE_BYTES: usize = 4000;
/// A state shows near the end of the screen. Further up, the same words are an old answer's.
const LAST_ROWS: usize = 8;

pub struct Custom {
    command: Vec<String>,
    ready: Option<Regex>,
    busy: Option<Regex>,
    dialog: Option<Regex>,
    has_been_ready: bool,
    /// The row of an old question that was on the screen when it was last idle.
    answered: Option<String>,
    /// Whether its sign of being busy names Esc as the way to stop it.
    takes_escape: bool,
    turn: Option<Turn>,
    signals: Vec<Signal>,
}

struct Turn {
    tag: String,
    stage: Stage,
    since: Instant,
}

#[derive(PartialEq)]
enum Stage {
    Pasted,
    Entered,
    Reported,
}

impl Custom {
    pub fn new(command: Vec<String>, patterns: &Patterns) -> Result<Self> {
        let compile = |pattern: &Option<String>| pattern.as_deref().map(Regex::new).transpose();
        Ok(Self {
            command,
            ready: compile(&patterns.ready)?,
            busy: compile(&patterns.busy)?,
            dialog: compile(&patterns.dialog)?,
            has_been_ready: false,
            answered: None,
            takes_escape: false,
            turn: None,
            signals: Vec::new(),
        })
    }

    /// The pattern must reach as far as the cursor, or what lies between is the human's draft.
    fn input(&self, screen: &Screen) -> InputBox {
        let Some(ready) = &self.ready else { return InputBox::Unknown };
        let Some((before, is_clear)) = screen.before_cursor() else {
            return last_row(&self.ready, screen).map_or(InputBox::Unknown, |_| InputBox::Empty);
        };
        match ready.find(&before).or_else(|| ready.find(before.trim_end())) {
            Some(found) if is_clear && before[found.end()..].trim().is_empty() => InputBox::Empty,
            Some(_) => InputBox::Draft(String::new()),
            None => InputBox::Unknown,
        }
    }

    /// A question that has been answered stays on a screen that scrolls, above the ready line.
    fn question(&self, screen: &Screen) -> Option<String> {
        let (asked, ready) = (last_row(&self.dialog, screen)?, self.input(screen) == InputBox::Empty);
        let is_above_prompt = |turn: &Turn| {
            let mut below = screen.rows.iter().rev().take_while(|row| *row != asked);
            self.answered.as_ref() == Some(asked) && below.any(|row| row.contains(&turn.tag))
        };
        let is_past = self.turn.as_ref().is_some_and(is_above_prompt)
            || (ready && screen.before_cursor().is_some_and(|(before, _)| before.trim() != asked.trim()));
        (!is_past).then(|| asked.trim().into())
    }

    fn busy<'a>(&self, screen: &'a Screen) -> Option<&'a String> {
        last_row(&self.busy, screen).filter(|_| screen.takes_pastes || self.input(screen) != InputBox::Empty)
    }
}

fn last_row<'a>(pattern: &Option<Regex>, screen: &'a Screen) -> Option<&'a String> {
    let (pattern, rows) = (pattern.as_ref()?, screen.rows.iter().rev().filter(|row| !row.trim().is_empty()));
    rows.take(LAST_ROWS).find(|row| pattern.is_match(row) || pattern.is_match(row.trim_end()))
}

impl Driver for Custom {
    fn launch(&mut self, _: &Setup, args: &[OsString]) -> Result<Vec<OsString>> {
        (self.has_been_ready, self.turn) = (false, None);
        Ok(self.command.iter().map(Into::into).chain(args.iter().cloned()).collect())
    }

    fn via(&self) -> &'static str {
        "paste, best effort"
    }

    fn paste(&mut self, prompt: &Prompt<'_>, terminal: &Terminal) -> bool {
        let words = prompt.render(Reader::WithoutTools);
        // Each line break would be an Enter.
        let line = text::one_line(&words, usize::MAX);
        if prompt.is_truncated() || (!terminal.takes_pastes() && line.len() > MAX_LINE_BYTES) {
            let refusal = Outcome::Failed(Reason::TooLong, None);
            self.signals.extend([Signal::Prompt(prompt.tag.into()), Signal::Ended(refusal)]);
            return true;
        }
        terminal.record();
        let is_written = terminal.write(if terminal.takes_pastes() { bracketed(&words) } else { line }.into());
        self.turn = is_written.then(|| Turn { tag: prompt.tag.into(), stage: Stage::Pasted, since: Instant::now() });
        is_written
    }

    fn follow_up(&mut self, screen: &Screen, terminal: &Terminal, now: Instant) {
        let (busy, is_asking) = (self.busy(screen), self.question(screen).is_some());
        let is_ready = self.input(screen) == InputBox::Empty && busy.is_none() && !is_asking;
        self.takes_escape = busy.is_some_and(|row| row.to_lowercase().contains("esc"));
        let Some(turn) = &mut self.turn else { return };
        let is_over = is_ready && now - turn.since >= STILL && terminal.still_for(now) >= STILL;
        match turn.stage {
            Stage::Pasted if now - turn.since < ENTER_DELAY => {}
            // Enter would answer a question that has opened since, or send a key of the human's along.
            Stage::Pasted if is_asking || terminal.has_key_since(turn.since) || !terminal.write(b"\r".into()) => {
                self.turn = None;
            }
            Stage::Pasted => (turn.stage, turn.since) = (Stage::Entered, now),
            Stage::Entered if busy.is_some() || self.busy.is_none() || is_over => {
                let tag = turn.tag.clone();
                self.signals.push(if busy.is_some() { Signal::Prompt(tag) } else { Signal::Presumed(tag) });
                turn.stage = Stage::Reported;
            }
            Stage::Reported if is_over => {
                let shown = terminal.take_recording().screens();
                self.signals.push(Signal::Ended(Outcome::Seen(answer(&shown, &turn.tag))));
                self.turn = None;
            }
            Stage::Entered | Stage::Reported => {}
        }
    }

    fn observe(&mut self, screen: &Screen, _: Keys, _: Instant) -> Observation {
        let input = self.input(screen);
        self.has_been_ready |= input == InputBox::Empty;
        let activity = match self.question(screen) {
            Some(summary) => Activity::Dialog(Dialog { permission: None, summary }),
            None if self.turn.is_some() || self.busy(screen).is_some() => Activity::Working,
            None if self.has_been_ready => Activity::Idle,
            None => Activity::Starting,
        };
        if activity == Activity::Idle {
            self.answered = last_row(&self.dialog, screen).cloned();
        }
        Observation { activity, input, input_method: InputMethod::Paste }
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        std::mem::take(&mut self.signals)
    }

    fn interrupt(&mut self) -> Option<Vec<u8>> {
        Some(if self.takes_escape { ESCAPE } else { CTRL_C }.into())
    }
}

/// What follows the echo of the prompt, without the lines that only draw frames.
fn answer(lines: &[String], tag: &str) -> String {
    let echo = lines.iter().rposition(|line| line.contains(tag) || line.contains(LAST_WORDS));
    let is_frame =
        |line: &&String| !line.is_empty() && line.chars().all(|c| matches!(c, ' ' | '\u{2500}'..='\u{259f}'));
    let kept: Vec<&str> =
        lines[echo.map_or(0, |echo| echo + 1)..].iter().filter(|line| !is_frame(line)).map(String::as_str).collect();
    kept.join("\n").trim().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn observation(output: &str) -> (Activity, InputBox) {
        let pattern = |text: &str| Some(text.to_owned());
        let patterns = Patterns { ready: pattern("^ask> "), busy: pattern("thinking"), dialog: pattern(r"\[y/n\]") };
        let mut custom = Custom { has_been_ready: true, ..Custom::new(vec![], &patterns).unwrap() };
        let observation =
            custom.observe(&Screen::drawn(&format!("\x1b[?2004l{output}")), Keys::default(), Instant::now());
        (observation.activity, observation.input)
    }

    #[test]
    fn only_an_empty_ready_line_takes_a_paste() {
        assert_eq!(observation("thinking\nRun it? [y/n] y\nask> "), (Activity::Idle, InputBox::Empty));
        for draft in ["ask> half", "ask> half\x1b[4D"] {
            assert_eq!(observation(draft).1, InputBox::Draft(String::new()));
        }
        assert_eq!(observation("ask> \n$ ").1, InputBox::Unknown);
        assert_eq!(observation("ask> hi\nthinking").0, Activity::Working);
        assert!(matches!(observation("ask> hi\nRun it? [y/n] ").0, Activity::Dialog(_)));
    }
}
