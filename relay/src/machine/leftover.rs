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
