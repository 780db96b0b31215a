//! `task log`: a task's steps as text.

use agent_room_protocol::{
    TaskNumber,
    activity::{LoggedStep, PlanState, StepKind, StepSource, TaskLogQuery},
};
use anyhow::Result;

use crate::app::{
    actor::{Actor, CommandOutput},
    render::{
        Style,
        style::{BOLD, DIM, PLAIN},
    },
    room_api::RoomApi,
};

/// The width of the longest label.
const LABEL_WIDTH: usize = "subagent".len();
/// The text of a step starts in this column, after its time and its label.
const TEXT_COLUMN: usize = "00:00:00 ".len() + LABEL_WIDTH + 1;

impl<R: RoomApi> Actor<'_, R> {
    /// The end of the log, for the prompt and the web UI.
    pub(super) async fn show_log(&self, number: TaskNumber, last: usize) -> Result<CommandOutput> {
        let log = self.room.task_log(number, TaskLogQuery { last: Some(last), ..TaskLogQuery::default() }).await?;
        let mut writer = LogWriter::new(Style { width: None, colour: false });
        let mut lines: Vec<String> = log.steps.iter().map(|step| writer.text_of(step)).collect();
        match log.steps.first() {
            None if log.next == 0 => lines.push(no_steps(number)),
            Some(first) if first.seq > 1 => lines.insert(0, format!("(the last {last} lines; --last N shows more)")),
            _ => {}
        }
        Ok(CommandOutput::new(lines.join("\n"), log.steps))
    }
}

pub fn no_steps(number: TaskNumber) -> String {
    format!("task {number} has no recorded activity")
}

/// Writes steps one after the other, with a heading wherever they pass to another run.
pub struct LogWriter {
    style: Style,
    source: Option<StepSource>,
}

impl LogWriter {
    pub fn new(style: Style) -> Self {
        Self { style, source: None }
    }

    /// Every line of a step's own text is indented, so none can pass for a heading or for another step.
    pub fn text_of(&mut self, logged: &LoggedStep) -> String {
        let LoggedStep { source, step, .. } = logged;
        let mut lines = self.heading(source);
        let (label, text_codes) = match step.kind {
            StepKind::Output => ("|", PLAIN),
            StepKind::Skipped => ("…", DIM),
            StepKind::Result => ("result", BOLD),
            kind => (kind.label(), PLAIN),
        };
        let margin = self.style.paint(DIM, &format!("{} {label:>LABEL_WIDTH$}", step.at.local("%T")));
        lines.push(format!("{margin} {}", self.style.paint(text_codes, &plain_line(&step.text))));
        for item in &step.plan {
            let mark = match item.state {
                PlanState::Pending => "[ ]",
                PlanState::Active => "[>]",
                PlanState::Done => "[x]",
            };
            lines.push(format!("{:TEXT_COLUMN$}{mark} {}", "", plain_line(&item.text)));
        }
        lines.join("\n")
    }

    /// A job needs no heading, because its first step names its command.
    fn heading(&mut self, source: &StepSource) -> Vec<String> {
        let mut lines = Vec::new();
        match self.source.replace(source.clone()) {
            Some(earlier) if earlier == *source => return lines,
            Some(_) => lines.push(String::new()),
            None => {}
        }
        if let (Some(run), Some(agent)) = (source.run, &source.agent) {
            lines.push(self.style.paint(BOLD, &plain_line(&format!("run {run} (@{agent})"))));
        }
        lines
    }
}

/// The server has made each text one plain line, but its file can be edited.
fn plain_line(text: &str) -> String {
    agent_room_protocol::text::plain(text).replace('\n', " ")
}
