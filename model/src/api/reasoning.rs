//! Telling a model's answer from its reasoning, where the server leaves both in one text.

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

/// The text without the reasoning at its start. Reasoning that never ends leaves no answer.
pub fn answer_in(text: &str) -> &str {
    if let Some(reasoning) = text.trim_start().strip_prefix(OPEN) {
        return reasoning.split_once(CLOSE).map_or("", |(_, answer)| answer.trim_start());
    }
    // Some chat templates open the tag themselves, so the reply has only its end. An answer that is about these tags
    // has them in code, or has both.
    match text.split_once(CLOSE) {
        Some((before, answer)) if ends_reasoning(before, answer) => answer.trim_start(),
        _ => text,
    }
}

fn ends_reasoning(before: &str, after: &str) -> bool {
    let is_in_code = before.matches("```").count() % 2 == 1;
    let ends_line = after.is_empty() || after.starts_with('\n');
    ends_line && !is_in_code && !before.contains(OPEN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasoning_is_not_the_answer() {
        for (text, answer) in [
            ("\n<think>APPROVE?</think>\n\nREJECT", "REJECT"),
            ("APPROVE? No.\n</think>\nREJECT", "REJECT"),
            ("<think>APPROVE", ""),
        ] {
            assert_eq!(answer_in(text), answer);
        }
        for text in ["Strip `</think>` first.", "It prints:\n```\n</think>\n```", "Use <think> and </think>\nhere."] {
            assert_eq!(answer_in(text), text);
        }
    }
}
