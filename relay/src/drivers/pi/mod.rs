//! Pi, in a pane and headless. The workarounds in this folder are for its behaviour in 1.10.0.
//!
//! Both load `extension.js`, which adds the room's tools. Pi never asks for permission, so at a permission level the
//! extension also stops each tool call until the relay has decided on it.

mod calls;
mod launch;
mod pane;
mod steps;
mod stream;
mod turns;

use super::{
    descriptor::{Descriptor, Origin, PaneSupport, Product, Resume, StreamFactory},
    levels::Levels,
    setup::config_folder,
};
use crate::sandbox::CliState;

pub static DESCRIPTOR: Descriptor = Descriptor {
    name: "pi",
    usual_name: "pi",
    origin: Origin::Product(Product {
        title: "Pi",
        package: "@earendil-works/pi-coding-agent",
        tested: "1.10.0",
        oldest: "1.3.0",
        is_expected: false,
        without_conversation_choice: launch::without_conversation_choice,
        state,
    }),
    pane: Some(PaneSupport::Driver(|options| Ok(Box::new(pane::PiPane::resuming(options.resume))))),
    headless: Some(StreamFactory { via: "RPC", create: || Box::<stream::PiStream>::default() }),
    has_tools: true,
    takes_images: true,
    resume: Resume::ByRequest,
    levels: Levels::Flags(launch::LEVEL_FLAGS),
    nesting_markers: &[
        "PI_CODING_AGENT",
        "PI_MODEL",
        "PI_PROVIDER",
        "PI_REASONING_LEVEL",
        "PI_SESSION_FILE",
        "PI_SESSION_ID",
    ],
};

fn state() -> CliState {
    CliState {
        folder: config_folder("PI_CODING_AGENT_DIR", ".pi/agent"),
        // A key in `models.json` can be a command that prints it.
        settings_files: &[
            ("settings.json", "{}\n"),
            ("models.json", "{\"providers\": {}}\n"),
            ("mcp.json", "{\"mcpServers\": {}}\n"),
            ("trust.json", "{}\n"),
        ],
        settings_folders: &["extensions", "skills", "prompts", "npm", "git", "bin"],
        variable_prefixes: &["PI_"],
        ..CliState::default()
    }
}
