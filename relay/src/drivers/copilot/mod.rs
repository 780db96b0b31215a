//! GitHub Copilot CLI, in a pane and headless. The workarounds in this folder are for its behaviour in 1.0.102.
//!
//! A pane is driven through an extension, and a headless agent over ACP. Neither opens a port. `--ui-server` would, and
//! it lets anyone on the machine connect and approve commands, whatever `COPILOT_CONNECTION_TOKEN` is. `--server` ignores
//! the user's `--deny-tool` and model provider.

mod calls;
mod launch;
mod pane;
mod quirks;
mod session;
mod steps;
mod stream;
#[cfg(test)]
mod tests;
mod turns;

use super::{
    descriptor::{Descriptor, Origin, PaneSupport, Product, Resume, StreamFactory},
    levels::Levels,
};
use crate::sandbox::CliState;

pub static DESCRIPTOR: Descriptor = Descriptor {
    name: "copilot",
    usual_name: "copilot",
    origin: Origin::Product(Product {
        title: "GitHub Copilot CLI",
        package: "@github/copilot",
        tested: "1.0.102",
        oldest: "1.0.102",
        is_expected: false,
        without_conversation_choice: launch::without_conversation_choice,
        state,
    }),
    pane: Some(PaneSupport::Driver(|options| Ok(Box::new(pane::CopilotPane::resuming(options.resume))))),
    headless: Some(StreamFactory { via: "ACP", create: || Box::new(stream::CopilotStream::new()) }),
    has_tools: true,
    takes_images: true,
    resume: Resume::IfStored(launch::can_resume),
    levels: Levels::Flags(launch::LEVEL_FLAGS),
    nesting_markers: &[
        "COPILOT_AGENT_SESSION_ID",
        "COPILOT_CLI",
        "COPILOT_CLI_BINARY_VERSION",
        "COPILOT_CLI_RESOLVED_DIST_DIR",
        "COPILOT_LOADER_PID",
    ],
};

fn state() -> CliState {
    CliState {
        folder: launch::copilot_folder(),
        settings_files: &[
            ("settings.json", "{}\n"),
            ("mcp-config.json", "{\"mcpServers\": {}}\n"),
            ("lsp-config.json", "{\"lspServers\": {}}\n"),
            ("permissions-config.json", "{}\n"),
        ],
        settings_folders: &["agents", "extensions", "hooks", "installed-plugins", "pkg", "skills"],
        // These say how to reach running sessions and editors.
        private_folders: &["ide", "servers"],
        // This file lists the trusted folders and the plugins.
        copied_file: Some(launch::copilot_folder().join("config.json")),
        variable_prefixes: &["COPILOT_"],
        ..CliState::default()
    }
}
