//! Claude Code, in a pane and headless. The workarounds in this folder are for its behaviour in 2.1.358.

mod background;
mod calls;
mod commands;
mod events;
mod files;
mod images;
mod launch;
mod levels;
mod module;
mod pane;
mod paste;
mod permissions;
mod resume;
mod state;
mod steps;
mod stream;
#[cfg(test)]
mod tests;
mod transcript;

use super::{
    descriptor::{Descriptor, Origin, PaneSupport, Product, Resume, StreamFactory},
    levels::Levels,
};

pub static DESCRIPTOR: Descriptor = Descriptor {
    name: "claude",
    usual_name: "cc",
    origin: Origin::Product(Product {
        title: "Claude Code",
        package: "@anthropic-ai/claude-code",
        tested: "2.1.358",
        oldest: "2.1.316",
        is_expected: true,
        without_conversation_choice: launch::without_conversation_choice,
        state: state::state,
    }),
    pane: Some(PaneSupport::Driver(|options| Ok(Box::new(pane::ClaudePane::resuming(options.resume))))),
    headless: Some(StreamFactory { via: "JSON stream", create: || Box::<stream::ClaudeStream>::default() }),
    has_tools: true,
    takes_images: true,
    resume: Resume::IfStored(files::can_resume),
    levels: Levels::Flags(levels::LEVEL_FLAGS),
    nesting_markers: &[
        "CLAUDECODE",
        "CLAUDE_CODE_CHILD_SESSION",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_MESSAGING_SOCKET",
        "CLAUDE_CODE_MESSAGING_TOKEN",
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_PID",
        "CLAUDE_PROJECT_DIR",
    ],
};
