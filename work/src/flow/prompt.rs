//! Filling in a step's prompt.

use std::{collections::BTreeSet, sync::LazyLock};

use agent_room_protocol::{
    flows::{FlowPlan, Gate, Step},
    text,
};
use regex::{Captures, Regex};

use super::{Part, Walk, step_of};
use crate::{Run, Task, brief::quoted_whole};

/// Beside these, each step's name stands for its latest answers.
pub(super) const BUILT_IN: [&str; 4] = ["input", "feedback", "round", "diff"];

/// `{word}`. `{{word}}` is that word in braces, and any other brace is itself.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{(\{[\w.-]+\})\}|\{([\w.-]+)\}").unwrap());

pub(super) fn placeholders(prompt: &str) -> impl Iterator<Item = &str> {
    PLACEHOLDER.captures_iter(prompt).filter_map(|found| Some(found.get(2)?.as_str()))
}

pub(super) fn uses(step: &Step, placeholder: &str) -> bool {
    placeholders(&step.prompt).any(|typed| typed.eq_ignore_ascii_case(placeholder))
}

pub(crate) fn shows_diff(task: &Task, run: &Run) -> bool {
    step_of(task, run).is_some_and(|step| uses(step, "diff"))
}

pub(crate) fn demand(gate: Gate) -> String {
    match gate {
        Gate::Verdict => "Begin your result with one word on a line of its own: APPROVE or REJECT.".into(),
        Gate::MinScore(least) => format!("Begin your result with the line SCORE: N/100. It passes at {least}."),
    }
}

/// What is filled in is never read for placeholders again.
pub(crate) fn prompt(task: &Task, plan: &FlowPlan, run: &Run, diff: &str) -> String {
    let Some((step, turn)) = step_of(task, run).zip(run.turn.as_ref()) else { return String::new() };
    let mut walk = Walk::new(task, plan);
    walk.on();
    let fill = |found: &Captures<'_>| match found.get(2).map(|name| name.as_str().to_lowercase()).as_deref() {
        None => found[1].to_owned(),
        Some("input") => task.opening.text.to_string(),
        Some("round") => turn.round.to_string(),
        Some("diff") if diff.is_empty() => {
            "(None was recorded. Outside a git repository none is, so check the files.)".into()
        }
        Some("diff") => text::fenced("diff", diff.trim_end()),
        Some("feedback") => {
            let visit = walk.rejection.map(|(_, visit)| visit);
            walk.words(|part| Some(part.turn.visit) == visit && walk.objects(part))
        }
        Some(name) => {
            let visit = walk.done.iter().rfind(|part| part.step.name == name).map(|part| part.turn.visit);
            walk.words(|part| Some(part.turn.visit) == visit && part.step.name == name)
        }
    };
    let mut prompt = PLACEHOLDER.replace_all(step.prompt.trim(), fill).into_owned();

    let writers = task.runs.iter().filter(|other| !other.files.is_empty() && other.folder != run.folder);
    for folder in writers.filter_map(|other| other.folder.as_deref()).collect::<BTreeSet<_>>() {
        prompt += &format!("\n\nEarlier steps changed files in {folder}, which is not your own folder.");
    }
    let is_try = |other: &&Run| {
        other.turn.as_ref().is_some_and(|its| (its.visit, &its.step, its.place) == (turn.visit, &turn.step, turn.place))
    };
    let tries = task.runs.get(task.course.flow_start_run..run.id.run - 1).unwrap_or_default().iter().filter(is_try);
    for earlier in tries.filter(|earlier| earlier.brief_id.is_some()) {
        // Briefs are public, so that of a blind turn does not quote even its own earlier words.
        let words = quoted_whole(earlier).filter(|_| !turn.is_blind).map(|words| format!(":\n{words}"));
        prompt += &format!("\n\nAn earlier try at this step, {}{}", earlier.headline(), words.unwrap_or(".".into()));
    }
    if turn.is_repeat {
        prompt += "\n\nThe verdict in that could not be read. Give it again.";
    }
    prompt
}

impl Walk<'_> {
    fn words(&self, which: impl Fn(&Part<'_>) -> bool) -> String {
        let of_part = |part: &Part<'_>| {
            let answer = |run: &Run| Some(format!("@{} (agent) wrote:\n{}", run.agent, quoted_whole(run)?));
            let verdict = self.human_verdict(part).map(|verdict| format!("The human's verdict: {verdict}"));
            part.answers().into_iter().filter_map(answer).chain(verdict).collect::<Vec<_>>()
        };
        match self.done.iter().filter(|part| which(part)).flat_map(of_part).collect::<Vec<_>>() {
            words if words.is_empty() => "(None yet.)".into(),
            words => words.join("\n"),
        }
    }
}
