//! What the user's own rules say of a permission request.
//!
//! The last rule that matches decides, and the rules of one launch come after the user's. So where a level makes OpenCode
//! ask, it asks for what the user has denied too, and the relay has to apply the user's rules.

use std::collections::HashMap;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::levels::{COMMANDS, EDITS};
use crate::drivers::json::{items_at, text_at};

/// Of the rules for the parts of one request, the greatest decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UsersRule {
    Allow,
    /// The level decides. It also takes the place of a rule that allows, or asks for, every use of a tool.
    None,
    Ask,
    Deny,
}

#[derive(Deserialize)]
struct Rule {
    permission: String,
    pattern: String,
    action: String,
}

/// The rules of each of OpenCode's agents, less those of the level.
#[derive(Default)]
pub struct AgentRules(HashMap<String, Vec<Rule>>);

impl AgentRules {
    pub fn read(agents: &Value) -> Self {
        let mut by_agent = HashMap::new();
        for agent in items_at(agents, "") {
            let Ok(mut rules) = Vec::<Rule>::deserialize(&agent["permission"]) else { continue };
            rules.retain(|rule| ![COMMANDS, EDITS].contains(&rule.permission.as_str()));
            by_agent.insert(text_at(agent, "/name").into(), rules);
        }
        Self(by_agent)
    }

    /// With no rules to go by, only the human can answer.
    pub fn for_request(&self, agent: &str, request: &Value) -> UsersRule {
        let Some(rules) = self.0.get(agent) else { return UsersRule::Ask };
        let permission = text_at(request, "/permission");
        let subjects = items_at(request, "/patterns").iter().filter_map(Value::as_str);
        subjects.map(|subject| rule_for(rules, permission, subject)).max().unwrap_or(UsersRule::None)
    }
}

fn rule_for(rules: &[Rule], permission: &str, subject: &str) -> UsersRule {
    let last = rules.iter().rfind(|rule| matches(&rule.permission, permission) && matches(&rule.pattern, subject));
    let Some(rule) = last else { return UsersRule::None };
    match rule.action.as_str() {
        "deny" => UsersRule::Deny,
        // This asks whether a model that repeats itself should go on.
        "ask" if permission == "doom_loop" => UsersRule::Ask,
        _ if rule.pattern == "*" => UsersRule::None,
        "allow" => UsersRule::Allow,
        _ => UsersRule::Ask,
    }
}

/// `*` is any text and `?` any character. A pattern that ends in ` *` also matches without that end.
fn matches(pattern: &str, text: &str) -> bool {
    let escaped = regex::escape(&pattern.replace('\\', "/")).replace(r"\*", ".*").replace(r"\?", ".");
    let expression = match escaped.strip_suffix(" .*") {
        Some(start) => format!("(?s)^{start}( .*)?$"),
        None => format!("(?s)^{escaped}$"),
    };
    Regex::new(&expression).is_ok_and(|regex| regex.is_match(&text.replace('\\', "/")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_users_last_matching_rule_counts_for_each_part_of_a_command() {
        let rules = [
            ("*", "*", "allow"),
            ("bash", "git *", "allow"),
            ("bash", "git push *", "ask"),
            ("ba*", "rm *", "deny"),
            (COMMANDS, "*", "ask"),
        ];
        let rules =
            rules.map(|(name, pattern, action)| json!({"permission": name, "pattern": pattern, "action": action}));
        let rules = AgentRules::read(&json!([{"name": "build", "permission": rules}]));
        let cases: [(&[&str], UsersRule); 7] = [
            (&["make"], UsersRule::None),
            (&["git"], UsersRule::Allow),
            (&["gitk"], UsersRule::None),
            (&["git log", "make"], UsersRule::None),
            (&["git push origin", "git log"], UsersRule::Ask),
            (&["git log", "rm a\nb"], UsersRule::Deny),
            (&[], UsersRule::None),
        ];
        for (parts, expected) in cases {
            let request = json!({"permission": "bash", "patterns": parts});
            assert_eq!(rules.for_request("build", &request), expected, "{parts:?}");
            assert_eq!(rules.for_request("unknown", &request), UsersRule::Ask);
        }
    }
}
