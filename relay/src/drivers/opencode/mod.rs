//! OpenCode, in a pane and headless. The workarounds in this folder are for its behaviour in 1.19.5.
//!
//! Both use OpenCode's HTTP API, through `client`. In a pane a plugin carries the requests and the events, and headless
//! they go to `opencode serve`.

mod api;
mod calls;
mod client;
mod launch;
mod levels;
mod pane;
mod permissions;
mod rules;
mod server;
mod settings;
mod steps;
mod stream;
#[cfg(test)]
mod tests;
mod turns;

use super::{
    descriptor::{Descriptor, Origin, PaneSupport, Product, Resume, StreamFactory},
    levels::Levels,
    setup::config_folder,
};
use crate::sandbox::CliState;

pub static DESCRIPTOR: Descriptor = Descriptor {
    name: "opencode",
    usual_name: "opencode",
    origin: Origin::Product(Product {
        title: "OpenCode",
        package: "opencode-ai",
        tested: "1.19.5",
        oldest: "1.18.3",
        is_expected: false,
        without_conversation_choice: launch::without_conversation_choice,
        state,
    }),
    pane: Some(PaneSupport::Driver(|options| Ok(Box::new(pane::OpenCodePane::resuming(options.resume))))),
    headless: Some(StreamFactory { via: "HTTP", create: || Box::<stream::OpenCodeStream>::default() }),
    has_tools: true,
    takes_images: true,
    resume: Resume::ByRequest,
    levels: Levels::Flags(levels::LEVEL_FLAGS),
    nesting_markers: &["OPENCODE", "OPENCODE_PID"],
};

fn state() -> CliState {
    CliState {
        folder: config_folder("XDG_DATA_HOME", ".local/share").join("opencode"),
        other_folders: vec![config_folder("XDG_STATE_HOME", ".local/state").join("opencode")],
        other_settings: ["opencode.json", "opencode.jsonc"].map(|name| launch::settings_folder().join(name)).into(),
        // These are git repositories, whose settings can name commands.
        private_folders: &["snapshot"],
        variable_prefixes: &["OPENCODE_"],
        ..CliState::default()
    }
}
