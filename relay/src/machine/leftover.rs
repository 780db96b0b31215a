//! Recognising the relay's own prompt when it is left in the input box.
//!
//! A CLI puts an interrupted prompt back in its input box, and leaves a prompt there that it did not accept. Either
//! would hold every later message, like a draft. If the human has typed nothing since the box was empty, the text in
//! the box can only be the relay's, so it is safe to clear.

use std::time::{Duration, Instant};

use super::inputs::{InputBox, Keys};

/// A prompt that the agent is about to accept also passes through the input box, so the relay waits this long.
const SETTLE: Duration = Duration::from_millis(700);
/// Claude Code and Codex show a long paste as a placeholder that starts like this, which hides the prompt's tag.
const PASTE_PLACEHOLDER: &str = "[Pasted ";

#[derive(Default)]
pub struct LeftoverPrompt {
    /// The last prompt, if it was written while the input box was empty.
    written: Option<WrittenPrompt>,
    /// Since when that prompt has been left in the box.
    left_since: Option<Instant>,
}

struct WrittenPrompt {
    tag: String,
    /// The value of `Keys::typed` when the prompt was written.
    keys_typed: u64,
}

impl LeftoverPrompt {
    /// Notes that the prompt with `tag` is being written while the input box and the keys are in this state.
    pub fn on_write(&mut self, tag: &str, input: &InputBox, keys: Keys) {
        let is_box_empty = *input == InputBox::Empty && !keys.recent;
        self.written = is_box_empty.then(|| WrittenPrompt { tag: tag.into(), keys_typed: keys.typed });
    }

    /// Returns true, once, when the box should be cleared. `is_at_rest` means an idle agent with no prompt in flight.
    pub fn observe(&mut self, input: &InputBox, keys: Keys, is_at_rest: bool, now: Instant) -> bool {
        if !is_at_rest || !self.is_alone_in(input, keys) {
            self.left_since = None;
            return false;
        }
        let left_since = *self.left_since.get_or_insert(now);
        if now - left_since < SETTLE {
            return false;
        }
        self.written = None;
        true
    }

    fn is_alone_in(&self, input: &InputBox, keys: Keys) -> bool {
        let Some(written) = &self.written else { return false };
        let InputBox::Draft(text) = input else { return false };
        let looks_like_prompt = text.contains(&written.tag) || text.starts_with(PASTE_PLACEHOLDER);
        looks_like_prompt && keys.typed == written.keys_typed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NO_KEYS: Keys = Keys { typed: 0, recent: false };

    /// Whether a box that held `before` when the prompt was written, and has held `draft` since, is cleared.
    fn is_cleared(before: InputBox, draft: &str, keys: Keys) -> bool {
        let start = Instant::now();
        let input = InputBox::Draft(draft.into());
        let mut leftover = LeftoverPrompt::default();
        leftover.on_write("a1b2c3", &before, NO_KEYS);
        assert!(!leftover.observe(&input, keys, true, start), "the box was cleared at once");
        let is_cleared = leftover.observe(&input, keys, true, start + SETTLE);
        assert!(!leftover.observe(&input, keys, true, start + 2 * SETTLE), "the box was cleared late, or twice");
        is_cleared
    }

    #[test]
    fn only_the_relays_own_prompt_is_cleared() {
        assert!(is_cleared(InputBox::Empty, "[a1b2c3] hello", NO_KEYS));
        assert!(is_cleared(InputBox::Empty, "[Pasted text #1]", NO_KEYS));
        assert!(!is_cleared(InputBox::Empty, "hello", NO_KEYS));
        assert!(!is_cleared(InputBox::Empty, "[a1b2c3] hello", Keys { typed: 1, recent: false }));
        assert!(!is_cleared(InputBox::Unknown, "[a1b2c3] hello", NO_KEYS));
    }
}
