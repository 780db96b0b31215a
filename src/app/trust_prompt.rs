//! Asking the human, in the terminal, whether to trust a project's file.

use std::io::{self, IsTerminal, Write};

use anyhow::Result;

use super::output;
use crate::config::trust::{Consent, Untrusted};

/// How a shell command gets consent, given whether it has `--trust`.
pub fn consent(has_trust_flag: bool) -> Consent {
    if has_trust_flag {
        Consent::Given
    } else if io::stdin().is_terminal() {
        Consent::Ask(ask)
    } else {
        Consent::RequireFlag
    }
}

fn ask(untrusted: &Untrusted) -> Result<bool> {
    output::warn(&untrusted.report());
    write!(io::stderr(), "Trust it, and run it? [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
