//! Reading a line from the prompt or the web UI: a message, or a `/command`.

mod parser;
mod task_words;
#[cfg(test)]
mod tests;

pub use parser::parse;
