//! The one list of the kinds of agent, and what can be asked about a kind.

use serde::{Deserialize, Serialize};

use super::{
    acp, claude, codex, command, copilot, custom, demo,
    descriptor::{Descriptor, Origin, PaneSupport, Product, Requires, Resume},
    driver::conversation_lost,
    gemini,
    levels::{Levels, Surroundings},
    model, opencode, pi, qwen, shell,
};
use crate::{machine::Signal, sandbox::CliState};

/// Defines the enum `Cli`, `Cli::ALL` and `Cli::descriptor` from one list, so that they cannot disagree.
macro_rules! list_kinds {
    ($($variant:ident => $descriptor:path,)+) => {
        /// A kind of agent. Job files store the names of the variants, so those names cannot change.
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        pub enum Cli {
            $($variant,)+
        }

        impl Cli {
            const ALL: &[Self] = &[$(Self::$variant,)+];

            pub(super) fn descriptor(self) -> &'static Descriptor {
                match self {
                    $(Self::$variant => &$descriptor,)+
                }
            }
        }
    };
}

// Messages show the kinds in this order, and an earlier product is preferred to a later one.
list_kinds! {
    Claude => claude::DESCRIPTOR,
    Codex => codex::DESCRIPTOR,
    Gemini => gemini::DESCRIPTOR,
    OpenCode => opencode::DESCRIPTOR,
    Pi => pi::DESCRIPTOR,
    Copilot => copilot::DESCRIPTOR,
    Qwen => qwen::DESCRIPTOR,
    Acp => acp::DESCRIPTOR,
    Model => model::DESCRIPTOR,
    Command => command::DESCRIPTOR,
    Custom => custom::DESCRIPTOR,
    Shell => shell::DESCRIPTOR,
    Demo => demo::DESCRIPTOR,
}

