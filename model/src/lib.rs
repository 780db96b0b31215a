//! A bare model as a member: one turn with a server that speaks OpenAI's chat completions. It changes no files, and
//! keeps nothing between turns.
//!
//! A turn is a process of its own. The relay's driver writes a `Job` to its stdin, and reads an `Event` from each line
//! of its stdout.
//!
//! ```text
//! turn            asks the model and calls its tools, until it has answered
//! conversation    what a request holds, and what gives way in a small context window
//! api             the server: requests, streamed replies, errors, and what it says of its window
//! tools           the room's tools, and those that read the model's folder
//! job, endpoint   what the relay and the team file say
//! key, tokens     keeping the API key out of all text; estimating a text's tokens
//! ```
//!
//! These Rust items are internal to agent-room and may change in any release.

mod api;
mod conversation;
mod endpoint;
mod job;
mod key;
mod reporter;
mod tokens;
mod tools;
mod turn;

pub use endpoint::{BaseUrl, Endpoint};
pub use job::{Ending, Event, Failure, Job, PromptVersion};
pub use key::ApiKey;
pub use turn::run_turn;
