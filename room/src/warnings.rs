//! What the sender of a message is told about the agents that it does not reach.

use agent_room_protocol::{
    Message, Mode, Participant, Role,
    mentions::{MAX_CANDIDATES, Mentions},
    routing, text, unknown_handle,
};

use crate::room::Room;

/// The most unknown names that get a warning each.
const MAX_UNKNOWN_NAMES: usize = 5;

impl Room {
    pub(crate) fn mention_warnings(&self, message: &Message, mentions: &Mentions) -> Vec<String> {
        let mut warnings = self.unknown_name_warnings(message, mentions);
        if mentions.is_incomplete {
            warnings.push(format!("only the first {MAX_CANDIDATES} different @words of a message can be mentions"));
        }
        warnings.extend(self.name_in_code_warnings(message, mentions));
        match message.sender_type {
            Role::Human => {
                warnings.extend(self.unprompted_agent_warnings(message, mentions));
                if warnings.is_empty() {
                    warnings.extend(self.no_mention_warning(message));
                }
            }
            Role::Agent => warnings.extend(self.uncalled_agent_warnings(message)),
        }
        warnings
    }

    /// An agent's final answer ends its turn, so it reads no warning. The human is told of a hand-off that went wrong.
    pub(crate) fn missed_handoff_notice(&self, message: &Message, mentions: &Mentions) -> Option<String> {
        let sender = self.state.participant(&message.sender_id).filter(|sender| sender.role == Role::Agent)?;
        if message.run.is_some() || !message.to.is_empty() {
            return None;
        }
        for callee in self.agents().filter(|agent| routing::may_call(sender, agent)) {
            let handle = &callee.identifier;
            let why = match mentions.unknown.iter().find(|name| text::is_slip_for(name, handle)) {
                Some(slip) => format!("it wrote @{slip}"),
                None if mentions.only_in_code.contains(handle) => "the name is only inside code".into(),
                None => continue,
            };
            if !self.is_answering(&sender.id, &callee.id) {
                return Some(format!("@{}'s message did not wake @{handle}: {why}", sender.identifier));
            }
        }
        None
    }

    fn unknown_name_warnings(&self, message: &Message, mentions: &Mentions) -> Vec<String> {
        let others = self.members().filter(|member| member.id != message.sender_id);
        let first_names = mentions.unknown.iter().take(MAX_UNKNOWN_NAMES);
        let mut warnings: Vec<String> =
            first_names.map(|name| unknown_handle("nobody", name, others.clone())).collect();
        let left_out = mentions.unknown.len() - warnings.len();
        if left_out > 0 {
            warnings.push(format!("the message has {} that nobody here has", text::count(left_out, "more @name")));
        }
        warnings
    }

    /// A line for each agent that the message would have prompted, had its name not been inside code.
    fn name_in_code_warnings(&self, message: &Message, mentions: &Mentions) -> Vec<String> {
        let sender = self.state.participant(&message.sender_id);
        let is_from_human = message.sender_type == Role::Human;
        let mut handles: Vec<&str> = Vec::new();
        for agent in self.agents().filter(|agent| mentions.only_in_code.contains(&agent.identifier)) {
            let is_callee = message.run.is_none() && sender.is_some_and(|sender| routing::may_call(sender, agent));
            if (is_from_human || is_callee) && !message.to.contains(&agent.id) {
                handles.push(&agent.identifier);
            }
        }
        if mentions.is_all_only_in_code && is_from_human && message.to.is_empty() {
            handles.push("all");
        }
        let why = "the name is only inside code, where it is no mention";
        handles.iter().map(|handle| format!("@{handle} was not asked: {why}")).collect()
    }

    /// A line for each agent that a human has mentioned and that will give no receipt.
    fn unprompted_agent_warnings(&self, message: &Message, mentions: &Mentions) -> Vec<String> {
        let mut warnings = Vec::new();
        for agent in self.agents() {
            let is_among_all = mentions.all && agent.is_online() && !agent.is_shell();
            let is_mentioned = is_among_all || message.mentions.contains(&agent.id);
            if !is_mentioned || message.to.contains(&agent.id) {
                continue;
            }
            let handle = &agent.identifier;
            warnings.push(if agent.is_shell() && agent.mode != Mode::Silent {
                format!("@{handle} ran nothing: a command is a message that begins with @{handle} and a space")
            } else {
                format!("@{handle} was not asked: its mode is {}, which /mode changes", agent.mode)
            });
        }
        if mentions.all && message.to.is_empty() && !self.agents().any(Participant::is_online) {
            warnings.push("@all reached nobody: no agent is in the room".into());
        }
        warnings
    }

    /// For a human's message that is for nobody. Where several people are in the room, it is for them.
    fn no_mention_warning(&self, message: &Message) -> Option<String> {
        let people = self.members().filter(|member| member.role == Role::Human && member.is_online());
        if !message.to.is_empty() || !message.mentions.is_empty() || people.count() > 1 {
            return None;
        }
        let promptable = self.agents().filter(|agent| agent.mode == Mode::Mentioned && !agent.is_shell());
        let example = &promptable.min_by_key(|agent| !agent.is_online())?.identifier;
        let place = if message.quoted_from.is_some() { " outside the piped text" } else { "" };
        Some(format!("no agent was asked; to ask one, mention it{place}, as in @{example}"))
    }
}
