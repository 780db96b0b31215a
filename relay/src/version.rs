//! Finding out whether a CLI is too old to work.

use std::{ffi::OsString, process::Stdio, time::Duration};

use tokio::{process::Command, time::timeout};

/// Some CLIs take seconds to say their version.
const TIMEOUT: Duration = Duration::from_secs(20);

/// Runs a command such as `codex --version`, and gives the first word of its output from the first digit on.
pub async fn printed_version(argv: &[OsString]) -> Option<String> {
    let (program, args) = argv.split_first()?;
    let running = Command::new(program).args(args).stdin(Stdio::null()).kill_on_drop(true).output();
    let output = timeout(TIMEOUT, running).await.ok()?.ok()?;
    version_in(&String::from_utf8_lossy(&output.stdout)).map(String::from)
}

fn version_in(printed: &str) -> Option<&str> {
    let first_digit = printed.find(|c: char| c.is_ascii_digit())?;
    let word = printed[first_digit..].split_whitespace().next()?;
    Some(word.trim_end_matches(['.', ',', ')']))
}

pub fn is_older(version: &str, other: &str) -> bool {
    numbers(version) < numbers(other)
}

fn numbers(version: &str) -> Vec<u64> {
    version.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_found_in_what_each_program_prints() {
        for (printed, version) in [
            ("2.1.358 (Claude Code)\n", Some("2.1.358")),
            ("codex-cli 0.177.3\n", Some("0.177.3")),
            ("GitHub Copilot CLI 1.0.102.\nRun 'copilot update'", Some("1.0.102")),
            ("tmux next-3.6", Some("3.6")),
            ("unknown option", None),
        ] {
            assert_eq!(version_in(printed), version);
        }
    }

    #[test]
    fn versions_are_compared_by_their_numbers() {
        assert!(is_older("0.99.0", "0.100.0") && is_older("3.1c", "3.2"));
        assert!(!is_older("0.100.0", "0.100.0") && !is_older("0.101.0-alpha.1", "0.100.0") && !is_older("3.2a", "3.2"));
    }
}
