//! Which of the agents' CLIs are on this machine.

use std::{env, ffi::OsStr};

use agent_room_relay::Cli;

/// If `cli` is a product that is not installed, a sentence that says so and how to get it.
pub fn install_hint(cli: Cli) -> Option<String> {
    install_hint_for_path(cli, env::var_os("PATH").as_deref())
}

/// The same for another shell's `PATH`.
pub fn install_hint_for_path(cli: Cli, search_path: Option<&OsStr>) -> Option<String> {
    let product = cli.product()?;
    let program = cli.name();
    if which::which_in(program, search_path, "/").is_ok() {
        return None;
    }
    Some(format!("{} (`{program}`) is not installed; get it with `npm install -g {}`", product.title, product.package))
}

/// The CLIs that are installed, the preferred one first.
pub fn installed_clis() -> Vec<Cli> {
    Cli::products().into_iter().filter(|cli| install_hint(*cli).is_none()).collect()
}
