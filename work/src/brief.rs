//! A run's prompt. It is built afresh from the log each time, so that any agent can carry on. Agents' words are in
//! fences that they cannot close, so that none can pass for the human's.

use agent_room_protocol::{tasks, text};

use crate::{Phase, Run, SnapshotRange, Task, Work, flow};

/// The most of one earlier result, and of all of them. The newest are served first.
const RESULT_BYTES: usize = 16 * 1024;
const RESULTS_BYTES: usize = 48 * 1024;
const BACKGROUND_BYTES: usize = 4 * 1024;

impl Work {
    /// The changes that the run's prompt shows.
    pub fn shown_changes(&self, run: &Run) -> Vec<SnapshotRange> {
        let task = self.task(run.id.task).filter(|task| flow::shows_diff(task, run));
        task.map(|task| SnapshotRange::of(task.runs.iter().filter(|run| !run.is_undone))).unwrap_or_default()
    }

    /// Its first line is what the chat shows of it.
    pub fn brief(&self, task: &Task, run: &Run, diff: &str) -> String {
        let (number, agent) = (task.number, &run.agent);
        let mut parts = match task.opening.flow.as_ref().zip(run.turn.as_ref()) {
            Some((plan, turn)) => vec![
                format!(
                    "Task {number}, flow {}, round {}: step {} for @{agent}",
                    plan.flow.name, turn.round, turn.step
                ),
                flow::prompt(task, plan, run, diff),
            ],
            None => [vec![format!("Task {number}, run {} for @{agent}", run.id.run)], self.history(task)].concat(),
        };
        parts.extend(section(
            "The human's notes, newest last:",
            task.notes.iter().map(|note| format!("- {}", note.text)),
        ));
        parts.extend(section("Questions that the human has answered:", answered(task, run)));
        parts.extend(run.read_only.then(|| "Change no files.".into()));
        parts.extend(flow::gate_of(task, run.id.run).map(flow::demand));
        parts.join("\n\n")
    }

    fn history(&self, task: &Task) -> Vec<String> {
        let (by, request) = (&task.opening.by, &task.opening.text);
        let mut parts = vec![match self.ancestry(task).skip(1).last() {
            None => format!("The request, from {by} (human):\n{request}"),
            Some(root) => format!(
                "The request, from @{by} (agent):\n{}\n\nIt is a part of this request of the human's:\n{}",
                text::fenced("", request),
                text::fenced("", text::head(&root.opening.text, BACKGROUND_BYTES)),
            ),
        }];
        let mut budget = RESULTS_BYTES;
        let mut entry = |headline: String, run: Option<&Run>| {
            let result = run.and_then(|run| quoted(run, budget.min(RESULT_BYTES)));
            budget = budget.saturating_sub(result.as_ref().map_or(0, String::len));
            format!("- {headline}{}", result.map(|result| format!(". Its last words:\n{result}")).unwrap_or_default())
        };
        let children: Vec<&Task> = self.children(task).collect();
        let delegated = children.iter().rev().map(|child| {
            let (line, standing) =
                (child.line(), tasks::describe_state(child.number, child.state, child.reason.as_deref()));
            entry(format!("{standing} (@{}, asked {:?})", line.agent, line.title), child.last_answer())
        });
        let delegated: Vec<String> = delegated.collect();
        let earlier = task.runs.iter().rev().filter(|run| run.phase == Phase::Done && run.brief_id.is_some());
        let earlier: Vec<String> = earlier.map(|run| entry(run.headline(), Some(run))).collect();
        parts.extend(section("Earlier runs of this task. Carry on from them:", earlier.into_iter().rev()));
        parts.extend(section("What they delegated:", delegated.into_iter().rev()));
        parts
    }
}

fn section(title: &str, entries: impl Iterator<Item = String>) -> Option<String> {
    entries.reduce(|all, entry| format!("{all}\n{entry}")).map(|all| format!("{title}\n{all}"))
}

fn answered<'a>(task: &'a Task, run: &'a Run) -> impl Iterator<Item = String> {
    // What a blind run asks would tell those beside it what it thinks.
    let is_beside = |other: &Run| {
        let turns = other.turn.as_ref().zip(run.turn.as_ref());
        turns.is_some_and(|(its, own)| its.visit == own.visit && (&its.step, its.place) != (&own.step, own.place))
    };
    let known =
        task.questions.iter().filter(move |asked| !asked.is_verdict && !task.run(asked.run).is_some_and(is_beside));
    known.filter_map(|asked| {
        Some(format!("{}\nThe answer: {}", text::fenced("", &asked.text), asked.answer.as_ref()?.text))
    })
}

/// A run's result, and where to read on if it has more than `bytes`.
pub(crate) fn quoted(run: &Run, bytes: usize) -> Option<String> {
    let (result, id) = run.result.as_ref().zip(run.result_id.as_ref())?;
    let start = text::head(result, bytes);
    let rest = (start.len() < result.len() || run.is_result_cut)
        .then(|| format!("\nThat is its start. All of it: agent_room.catch_up {{\"message\":\"{id}\"}}"));
    Some(format!("{}{}", text::fenced("", start), rest.unwrap_or_default()))
}

pub(crate) fn quoted_whole(run: &Run) -> Option<String> {
    quoted(run, RESULT_BYTES)
}
