//! What must hold of a flow and of its cast before it starts.

use std::collections::BTreeMap;

use agent_room_protocol::{
    Handle,
    flows::{EVERYONE, Flow, FlowPlan, Step},
    text,
};

use super::{
    groups,
    prompt::{BUILT_IN, placeholders, uses},
};

/// What is wrong, and with which key of which step.
#[derive(Debug)]
pub struct Fault {
    pub step: usize,
    pub key: &'static str,
    pub what: String,
}

fn unknown<'a>(kind: &str, word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let hint = text::nearest(word, known.iter().copied()).map(|near| format!("; the nearest is {near:?}"));
    format!("there is no {kind} {word:?}{} (choose from {})", hint.unwrap_or_default(), known.join(", "))
}

pub fn check(flow: &Flow) -> Result<(), Fault> {
    let (groups, names) = (groups(flow), flow.steps.iter().map(|step| step.name.as_str()));
    let group_of =
        |name: &str| groups.iter().position(|group| flow.steps[group.clone()].iter().any(|step| step.name == name));
    let span = |step: &Step| Some(group_of(&step.back.as_ref()?.to)?..=group_of(&step.name)?);
    for (place, step) in flow.steps.iter().enumerate() {
        let fault = |key, what: String| Err(Fault { step: place, key, what });
        let (name, own) = (&step.name, group_of(&step.name).unwrap_or_default());
        if BUILT_IN.contains(&name.as_str()) || flow.steps[..place].iter().any(|earlier| earlier.name == *name) {
            return fault("", format!("the name {name} is taken; give this step another"));
        } else if step.role != EVERYONE && !flow.roles.contains(&step.role) {
            return fault("role", unknown("role", &step.role, flow.roles.iter().map(String::as_str).chain([EVERYONE])));
        }
        if let Some(back) = &step.back {
            let beside = &flow.steps[groups[own].clone()];
            match group_of(&back.to) {
                None => return fault("back_to", unknown("step", &back.to, names)),
                Some(to) if to > own => return fault("back_to", format!("{} comes later than {name}", back.to)),
                _ if beside.iter().any(|other| other.back.as_ref().is_some_and(|its| its != back)) => {
                    return fault("back_to", "steps that are side by side need the same back_to and max_rounds".into());
                }
                _ => {}
            }
        }
        for typed in placeholders(&step.prompt).filter(|typed| !BUILT_IN.contains(&&*typed.to_lowercase())) {
            let used = typed.to_lowercase();
            let Some(its) = group_of(&used) else {
                let known = unknown("placeholder", &used, BUILT_IN.into_iter().chain(names));
                return fault("prompt", format!("{known}; for the text itself, write {{{{{typed}}}}}"));
            };
            if its >= own && !flow.steps.iter().filter_map(span).any(|span| span.contains(&its) && span.contains(&own))
            {
                return fault(
                    "prompt",
                    format!("{{{used}}} would always be empty, because {name} does not come after it"),
                );
            }
        }
    }
    let what = "no step's prompt has {input}, so the request would reach nobody".into();
    flow.steps.iter().any(|step| uses(step, "input")).then_some(()).ok_or(Fault { step: 0, key: "prompt", what })
}

/// Gives the roles that `named` leaves open to the `team`, in order, and to its first again if it is too small.
/// `has_pane` says who has one conversation for all its runs.
pub fn cast(
    flow: Flow,
    named: &BTreeMap<String, Handle>,
    team: &[Handle],
    has_pane: impl Fn(&Handle) -> bool,
) -> Result<FlowPlan, String> {
    if let Some(stranger) = named.keys().find(|role| !flow.roles.contains(role)) {
        let roles = flow.roles.iter().map(String::as_str);
        return Err(format!("in flow {}, {}", flow.name, unknown("role", stranger, roles)));
    }
    let free = team.iter().filter(|agent| !named.values().any(|taken| taken == *agent));
    let mut open = free.chain(team.iter().cycle());
    let mut cast = BTreeMap::new();
    for role in &flow.roles {
        let agent = named.get(role).or_else(|| open.next()).ok_or("no agent is in the room")?;
        cast.insert(role.clone(), vec![agent.clone()]);
    }
    if flow.steps.iter().any(|step| step.role == EVERYONE) {
        if team.len() < 2 {
            return Err(format!("flow {} needs at least two agents", flow.name));
        }
        cast.insert(EVERYONE.into(), team.to_vec());
    }
    for group in groups(&flow) {
        let agents: Vec<&Handle> = flow.steps[group].iter().filter_map(|step| cast.get(&step.role)).flatten().collect();
        let is_twice = |(place, agent): &(usize, &&Handle)| agents[..*place].contains(agent) && has_pane(agent);
        if let Some((_, agent)) = agents.iter().enumerate().find(is_twice) {
            return Err(format!(
                "@{agent} would have two turns side by side in one pane; give one role to another agent"
            ));
        }
    }
    Ok(FlowPlan { flow, cast })
}
