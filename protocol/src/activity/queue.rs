//! Steps that wait to be sent or written, however fast they come.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::step::{RawStep, Step};
use crate::Time;

/// Of too many steps, this many of the first and of the last are kept. A compiler's first error is the one that
/// matters, and a test runner sums up at the end.
pub const KEPT_FIRST: usize = 200;
pub const KEPT_LAST: usize = 800;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StepQueue {
    first: Vec<(Time, RawStep)>,
    skipped: u64,
    last: VecDeque<(Time, RawStep)>,
}

impl StepQueue {
    pub fn push(&mut self, at: Time, step: RawStep) {
        if self.first.len() < KEPT_FIRST {
            return self.first.push((at, step));
        }
        self.last.push_back((at, step));
        if self.last.len() > KEPT_LAST {
            self.last.pop_front();
            self.skipped += 1;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.first.is_empty()
    }

    /// The limits are applied again, because the queue may have come from another machine.
    pub fn redact(&self) -> Vec<Step> {
        let mut steps: Vec<Step> = self.first.iter().take(KEPT_FIRST).map(|(at, step)| step.redact(*at)).collect();
        if let Some((at, _)) = self.last.front().filter(|_| self.skipped > 0) {
            steps.push(Step::skipped(self.skipped, *at));
        }
        steps.extend(self.last.iter().take(KEPT_LAST).map(|(at, step)| step.redact(*at)));
        steps
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::activity::StepKind;

    fn texts_after(count: usize) -> Vec<String> {
        let mut queue = StepQueue::default();
        for number in 1..=count {
            queue.push(Time::default(), RawStep::new(StepKind::Output, &number.to_string()));
        }
        queue.redact().iter().map(Step::to_string).collect()
    }

    #[test]
    fn a_flood_keeps_its_start_and_its_end_and_counts_the_rest() {
        let whole: Vec<String> = (1..=1000).map(|number| number.to_string()).collect();
        assert_eq!(texts_after(1000), whole);
        let flood = texts_after(5000);
        assert_eq!(flood[199..202], ["200", "4000 lines left out", "4201"]);
        assert_eq!((flood.len(), flood[1000].as_str()), (1001, "5000"));
    }
}
