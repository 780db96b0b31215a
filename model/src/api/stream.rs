//! Reading a response as it arrives, and showing its lines to the room meanwhile.

use std::{
    io::{self, BufRead, BufReader, Read},
    time::{Duration, Instant},
};

use agent_room_protocol::{Reason, activity::OutputLines, text};
use serde_json::Value;

use super::{
    errors::{ApiError, ServerError},
    reply::Reply,
};
use crate::{
    job::{Event, Failure},
    reporter::Reporter,
};

/// Each token has a few hundred bytes of JSON around it.
const MAX_STREAM_BYTES: u64 = 128 << 20;
/// A model that has written this much is in a loop. Some servers would let it go on for ever.
const MAX_TEXT_BYTES: usize = 256 << 10;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// A stream that breaks off still gives a reply, which has what had arrived and says why it is not whole.
pub fn read_events(body: impl Read, reporter: &Reporter) -> Result<Reply, ApiError> {
    let mut reader = EventReader {
        reporter,
        reply: Reply::default(),
        lines: OutputLines::default(),
        shown_bytes: 0,
        last_progress: Instant::now(),
    };
    let outcome = reader.read(BufReader::new(body.take(MAX_STREAM_BYTES)));
    for step in reader.lines.finish() {
        reporter.send(&Event::Step(step));
    }
    let mut reply = reader.reply;
    match outcome {
        Ok(()) => {}
        Err(ApiError::Failed(failure)) => reply.break_off = Some(failure),
        Err(ApiError::Invalid(failure)) if reply.text_bytes() > 0 => reply.break_off = Some(failure),
        Err(other) => return Err(other),
    }
    Ok(reply)
}

/// For a server that answers all at once, although it was asked to stream.
pub fn read_whole(body: &str) -> Result<Reply, ApiError> {
    let response: Value = serde_json::from_str(body).unwrap_or_default();
    check_for_error(&response)?;
    if !response["choices"].is_array() {
        let detail = format!("that is no chat API, so check base_url; it answered: {}", text::one_line(body, 100));
        return Err(ApiError::Failed(Failure::new(Reason::ApiError, detail)));
    }
    let mut reply = Reply::default();
    reply.add_chunk(&response);
    reply.is_done = true;
    Ok(reply)
}

fn check_for_error(chunk: &Value) -> Result<(), ApiError> {
    match &chunk["error"] {
        Value::Null => Ok(()),
        error => Err(ServerError::in_stream(error).meaning()),
    }
}

struct EventReader<'a> {
    reporter: &'a Reporter,
    reply: Reply,
    lines: OutputLines,
    /// How much of the answer has gone into `lines`.
    shown_bytes: usize,
    last_progress: Instant,
}

impl EventReader<'_> {
    fn read(&mut self, body: impl BufRead) -> Result<(), ApiError> {
        for line in body.lines() {
            let line = match line {
                Ok(line) => line,
                // Only the count of tokens was still to come.
                Err(_) if self.reply.has_finish_reason() => break,
                Err(error) => return Err(broken_stream(&error)),
            };
            // Every server puts a chunk in one line. The other lines are comments and the names of events.
            match line.strip_prefix("data:").map(str::trim) {
                None | Some("") => {}
                Some("[DONE]") => {
                    self.reply.is_done = true;
                    break;
                }
                Some(data) => self.add_chunk(data)?,
            }
        }
        Ok(())
    }

    fn add_chunk(&mut self, data: &str) -> Result<(), ApiError> {
        let chunk: Value = serde_json::from_str(data).map_err(|error| broken_stream(&error.into()))?;
        check_for_error(&chunk)?;
        self.reply.add_chunk(&chunk);
        if self.reply.text_bytes() > MAX_TEXT_BYTES {
            let detail = format!("the reply had no end after {}", text::size(MAX_TEXT_BYTES as u64));
            return Err(ApiError::Failed(Failure::new(Reason::CutShort, detail)));
        }
        self.show_progress();
        Ok(())
    }

    fn show_progress(&mut self) {
        let answer = self.reply.answer();
        // The answer gets shorter when what seemed to be its start turns out to be reasoning.
        let new_text = answer.get(self.shown_bytes..).unwrap_or_else(|| {
            self.lines = OutputLines::default();
            answer
        });
        for step in self.lines.push(new_text.as_bytes()) {
            self.reporter.send(&Event::Step(step));
        }
        self.shown_bytes = answer.len();
        if self.last_progress.elapsed() >= PROGRESS_INTERVAL {
            self.last_progress = Instant::now();
            self.reporter.send(&Event::Progress);
        }
    }
}

fn broken_stream(error: &io::Error) -> ApiError {
    ApiError::Failed(Failure::new(Reason::ApiError, format!("the stream broke off: {error}")))
}
