//! Asking the human, in the terminal, whether to trust a project's file.

use std::io::{self, IsTerminal, Write};

use anyhow::Result;

use super::output;
use crate::config::trust::{Consent, Untrusted};

impl Consent {
    /// How a shell command gets consent, given whether it has `--trust`.
    pub fn of(has_trust_flag: bool) -> Self {
        if has_trust_flag {
            Self::Given
        } else if io::stdin().is_terminal() {
            Self::Ask(ask)
        } else {
            Self::Tell
        }
    }
}

fn ask(untrusted: &Untrusted) -> Result<bool> {
    output::warn(&untrusted.report());
    write!(io::stderr(), "Trust it, and run it? [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
