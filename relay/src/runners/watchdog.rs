//! Noticing that a headless agent has hung.

use std::time::{Duration, Instant};

use agent_room_protocol::text;

use crate::drivers::stream::TurnState;

/// During a turn the agent is checked ten times a second. After a gap this long, the relay itself has been stopped.
const SLEEP_THRESHOLD: Duration = Duration::from_secs(1);

/// Time that the agent spends waiting for a permission, or asleep with its machine, is not held against it.
pub struct Watchdog {
    /// How long the agent may print nothing in the running turn. Only a task's run has such a limit.
    pub silence_limit: Option<Duration>,
    last_check: Instant,
    silent_for: Duration,
    /// The request that the agent has not answered, and for how long.
    unanswered: Option<(&'static str, Duration)>,
}

impl Watchdog {
    pub fn new(now: Instant) -> Self {
        Self { silence_limit: None, last_check: now, silent_for: Duration::ZERO, unanswered: None }
    }

    /// The agent has printed something, or has been given a prompt or an answer.
    pub fn on_activity(&mut self) {
        self.silent_for = Duration::ZERO;
    }

    /// Why the agent is to be given up on, if it is.
    pub fn check(&mut self, turn: &TurnState, now: Instant) -> Option<String> {
        let gap = now - self.last_check;
        let elapsed = if gap > SLEEP_THRESHOLD { Duration::ZERO } else { gap };
        self.last_check = now;
        if !turn.is_working() || !turn.permissions.is_empty() || turn.fatal_failure.is_some() {
            self.unanswered = None;
            return None;
        }
        self.check_answer(turn, elapsed).or_else(|| self.check_silence(elapsed))
    }

    fn check_answer(&mut self, turn: &TurnState, elapsed: Duration) -> Option<String> {
        let earlier = self.unanswered.take();
        let awaited = turn.awaited_answer?;
        let waited = match earlier {
            Some((request, waited)) if request == awaited.request => waited + elapsed,
            _ => Duration::ZERO,
        };
        self.unanswered = Some((awaited.request, waited));
        let is_late = waited >= awaited.timeout;
        is_late.then(|| format!("no answer to `{}` for {}", awaited.request, text::duration(awaited.timeout)))
    }

    fn check_silence(&mut self, elapsed: Duration) -> Option<String> {
        self.silent_for += elapsed;
        let limit = self.silence_limit.filter(|limit| self.silent_for >= *limit)?;
        Some(format!("no output for {}", text::duration(limit)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::drivers::stream::AwaitedAnswer;

    const MINUTE: Duration = Duration::from_secs(60);

    /// Checks the agent once a second, and gives the first verdict.
    fn watch(watchdog: &mut Watchdog, turn: &TurnState, seconds: u32) -> Option<String> {
        (0..seconds).find_map(|_| watchdog.check(turn, watchdog.last_check + Duration::from_secs(1)))
    }

    #[test]
    fn an_agent_that_prints_but_does_not_answer_is_given_up_on() {
        let mut watchdog = Watchdog::new(Instant::now());
        let mut turn = TurnState { in_turn: true, ..TurnState::default() };
        turn.awaited_answer = Some(AwaitedAnswer { request: "initialize", timeout: MINUTE });
        assert_eq!(watch(&mut watchdog, &turn, 50), None);
        turn.awaited_answer = Some(AwaitedAnswer { request: "session/new", timeout: MINUTE });
        assert_eq!(watch(&mut watchdog, &turn, 50), None);
        watchdog.on_activity();
        assert!(watch(&mut watchdog, &turn, 20).unwrap().starts_with("no answer to `session/new` for 1"));
    }

    #[test]
    fn sleep_is_not_silence() {
        let mut watchdog = Watchdog::new(Instant::now());
        watchdog.silence_limit = Some(MINUTE);
        let turn = TurnState { in_turn: true, ..TurnState::default() };
        assert_eq!(watch(&mut watchdog, &turn, 50), None);
        assert_eq!(watchdog.check(&turn, watchdog.last_check + 600 * MINUTE), None);
        assert!(watch(&mut watchdog, &turn, 10).unwrap().starts_with("no output for 1"));
    }
}
