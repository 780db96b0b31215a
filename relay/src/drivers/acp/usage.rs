//! The tokens that an agent reports at the end of a turn.

use agent_client_protocol_schema::v1::Usage;
use agent_room_protocol::Tokens;

/// Our input includes cached tokens, and our output includes reasoning. Some agents count those apart and some do not,
/// which only the total tells.
pub fn tokens_in(usage: &Usage) -> Tokens {
    let mut uncounted = usage.total_tokens.saturating_sub(usage.input_tokens).saturating_sub(usage.output_tokens);
    let reasoning = uncounted.min(usage.thought_tokens.unwrap_or(0));
    uncounted -= reasoning;
    let cached = usage.cached_read_tokens.unwrap_or(0).saturating_add(usage.cached_write_tokens.unwrap_or(0));
    Tokens { input: usage.input_tokens + uncounted.min(cached), output: usage.output_tokens + reasoning }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cached_and_reasoning_tokens_are_counted_once() {
        for (total, input, output) in [(0, 100, 10), (110, 100, 10), (115, 100, 15), (195, 180, 15)] {
            let usage = Usage::new(total, 100, 10).thought_tokens(5).cached_read_tokens(50).cached_write_tokens(30);
            assert_eq!(tokens_in(&usage), Tokens { input, output }, "with a total of {total}");
        }
    }
}
