//! Qwen Code, in a pane and headless. The workarounds in this folder are for its behaviour in 0.24.4.

mod calls;
mod files;
mod headless;
mod jobs;
mod launch;
mod levels;
mod pane;
mod prompt_text;
mod screen;
mod steps;
mod transcript;
mod turns;

use super::{
    descriptor::{Descriptor, Origin, PaneSupport, Product, Resume, StreamFactory},
    levels::Levels,
};

pub static DESCRIPTOR: Descriptor = Descriptor {
    name: "qwen",
    usual_name: "qwen",
    origin: Origin::Product(Product {
        title: "Qwen Code",
        package: "@qwen-code/qwen-code",
        tested: "0.24.4",
        oldest: "0.24.4",
        is_expected: false,
        without_conversation_choice: launch::without_conversation_choice,
        state: files::state,
    }),
    pane: Some(PaneSupport::Driver(|options| Ok(Box::new(pane::QwenPane::resuming(options.resume))))),
    headless: Some(StreamFactory { via: "ACP", create: || Box::new(headless::QwenStream::new()) }),
    has_tools: true,
    takes_images: true,
    resume: Resume::IfStored(files::can_resume),
    levels: Levels::Flags(levels::LEVEL_FLAGS),
    nesting_markers: &[
        "QWEN_CODE",
        "QWEN_CODE_AGENT_ID",
        "QWEN_CODE_CLI",
        "QWEN_CODE_MESSAGING_SOCKET",
        "QWEN_CODE_MESSAGING_TOKEN",
        "QWEN_CODE_MODEL",
        "QWEN_CODE_MODEL_IDENTITY",
        "QWEN_CODE_NO_RELAUNCH",
        "QWEN_CODE_PROJECT_DIR",
        "QWEN_CODE_PROMPT_ID",
        "QWEN_CODE_SESSION_ID",
    ],
};