impl Cli {
    /// The kind that has that `name`.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|cli| cli.name() == name)
    }

    /// The kinds that a team file can name.
    pub fn offered() -> Vec<Self> {
        Self::ALL.iter().copied().filter(|cli| !cli.is_scripted()).collect()
    }

    /// The kinds that are products, in the order in which we prefer them.
    pub fn products() -> Vec<Self> {
        Self::ALL.iter().copied().filter(|cli| cli.product().is_some()).collect()
    }

    /// The value of `cli` in a team file, and the participant's `client`. For a product it is also the program to run.
    pub fn name(self) -> &'static str {
        self.descriptor().name
    }

    /// The handle that an agent of this kind gets if nobody names it.
    pub fn usual_name(self) -> &'static str {
        self.descriptor().usual_name
    }

    pub fn product(self) -> Option<&'static Product> {
        match &self.descriptor().origin {
            Origin::Product(product) => Some(product),
            Origin::UserCommand(_) | Origin::UserShell | Origin::Endpoint | Origin::Scripted => None,
        }
    }

    /// Where the CLI keeps its own files, if it is a product.
    pub fn state(self) -> Option<CliState> {
        self.product().map(|product| (product.state)())
    }

    /// The same for every product but `own`.
    pub fn states_of_others(own: Option<Self>) -> Vec<CliState> {
        Self::ALL.iter().filter(|cli| Some(**cli) != own).filter_map(|cli| cli.state()).collect()
    }

    pub fn can_have_pane(self) -> bool {
        self.descriptor().pane.is_some()
    }

    pub fn can_be_headless(self) -> bool {
        self.descriptor().headless.is_some()
    }

    /// Whether each mention runs as a shell command.
    pub fn is_shell(self) -> bool {
        matches!(self.descriptor().pane, Some(PaneSupport::Shell))
    }

    /// Whether we give the agent the room's tools.
    pub fn has_tools(self) -> bool {
        self.descriptor().has_tools
    }

    /// Whether an attached image reaches the agent as an image, and not only as a path.
    pub fn takes_images(self) -> bool {
        self.descriptor().takes_images
    }

    /// Whether only the user can say which program the agent is.
    pub fn needs_command(self) -> bool {
        matches!(self.descriptor().origin, Origin::UserCommand(_))
    }

    /// Whether the team file must say where the agent's model is served.
    pub fn needs_endpoint(self) -> bool {
        matches!(self.descriptor().origin, Origin::Endpoint)
    }

    /// Whether the kind's name is all that it takes to start an agent.
    pub fn needs_no_team_file(self) -> bool {
        !self.needs_command() && !self.needs_endpoint()
    }

    /// Whether one of the command's arguments must have `PLACEHOLDER` in it.
    pub fn needs_placeholder(self) -> bool {
        matches!(self.descriptor().origin, Origin::UserCommand(Requires::PromptPlaceholder))
    }

    /// Whether the agent's screen is read by the team file's `Patterns`.
    pub fn needs_patterns(self) -> bool {
        matches!(self.descriptor().origin, Origin::UserCommand(Requires::ScreenPatterns))
    }

    /// Whether the agent's answers come from a script, which people must not take for a model.
    pub fn is_scripted(self) -> bool {
        matches!(self.descriptor().origin, Origin::Scripted)
    }

    /// Whether an agent of this kind can be given a permission level.
    pub fn has_levels(self) -> bool {
        !matches!(self.descriptor().levels, Levels::Unsupported)
    }

    /// Whether an agent of this kind can change files at any level.
    pub fn can_write(self) -> bool {
        !matches!(self.descriptor().levels, Levels::AlwaysReadOnly)
    }

    /// Why a read-only agent of this kind could write there after all, as a clause about the agent.
    pub fn read_only_gap(self, surroundings: &Surroundings<'_>) -> Option<String> {
        match &self.descriptor().levels {
            Levels::Flags(flags) => (flags.read_only_gap)(surroundings),
            Levels::Answers => Some("only what it asks for can be refused".into()),
            Levels::AlwaysReadOnly => None,
            Levels::Unsupported => Some("it never asks the room".into()),
        }
    }

    /// Whether the agent remembers nothing between turns.
    pub(crate) fn is_forgetful(self) -> bool {
        matches!(self.descriptor().resume, Resume::FromRoomLog)
    }

    /// Returns `conversation`, unless the CLI has lost it. In that case a notice for the room is added to `signals`.
    pub(crate) fn resumable(self, conversation: Option<String>, signals: &mut Vec<Signal>) -> Option<String> {
        let id = conversation?;
        if let Resume::IfStored(is_stored) = self.descriptor().resume
            && !is_stored(&id)
        {
            signals.push(conversation_lost());
            return None;
        }
        Some(id)
    }
}

/// The nesting markers of every kind. No agent inherits any of them, whichever CLI agent-room was started from.
pub fn nesting_markers() -> Vec<&'static str> {
    Cli::ALL.iter().flat_map(|cli| cli.descriptor().nesting_markers).copied().collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_two_kinds_share_a_name_or_a_handle() {
        let names: HashSet<&str> = Cli::ALL.iter().map(|cli| cli.name()).collect();
        let handles: HashSet<&str> = Cli::ALL.iter().map(|cli| cli.usual_name()).collect();
        assert_eq!(names.len(), Cli::ALL.len());
        assert_eq!(handles.len(), Cli::ALL.len());
    }

    #[test]
    fn every_kind_can_run_in_some_way() {
        for cli in Cli::ALL {
            assert!(cli.can_have_pane() || cli.can_be_headless(), "{cli:?}");
        }
    }

    #[test]
    fn the_docs_give_each_products_versions() {
        let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/agents.md")).unwrap();
        for cli in Cli::products() {
            let Product { package, tested, oldest, .. } = cli.product().unwrap();
            let row = format!("| `{package}` | {tested} | {oldest} |");
            assert!(page.contains(&row), "docs/agents.md lacks {row}");
        }
    }

    #[test]
    fn each_product_is_tested_with_the_version_that_it_names() {
        let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/node/package.json");
        let manifest = std::fs::read_to_string(manifest).unwrap();
        for product in Cli::ALL.iter().filter_map(|cli| cli.product()) {
            let pin = format!("\"{}\": \"{}\"", product.package, product.tested);
            assert!(manifest.contains(&pin), "tests/node/package.json lacks {pin}");
        }
    }
}
