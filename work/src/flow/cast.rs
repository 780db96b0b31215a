//! Giving a flow's roles to agents.

use std::collections::BTreeMap;

use agent_room_protocol::{
    Handle,
    flows::{EVERYONE, Flow, FlowPlan},
};

use super::{check::no_such, groups::Groups};

/// Gives each role to the agent that `named` has for it. The other roles go to the rest of the `team` in order, and if
/// that is too small, to the whole team from its first agent on.
///
/// `has_pane` tells whether an agent has a single conversation for all its runs. An agent for which `can_write` is
/// false gets a role that writes only if it is named for it, or if there is nobody else.
pub fn cast(
    flow: Flow,
    named: &BTreeMap<String, Handle>,
    team: &[Handle],
    has_pane: impl Fn(&Handle) -> bool,
    can_write: impl Fn(&Handle) -> bool,
) -> Result<FlowPlan, String> {
    if let Some(unknown) = named.keys().find(|role| !flow.roles.contains(role)) {
        let roles = flow.roles.iter().map(String::as_str);
        return Err(format!("in flow {}, {}", flow.name, no_such("role", unknown, roles)));
    }

    let unnamed = team.iter().filter(|agent| !named.values().any(|taken| taken == *agent));
    let mut candidates: Vec<&Handle> = unnamed.chain(flow.roles.iter().flat_map(|_| team)).collect();
    let mut roles: Vec<&String> = flow.roles.iter().collect();
    if !team.iter().all(&can_write) {
        // The roles that write choose first, so that a role which only reads does not take the only writer.
        roles.sort_by_key(|role| !writes(&flow, role));
    }
    let mut cast = BTreeMap::new();
    for role in roles {
        let agent = match named.get(role) {
            Some(agent) => agent,
            None if candidates.is_empty() => return Err("no agent is in the room".into()),
            None => {
                let first_able = candidates.iter().position(|agent| can_write(agent) || !writes(&flow, role));
                candidates.remove(first_able.unwrap_or(0))
            }
        };
        cast.insert(role.clone(), vec![agent.clone()]);
    }
    if flow.steps.iter().any(|step| step.role == EVERYONE) {
        let able = team.iter().filter(|agent| can_write(agent) || !writes(&flow, EVERYONE));
        let everyone: Vec<Handle> = able.cloned().collect();
        if everyone.len() < 2 {
            return Err(format!("flow {} needs at least two agents", flow.name));
        }
        cast.insert(EVERYONE.into(), everyone);
    }

    let plan = FlowPlan { flow, cast };
    check_panes(&plan, has_pane)?;
    Ok(plan)
}

fn writes(flow: &Flow, role: &str) -> bool {
    flow.steps.iter().any(|step| step.role == role && step.may_write())
}

/// Turns that are side by side must not see each other, which two turns in one conversation would.
fn check_panes(plan: &FlowPlan, has_pane: impl Fn(&Handle) -> bool) -> Result<(), String> {
    for group in Groups::of(&plan.flow).iter() {
        let mut seen = Vec::new();
        for agent in group.iter().filter_map(|step| plan.cast.get(&step.role)).flatten() {
            if seen.contains(&agent) && has_pane(agent) {
                return Err(format!(
                    "@{agent} would have two turns side by side in one pane; give one role to another agent"
                ));
            }
            seen.push(agent);
        }
    }
    Ok(())
}
