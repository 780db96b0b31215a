//! What a server's error means. No two servers word theirs alike.

use std::{
    sync::LazyLock,
    time::{Duration, SystemTime},
};

use agent_room_protocol::{Reason, text};
use regex::Regex;
use serde_json::Value;

use crate::job::Failure;

const MAX_MESSAGE_CHARS: usize = 500;

static OVERFLOW: LazyLock<Regex> = LazyLock::new(|| {
    let window = r"context[ _](?:length|size|window)|maximum (?:model|prompt) length|n_ctx";
    Regex::new(&format!(r"(?i-u){window}|(?:prompt|input) is too long|input token count|too many tokens")).unwrap()
});
/// The words before or after the size of the window.
static WINDOW: LazyLock<Regex> = LazyLock::new(|| {
    let before = r"length (?:is|of)(?: only)?|context size|n_ctx|tokens allowed";
    Regex::new(&format!(r#"(?i-u)(?:{before})[ :("]+(\d{{3,}})|(\d{{3,}}) maximum"#)).unwrap()
});
static ABOUT_TOOLS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i-u)\btool|function[ _]call").unwrap());

/// Why a request has no reply.
#[derive(Debug, PartialEq)]
pub enum ApiError {
    /// The request is too long. The server may have said how large the model's window is.
    Overflow {
        window: Option<usize>,
    },
    /// The server will not take the request as it is. It may take one with no tools.
    Invalid(Failure),
    Failed(Failure),
}

/// An error as the server sent it: as a response, or in the middle of a stream.
pub struct ServerError {
    pub status: u16,
    pub body: String,
    pub retry_after: Option<Duration>,
}

impl ServerError {
    /// `error` is the object of that name in a chunk.
    pub fn in_stream(error: &Value) -> Self {
        let status = error["code"].as_u64().and_then(|code| u16::try_from(code).ok()).filter(|code| *code >= 400);
        Self { status: status.unwrap_or(500), body: error.to_string(), retry_after: None }
    }

    /// Whether the same request may work a little later.
    pub fn is_passing(&self) -> bool {
        let is_out_of_credit = self.body.contains("insufficient_quota");
        let is_about_request = self.is_overflow() || self.rejects_tools();
        matches!(self.status, 408 | 429 | 500 | 502..=504 | 529) && !is_out_of_credit && !is_about_request
    }

    fn is_overflow(&self) -> bool {
        self.status == 413 || (matches!(self.status, 400 | 422 | 500) && OVERFLOW.is_match(&self.body))
    }

    /// llama.cpp answers 500 for tools that it cannot take, and OpenRouter 404.
    pub fn rejects_tools(&self) -> bool {
        matches!(self.status, 400 | 404 | 422 | 500 | 501) && ABOUT_TOOLS.is_match(&self.message())
    }

    /// The server's own words, wherever it has put them.
    pub fn message(&self) -> String {
        let json: Value = serde_json::from_str(&self.body).unwrap_or_default();
        let places = ["/error/message", "/0/error/message", "/error", "/message", "/detail", ""];
        let message = places.iter().find_map(|place| json.pointer(place)?.as_str());
        text::one_line(message.unwrap_or(&self.body), MAX_MESSAGE_CHARS)
    }

    pub fn meaning(&self) -> ApiError {
        if self.is_overflow() {
            let found = WINDOW.captures(&self.body);
            let window = found.and_then(|found| found.get(1).or(found.get(2))?.as_str().parse().ok());
            return ApiError::Overflow { window };
        }
        let reason = match self.status {
            401 => Reason::NotLoggedIn,
            402 | 429 => Reason::UsageLimit,
            // The room waits out a pause that is too long to wait for here.
            _ if self.retry_after.is_some() && self.is_passing() => Reason::UsageLimit,
            _ => Reason::ApiError,
        };
        let detail = format!("HTTP {}: {}", self.status, self.message());
        let mut failure = Failure::new(reason, detail.trim_end_matches([':', ' ']));
        failure.resets_at = self.retry_after.map(|pause| agent_room_protocol::Time::now().after(pause));
        if matches!(self.status, 400 | 422) || self.rejects_tools() {
            ApiError::Invalid(failure)
        } else {
            ApiError::Failed(failure)
        }
    }
}

/// Reads a `Retry-After` header, which has seconds or a date. `now` is by the server's clock, which may not be ours.
pub fn read_retry_after(header: &str, now: SystemTime) -> Option<Duration> {
    /// No limit lasts for longer, and a time must stay one that can be written down.
    const LONGEST: Duration = Duration::from_secs(366 * 86_400);
    let pause = match header.trim().parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok()?,
        Err(_) => httpdate::parse_http_date(header).ok()?.duration_since(now).unwrap_or_default(),
    };
    Some(pause.min(LONGEST))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn error(status: u16, message: &str) -> ServerError {
        ServerError { status, body: json!({"error": {"message": message}}).to_string(), retry_after: None }
    }

    #[test]
    fn an_overflow_is_known_in_each_servers_words() {
        for (message, window) in [
            ("request (5120 tokens) exceeds the available context size (4096 tokens), try increasing it", Some(4096)),
            ("This model's maximum context length is 8192 tokens. However, you requested 9000 tokens", Some(8192)),
            ("the model is loaded with context length of only 2048 tokens, which is not enough", Some(2048)),
            ("prompt is too long: 210000 tokens > 200000 maximum", Some(200_000)),
            ("The input token count (9000) exceeds the maximum number of tokens allowed (8000).", Some(8000)),
            ("context_length_exceeded", None),
        ] {
            assert_eq!(error(400, message).meaning(), ApiError::Overflow { window }, "{message}");
        }
        assert_eq!(error(413, "").meaning(), ApiError::Overflow { window: None });
    }

    #[test]
    fn only_what_can_pass_is_tried_again() {
        for (status, message, is_passing) in [
            (429, "too many tokens per minute", true),
            (503, "Loading model", true),
            (429, "insufficient_quota", false),
            (500, "tools param requires --jinja flag", false),
            (401, "", false),
        ] {
            assert_eq!(error(status, message).is_passing(), is_passing, "{message}");
        }
    }

    #[test]
    fn the_message_is_found_in_any_shape() {
        for body in [r#"{"error":"no"}"#, r#"[{"error":{"message":"no"}}]"#, r#"{"detail":"no"}"#, "no\n"] {
            assert_eq!(ServerError { status: 404, body: body.into(), retry_after: None }.message(), "no");
        }
    }

    #[test]
    fn retry_after_has_seconds_or_a_date() {
        let now = httpdate::parse_http_date("Wed, 21 Oct 2026 07:28:00 GMT").unwrap();
        for (header, millis) in [
            ("120", Some(120_000)),
            ("0.5", Some(500)),
            ("Wed, 21 Oct 2026 07:28:30 GMT", Some(30_000)),
            ("Wed, 21 Oct 2026 07:00:00 GMT", Some(0)),
            ("-1", None),
            ("soon", None),
        ] {
            assert_eq!(read_retry_after(header, now).map(|pause| pause.as_millis()), millis, "{header}");
        }
    }
}
