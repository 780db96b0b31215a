//! What a request to the model holds, and what gives way when its context window is too small.
//!
//! The oldest chat goes first, and then the oldest results of tools. The request itself, with a review's diff, is never
//! cut: a model that cannot have all of it is not asked.

use agent_room_protocol::text;
use serde_json::{Value, json};

use crate::{job::PromptVersion, tokens};

const SYSTEM_WITH_TOOLS: &str = "You are a member of a chat room for software work. You can read and search the files \
in your folder, but you cannot change files or run commands. A tool that the room calls agent_room.NAME is your tool NAME.";
const SYSTEM_WITHOUT_TOOLS: &str = "You are a member of a chat room for software work. You have no tools and cannot \
open files, so answer from the message alone, and say so if it is not enough.";

const DROPPED_RESULT: &str = "(This result was dropped to fit your context window.)";
const CUT_RESULT: &str = "\n(The rest was cut to fit your context window. Ask for a smaller part.)";
/// A result that is shorter than this is of no use when it is halved.
const MIN_CUT_BYTES: usize = 400;
/// A chat template adds about this much to each message.
const TOKENS_PER_MESSAGE: usize = 8;

pub struct Conversation {
    /// The versions of the prompt that have not been found too long, the shortest first.
    prompts: Vec<PromptVersion>,
    tools: Vec<Value>,
    rounds: Vec<Round>,
}

/// A reply in which the model has called tools, and their results.
pub struct Round {
    pub message: Value,
    pub results: Vec<ToolResult>,
}

pub struct ToolResult {
    call_id: String,
    text: String,
    is_shortened: bool,
}

impl ToolResult {
    pub fn new(call_id: String, text: String) -> Self {
        Self { call_id, text, is_shortened: false }
    }

    fn shorten_to(&mut self, text: String) {
        self.text = text;
        self.is_shortened = true;
    }
}

impl Conversation {
    /// `prompts` come with the longest first. There is at least one.
    pub fn new(mut prompts: Vec<PromptVersion>, tools: Vec<Value>) -> Self {
        prompts.reverse();
        Self { prompts, tools, rounds: Vec::new() }
    }

    pub fn tools(&self) -> &[Value] {
        &self.tools
    }

    pub fn round_count(&self) -> usize {
        self.rounds.len()
    }

    pub fn add_round(&mut self, round: Round) {
        self.rounds.push(round);
    }

    fn prompt(&self) -> &PromptVersion {
        self.prompts.last().expect("the shortest version is never dropped")
    }

    fn system_prompt(&self) -> &'static str {
        if self.tools.is_empty() { SYSTEM_WITHOUT_TOOLS } else { SYSTEM_WITH_TOOLS }
    }

    pub fn messages(&self) -> Vec<Value> {
        let mut messages = vec![
            json!({"role": "system", "content": self.system_prompt()}),
            json!({"role": "user", "content": self.prompt().text}),
        ];
        for round in &self.rounds {
            messages.push(round.message.clone());
            for result in &round.results {
                messages.push(json!({"role": "tool", "tool_call_id": result.call_id, "content": result.text}));
            }
        }
        messages
    }

    fn results(&self) -> impl Iterator<Item = &ToolResult> {
        self.rounds.iter().flat_map(|round| &round.results)
    }

    /// The texts that every chat template passes on. Some leave out the tools, and the model's own calls.
    fn texts(&self) -> impl Iterator<Item = &str> {
        [self.system_prompt(), &self.prompt().text].into_iter().chain(self.results().map(|result| &*result.text))
    }

    pub fn estimated_tokens(&self) -> usize {
        let as_json = self.tools.iter().chain(self.rounds.iter().map(|round| &round.message));
        let in_json: usize = as_json.map(|value| tokens::estimate(&value.to_string())).sum();
        in_json + self.texts().map(|text| tokens::estimate(text) + TOKENS_PER_MESSAGE).sum::<usize>()
    }

    /// A server that has counted fewer tokens than this has not read the whole request.
    pub fn fewest_tokens(&self) -> usize {
        self.texts().map(tokens::at_least).sum()
    }

    /// Returns false if even the shortest form has more than `max_tokens`.
    pub fn shrink_to(&mut self, max_tokens: usize) -> bool {
        while self.estimated_tokens() > max_tokens {
            if !(self.drop_oldest_chat() || self.drop_oldest_result() || self.halve_newest_result()) {
                return false;
            }
        }
        true
    }

    fn drop_oldest_chat(&mut self) -> bool {
        self.prompts.len() > 1 && self.prompts.pop().is_some()
    }

    fn drop_oldest_result(&mut self) -> bool {
        let Some((_, earlier)) = self.rounds.split_last_mut() else { return false };
        let mut results = earlier.iter_mut().flat_map(|round| &mut round.results);
        let Some(oldest) = results.find(|result| result.text.len() > DROPPED_RESULT.len()) else { return false };
        oldest.shorten_to(DROPPED_RESULT.into());
        true
    }

    fn halve_newest_result(&mut self) -> bool {
        let newest = self.rounds.last_mut().into_iter().flat_map(|round| &mut round.results);
        let longest = newest.max_by_key(|result| result.text.len());
        let Some(longest) = longest.filter(|result| result.text.len() > MIN_CUT_BYTES) else { return false };
        longest.shorten_to(format!("{}{CUT_RESULT}", text::head(&longest.text, longest.text.len() / 2)));
        true
    }

    /// What has given way, such as `3 earlier messages and 1 tool result`.
    pub fn what_was_cut(&self) -> Option<String> {
        let mut parts = Vec::new();
        let shortened_results = self.results().filter(|result| result.is_shortened).count();
        for (count, noun) in [(self.prompt().dropped_messages, "earlier message"), (shortened_results, "tool result")] {
            if count > 0 {
                parts.push(text::count(count, noun));
            }
        }
        (!parts.is_empty()).then(|| parts.join(" and "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each digit is one token. The chat has 1,000, the request 500, and each of two results 1,000.
    fn conversation() -> Conversation {
        let request = "1".repeat(500);
        let prompts = vec![
            PromptVersion { text: "2".repeat(1000) + &request, dropped_messages: 0 },
            PromptVersion { text: request, dropped_messages: 3 },
        ];
        let mut conversation = Conversation::new(prompts, Vec::new());
        for digit in ["3", "4"] {
            let results = vec![ToolResult::new(digit.into(), digit.repeat(1000))];
            conversation.add_round(Round { message: json!({}), results });
        }
        conversation
    }

    /// `expected` is how much is left of the request, the chat and each result, and then what the room is told.
    #[track_caller]
    fn check(max_tokens: usize, expected: &str) {
        let mut conversation = conversation();
        assert!(conversation.shrink_to(max_tokens));
        let all: String = conversation.texts().collect();
        let left = ['1', '2', '3', '4'].map(|digit| all.matches(digit).count());
        assert_eq!(format!("{left:?} {}", conversation.what_was_cut().unwrap_or_default()).trim(), expected);
    }

    #[test]
    fn the_chat_gives_way_first_and_then_the_results() {
        check(4000, "[500, 1000, 1000, 1000]");
        check(3000, "[500, 0, 1000, 1000] 3 earlier messages");
        check(2000, "[500, 0, 0, 1000] 3 earlier messages and 1 tool result");
        check(1200, "[500, 0, 0, 500] 3 earlier messages and 2 tool results");
    }

    #[test]
    fn the_request_never_gives_way() {
        assert!(!conversation().shrink_to(499));
    }
}
