//! `/to`: the agents to whom the following lines go. The prompt writes their mentions, so the room routes as usual.

use agent_room_protocol::{Handle, api::RoomStatus, team::EVERYONE, text};
use anyhow::{Result, ensure};

use crate::app::agents::agent_named;

#[derive(Default)]
pub struct Addressees {
    /// Such as `@cc @codex`. It is empty while lines go as they are typed.
    mentions: String,
    is_shell: bool,
}

impl Addressees {
    pub fn named(names: &[String], status: &RoomStatus) -> Result<Self> {
        let mut mentions = Vec::new();
        let mut is_shell = false;
        for name in names {
            let handle = Handle::typed(name);
            if *handle != *EVERYONE {
                let agent = agent_named(status, name)?;
                ensure!(!agent.removed, "@{handle} has been removed from the room");
                is_shell |= agent.is_shell();
            }
            mentions.push(format!("@{handle}"));
        }
        ensure!(!is_shell || mentions.len() == 1, "a shell would run the other names as a command; name it alone");
        Ok(Self { mentions: mentions.join(" "), is_shell })
    }

    /// What the prompt shows after `you`.
    pub fn label(&self) -> String {
        if self.mentions.is_empty() { String::new() } else { format!(" → {}", self.mentions) }
    }

    pub fn describe(&self) -> String {
        let mentions = &self.mentions;
        if mentions.is_empty() {
            "your lines now go only to the agents that they mention".into()
        } else if self.is_shell {
            format!("your lines now run as commands in {mentions}; /to with no name stops that")
        } else {
            format!("your lines now go to {mentions}; /to with no name stops that")
        }
    }

    /// The message for a typed line. A line that begins with one of the room's `handles` has its own address.
    pub fn address(&self, typed: &str, handles: &[String]) -> String {
        if self.mentions.is_empty() || starts_with_mention(typed, handles) {
            return typed.into();
        }
        // A fence or the first line of a paste must stay at the start of its line.
        let separator = if typed.contains('\n') { '\n' } else { ' ' };
        format!("{}{separator}{typed}", self.mentions)
    }
}

/// A slip such as `@codx` counts, so that the room warns of it, and a line for one agent does not go to another.
fn starts_with_mention(typed: &str, handles: &[String]) -> bool {
    let Some(rest) = typed.trim_start().strip_prefix(['@', '＠']) else { return false };
    let rest = rest.to_lowercase();
    let name = rest.split(|c: char| c.is_whitespace() || (c.is_ascii_punctuation() && !"_-".contains(c))).next();
    let name = name.unwrap_or_default();
    handles.iter().map(String::as_str).chain([EVERYONE]).any(|handle| {
        // Some scripts put no space after a mention.
        let is_handle = name.strip_prefix(handle).is_some_and(|after| !after.starts_with(|c: char| c.is_ascii()));
        is_handle || text::is_slip_for(name, handle)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_gets_the_mention_unless_it_begins_with_its_own() {
        let to_cc = Addressees { mentions: "@cc".into(), is_shell: false };
        let handles = ["cc".into(), "codex".into()];
        for line in ["fix it", "ask @codex too", "@Override is missing", "@ccache/core is slow"] {
            assert_eq!(to_cc.address(line, &handles), format!("@cc {line}"));
        }
        for line in ["@codex, you", " @CC hi", "@all stop", "@codex看看", "@codx you"] {
            assert_eq!(to_cc.address(line, &handles), line);
        }
        assert_eq!(to_cc.address("```\nx\n```", &handles), "@cc\n```\nx\n```");
        assert_eq!(Addressees::default().address("fix it", &handles), "fix it");
    }
}
