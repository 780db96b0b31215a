//! What each kind of agent says about itself. Code outside the drivers asks the descriptor, and never tests for a
//! kind by name.

use std::ffi::OsString;

use anyhow::Result;

use super::{driver::Driver, levels::Levels, patterns::Patterns, stream::Stream};
use crate::{sandbox::CliState, version::is_older};

pub struct Descriptor {
    /// The value of `cli` in a team file, and the participant's `client`. For a product it is also the program to run.
    pub name: &'static str,
    /// The handle that an agent of this kind gets if nobody names it.
    pub usual_name: &'static str,
    pub origin: Origin,
    /// How the agent runs in a pane, if it can.
    pub pane: Option<PaneSupport>,
    /// How the agent runs with no pane, if it can.
    pub headless: Option<StreamFactory>,
    /// Whether we give the agent the room's tools.
    pub has_tools: bool,
    /// Whether the driver passes an attached image on as an image.
    pub takes_images: bool,
    pub resume: Resume,
    pub levels: Levels,
    /// The variables by which the CLI tells its children that they run inside it. An agent that inherited them would
    /// take itself for a nested one, or talk to the wrong parent.
    pub nesting_markers: &'static [&'static str],
}

/// Where the program that is the agent comes from.
pub enum Origin {
    /// A CLI that the user installs, and that we know by name.
    Product(Product),
    /// The `command` of the team file.
    UserCommand(Requires),
    /// The user's shell, unless the team file gives a `command`.
    UserShell,
    /// There is no program. The team file says where a model is served.
    Endpoint,
    /// A script inside agent-room, which uses no model. A team file cannot name it.
    Scripted,
}

/// What people need to know of a real CLI.
pub struct Product {
    pub title: &'static str,
    /// The npm package that installs the CLI.
    pub package: &'static str,
    /// The version that the end-to-end tests run.
    pub tested: &'static str,
    /// The oldest version that has been seen to work.
    pub oldest: &'static str,
    /// Whether `doctor` warns if the CLI is missing. That is for the CLIs that commands start with no team file.
    pub is_expected: bool,
    /// Where the CLI keeps its own files, which it needs in a sandbox too.
    pub state: fn() -> CliState,
    /// The user's arguments, less those that choose a conversation.
    pub without_conversation_choice: fn(&[OsString]) -> Vec<OsString>,
}

impl Product {
    /// If `version` is older than any that works, a sentence that says so and what to do.
    pub fn why_too_old(&self, version: &str) -> Option<String> {
        let Self { title, oldest, package, .. } = self;
        let advice = format!("update to {oldest} or later with `npm install -g {package}@latest`");
        is_older(version, oldest).then(|| format!("{title} {version} is too old: {advice}"))
    }
}

/// What the team file must give besides the command.
pub enum Requires {
    Nothing,
    /// One of the arguments has `{prompt}` in it.
    PromptPlaceholder,
    /// The patterns by which the screen is read.
    ScreenPatterns,
}

pub enum PaneSupport {
    /// One long-lived program runs in the pane, and this function makes its driver.
    Driver(fn(PaneOptions<'_>) -> Result<Box<dyn Driver>>),
    /// Each mention runs as a shell command, which needs no driver.
    Shell,
}

/// What the driver of an agent in a pane is made from.
pub struct PaneOptions<'a> {
    /// The `command` of the team file.
    pub command: &'a [String],
    pub patterns: &'a Patterns,
    /// The CLI's id for the conversation to continue.
    pub resume: Option<String>,
}

#[derive(Clone, Copy)]
pub struct StreamFactory {
    /// The way that prompts go in, in words for people.
    pub via: &'static str,
    /// Makes the driver for one process.
    pub create: fn() -> Box<dyn Stream>,
}

/// How an agent continues an earlier conversation.
pub enum Resume {
    Unsupported,
    /// The CLI keeps conversations in files. The function says whether the one with that id is still there.
    IfStored(fn(&str) -> bool),
    /// The driver asks the running agent to load the conversation, and starts a new one if the agent refuses.
    ByRequest,
    /// The agent remembers nothing between turns, so each prompt repeats the recent chat.
    FromRoomLog,
}
