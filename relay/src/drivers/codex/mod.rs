//! Codex, in a pane and headless. The workarounds in this folder are for its behaviour in 0.177.3.

mod app_server;
mod approval;
mod approval_dialog;
mod commands;
mod exec;
mod first_prompt;
mod flags;
mod headless;
mod hooks;
mod keymap;
mod launch;
mod levels;
mod pane;
mod prompt_text;
mod rollout;
mod server_args;
mod server_requests;
mod settings;
mod skills;
mod state;
mod steps;
#[cfg(test)]
mod tests;
mod title;
mod turn_log;
mod turns;
mod unified_diff;

use super::{
    descriptor::{Descriptor, Origin, PaneSupport, Product, Resume, StreamFactory},
    levels::Levels,
};

pub static DESCRIPTOR: Descriptor = Descriptor {
    name: "codex",
    usual_name: "codex",
    origin: Origin::Product(Product {
        title: "Codex",
        package: "@openai/codex",
        tested: "0.177.3",
        oldest: "0.166.0",
        is_expected: true,
        without_conversation_choice: launch::without_conversation_choice,
        state: state::state,
    }),
    pane: Some(PaneSupport::Driver(|options| Ok(Box::new(pane::CodexPane::resuming(options.resume))))),
    headless: Some(StreamFactory { via: "JSON stream", create: || Box::<headless::CodexStream>::default() }),
    has_tools: true,
    takes_images: true,
    resume: Resume::IfStored(rollout::can_resume),
    levels: Levels::Flags(levels::LEVEL_FLAGS),
    nesting_markers: &["CODEX_CI", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_THREAD_ID"],
};
