//! Putting a turn's answer together from all that the model has said in it.
//!
//! Words that lead up to a tool call are commentary. Words with which the model meant to end its turn are part of the
//! answer, also if a hook, a hint from the human or a limit on its output then made it go on.

use std::mem;

use agent_room_protocol::Reason;

use crate::machine::Outcome;

const PARAGRAPH_BREAK: &str = "\n\n";

#[derive(Default)]
pub struct AnswerText {
    /// The texts with which the model has tried to end the turn.
    endings: Vec<String>,
    /// What it has said since then, or since its last tool call.
    latest: String,
    /// The last commentary.
    before_tool_call: String,
}

impl AnswerText {
    pub fn push(&mut self, text: &str) {
        self.latest += text;
    }

    /// Sets the next text apart from the text before it.
    pub fn start_message(&mut self) {
        if !self.latest.trim().is_empty() {
            self.latest.truncate(self.latest.trim_end().len());
            self.latest += PARAGRAPH_BREAK;
        }
    }

    pub fn on_tool_call(&mut self) {
        let commentary = mem::take(&mut self.latest);
        if !commentary.trim().is_empty() {
            self.before_tool_call = commentary;
        }
    }

    /// The model has stopped by itself, and is being made to go on.
    pub fn on_stop(&mut self) {
        let ending = mem::take(&mut self.latest);
        if !ending.trim().is_empty() && self.endings.last() != Some(&ending) {
            self.endings.push(ending);
        }
    }

    /// The CLI's own account of the model's last words counts for more than ours, if it has one.
    pub fn correct_latest(&mut self, text: &str) {
        if !text.is_empty() {
            self.latest = text.into();
        }
    }

    /// The model is starting its last message again.
    pub fn forget_latest(&mut self) {
        self.latest.clear();
    }

    pub fn latest(&self) -> &str {
        &self.latest
    }

    /// The outcome of a turn that the CLI has ended in the usual way.
    pub fn finish(&mut self) -> Outcome {
        let commentary = mem::take(&mut self.before_tool_call);
        match self.take() {
            text if text.is_empty() => Outcome::Empty(commentary),
            text => Outcome::Answer(text),
        }
    }

    /// The outcome of a turn that has failed, with as much of an answer as there is.
    pub fn fail(&mut self, reason: Reason, detail: Option<String>) -> Outcome {
        Outcome::failed_after(self.take(), reason, detail)
    }

    fn take(&mut self) -> String {
        self.on_stop();
        mem::take(self).endings.join(PARAGRAPH_BREAK)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In `script`, `TOOL` is a tool call, `STOP` an end that was not allowed, and `NEXT` the start of a message.
    fn outcome_of(script: &str) -> Outcome {
        let mut answer = AnswerText::default();
        for word in script.split(' ') {
            match word {
                "TOOL" => answer.on_tool_call(),
                "STOP" => answer.on_stop(),
                "NEXT" => answer.start_message(),
                text => answer.push(text),
            }
        }
        answer.finish()
    }

    #[test]
    fn every_ending_is_kept_and_commentary_is_not() {
        for (script, answer) in [
            ("looking TOOL sl ate", "slate"),
            ("NEXT one NEXT two", "one\n\ntwo"),
            ("slate STOP linting TOOL clean", "slate\n\nclean"),
            ("slate STOP slate", "slate"),
            ("slate STOP TOOL", "slate"),
        ] {
            assert_eq!(outcome_of(script), Outcome::Answer(answer.into()), "{script}");
        }
        assert_eq!(outcome_of("looking TOOL TOOL"), Outcome::Empty("looking".into()));
    }
}
