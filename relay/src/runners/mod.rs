//! The three ways to run an agent: in a pane, as a shell, and headless. A runner does the I/O for its driver.

mod child;
mod headless;
mod pane;
mod pane_command;
mod runner;
mod shell;
mod watchdog;

pub use headless::HeadlessRunner;
pub use pane::PaneRunner;
pub use runner::Runner;
pub use shell::ShellRunner;
