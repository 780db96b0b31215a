//! Which messages wake which agents.

use crate::{Handle, Message, Mode, Participant, ParticipantId, Role};

/// Whether `message` should prompt `agent` now. Any other message that is not the agent's own is context for it.
///
/// An agent that is not present is reached only by a human who names it: `@all` and the modes mean those who are here.
pub fn triggers(message: &Message, agent: &Participant, is_present: bool) -> bool {
    if agent.role != Role::Agent || message.sender_id == agent.id || message.is_notice() {
        return false;
    }
    let is_from_human = message.sender_type == Role::Human;
    let is_named_by_human = is_from_human && message.mentions.contains(&agent.id);
    if agent.is_shell() {
        let is_command = shell_command(&message.content, &agent.identifier).is_some();
        return is_named_by_human && is_command && agent.mode != Mode::Silent;
    }
    if !is_present && !is_named_by_human {
        return false;
    }
    match agent.mode {
        Mode::Mentioned => is_named_by_human || (is_from_human && mentions_everyone(message)),
        Mode::People => is_from_human,
        Mode::Agents => !is_from_human,
        Mode::Everyone => true,
        Mode::Silent => false,
    }
}

/// Whether `message` hands work from `sender` to `agent`: it mentions an agent that the human lets the sender call.
pub fn hands_off(message: &Message, sender: &Participant, agent: &Participant, is_present: bool) -> bool {
    let is_mentioned = message.mentions.contains(&agent.id) || (is_present && mentions_everyone(message));
    message.sender_type == Role::Agent && is_mentioned && may_call(sender, agent)
}

/// Whether a mention of `agent` by the agent `sender` wakes it.
pub fn may_call(sender: &Participant, agent: &Participant) -> bool {
    let can_be_called = agent.role == Role::Agent && agent.mode != Mode::Silent && !agent.is_shell() && !agent.removed;
    can_be_called && sender.id != agent.id && sender.settings.allows(&agent.identifier)
}

/// The `COMMAND` of a text that is `@SHELL COMMAND`.
pub fn shell_command<'a>(text: &'a str, shell: &Handle) -> Option<&'a str> {
    let (name, rest) = text.trim_start().strip_prefix(['@', '＠'])?.split_once(char::is_whitespace)?;
    let command = rest.trim();
    if name.to_lowercase() == **shell && !command.is_empty() { Some(command) } else { None }
}

fn mentions_everyone(message: &Message) -> bool {
    message.mentions.contains(&ParticipantId::everyone())
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    fn wakes(mode: &str, sender: (&str, &str), mentions: &[&str], present: bool) -> bool {
        let time = "2026-01-01T00:00:00Z";
        let agent = json!({"id": "cc", "room": "r", "name": "cc", "identifier": "cc", "type": "agent", "mode": mode,
            "client": "claude", "joinedAt": time, "lastSeenAt": time, "status": "online"});
        let message = json!({"id": "m", "room": "r", "senderId": sender.0, "senderName": "n", "senderType": sender.1,
            "content": "", "mentions": mentions, "createdAt": time});
        triggers(&from_value(message).unwrap(), &from_value(agent).unwrap(), present)
    }

    #[test]
    fn the_five_modes() {
        let human = ("h", "human");
        let agent = ("codex", "agent");
        for (mode, expected) in [
            ("mentioned", [true, true, false, false, false]),
            ("people", [true, true, true, false, false]),
            ("agents", [false, false, false, true, true]),
            ("everyone", [true; 5]),
            ("silent", [false; 5]),
        ] {
            let cases: [(_, &[&str]); 5] =
                [(human, &["cc"]), (human, &["@all"]), (human, &[]), (agent, &["cc"]), (agent, &[])];
            assert_eq!(cases.map(|(sender, mentions)| wakes(mode, sender, mentions, true)), expected, "{mode}");
            assert!(!wakes(mode, ("cc", "agent"), &["cc"], true), "its own message");
            assert!(!wakes(mode, ("system", "agent"), &["cc"], true), "a notice");
        }
    }

    #[test]
    fn a_command_begins_with_the_name_of_the_shell() {
        let shell = Handle::of("sh");
        assert_eq!(shell_command(" @SH  ls -l\n", &shell), Some("ls -l"));
        for text in ["@sh", "@sh ", "please @sh ls", "@shell ls", "@sh, ls", "@sh's output", "`@sh ls`", "> @sh ls"] {
            assert_eq!(shell_command(text, &shell), None, "{text}");
        }
    }

    #[test]
    fn an_absent_agent_gets_only_mail_with_its_name() {
        assert!(wakes("mentioned", ("h", "human"), &["cc"], false));
        assert!(!wakes("mentioned", ("h", "human"), &["@all"], false));
        assert!(!wakes("everyone", ("h", "human"), &[], false));
    }
}
