//! What is suggested for a mistyped word. People take a suggestion without much thought, so it never lets anything run
//! and is never an internal command.

use agent_room_protocol::text;
use clap::error::{ContextKind, ContextValue};

const APPROVALS: [&str; 4] = ["allow", "/allow", "/deny", "--trust"];

/// The one of `commands` that `unknown` could be a slip for.
pub fn for_slash_command<'a>(unknown: &str, commands: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let nearest = text::nearest(unknown, commands)?;
    (text::is_slip_for(unknown, nearest) && !APPROVALS.contains(&nearest)).then_some(nearest)
}

/// Removes from clap's error the suggestions that must not be made.
pub fn restrict(mut error: clap::Error, is_internal: impl Fn(&str) -> bool) -> clap::Error {
    for kind in [ContextKind::SuggestedSubcommand, ContextKind::SuggestedArg] {
        let mut names = match error.remove(kind) {
            Some(ContextValue::String(name)) => vec![name],
            Some(ContextValue::Strings(names)) => names,
            _ => continue,
        };
        names.retain(|name| !APPROVALS.contains(&name.as_str()) && !is_internal(name));
        if names.is_empty() {
            // The usage line is written as if the suggestion had been taken.
            error.remove(ContextKind::Usage);
        } else {
            error.insert(kind, ContextValue::Strings(names));
        }
    }
    error
}
