//! Getting the first prompt of a process submitted.
//!
//! For a moment after it calls itself ready, Codex 0.177.3 takes a paste but drops the key that submits it. Nothing
//! shows when that moment is over, so the key is pressed again while the prompt stays in the input box.

use std::time::{Duration, Instant};

use crate::machine::{InputBox, Keys};

const PAUSE: Duration = Duration::from_secs(1);
/// The last of these comes before the machine gives the prompt up as unconfirmed.
const MAX_PRESSES: u32 = 5;

#[derive(Default)]
pub struct FirstPrompt {
    is_over: bool,
    /// The human's keys at the last look. The input box holds only our prompt for as long as they stay the same.
    keys_typed: u64,
    /// When the key was last pressed, once the prompt has been pasted.
    last_press: Option<Instant>,
    presses: u32,
}

impl FirstPrompt {
    pub fn on_paste(&mut self, now: Instant) {
        self.last_press = Some(now);
    }

    /// Codex has taken a prompt, or ours has been interrupted.
    pub fn end(&mut self) {
        self.is_over = true;
    }

    /// Whether to press the key again now, while Codex shows itself as ready.
    pub fn needs_key(&mut self, input: &InputBox, keys: Keys, now: Instant) -> bool {
        let Some(last_press) = self.last_press else {
            self.keys_typed = keys.typed;
            return false;
        };
        let is_only_ours = matches!(input, InputBox::Draft(_)) && keys.typed == self.keys_typed;
        if self.is_over || !is_only_ours || self.presses == MAX_PRESSES || now < last_press + PAUSE {
            return false;
        }
        self.last_press = Some(now);
        self.presses += 1;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How often the key is pressed again in the ten seconds after a paste.
    fn presses(mut prompt: FirstPrompt, input: &InputBox, typed: u64) -> usize {
        let start = Instant::now();
        assert!(!prompt.needs_key(input, Keys::default(), start));
        prompt.on_paste(start);
        let moments = (0..100).map(|tick| start + tick * Duration::from_millis(100));
        let answers: Vec<bool> =
            moments.map(|now| prompt.needs_key(input, Keys { typed, recent: false }, now)).collect();
        answers.into_iter().filter(|needs_key| *needs_key).count()
    }

    #[test]
    fn the_key_is_pressed_again_only_for_our_own_prompt() {
        let draft = InputBox::Draft("[Pasted Content]".into());
        assert_eq!(presses(FirstPrompt::default(), &draft, 0), 5);
        assert_eq!(presses(FirstPrompt::default(), &draft, 1), 0, "the human has typed");
        assert_eq!(presses(FirstPrompt::default(), &InputBox::Empty, 0), 0);
        assert_eq!(presses(FirstPrompt::default(), &InputBox::Unknown, 0), 0);
        assert_eq!(presses(FirstPrompt { is_over: true, ..FirstPrompt::default() }, &draft, 0), 0);
    }
}
