//! A flow's file.

use agent_room_protocol::{
    Redacted,
    flows::{Back, EVERYONE, Flow, Gate, Step},
    text,
};
use agent_room_work::flow::{self, Fault};
use anyhow::Result;

use crate::config::toml_file::{Field, Source, Table};

const TOP_KEYS: [&str; 3] = ["description", "roles", "steps"];
const STEP_KEYS: [&str; 8] = ["role", "prompt", "gate", "min_score", "back_to", "max_rounds", "beside", "read_only"];
const MAX_STEPS: usize = 50;
const MAX_ROUNDS: usize = 100;
const MAX_PROMPT_BYTES: usize = 16 * 1024;

pub fn read(name: &str, source: &Source) -> Result<Flow> {
    let root = source.root()?;
    let top = root.table(&TOP_KEYS, &[])?;
    let tables = top.all("steps").map(Field::entries).collect::<Result<Vec<_>>>()?.concat();
    if !(1..=MAX_STEPS).contains(&tables.len()) {
        return Err(root.mistake(format!("a flow has from 1 to {MAX_STEPS} steps, such as [steps.write]")));
    }
    let keys = tables.iter().map(|table| table.table(&STEP_KEYS, &TOP_KEYS)).collect::<Result<Vec<_>>>()?;
    let mut steps = tables.iter().zip(&keys).map(|(table, keys)| step(table, keys)).collect::<Result<Vec<_>>>()?;
    for (place, keys) in keys.iter().enumerate() {
        // A writer would keep those beside it waiting for the folder, and show them its work.
        let is_side_by_side = steps[place].role == EVERYONE || steps[place..].iter().take(2).any(|step| step.beside);
        let usual = steps[place].gate.is_some() || is_side_by_side;
        steps[place].read_only = keys.get("read_only", Field::flag)?.unwrap_or(usual);
    }
    let roles = top.get("roles", roles)?;
    let roles =
        roles.ok_or_else(|| root.mistake("a flow needs its roles, such as roles = [\"writer\", \"reviewer\"]"))?;
    let description = Redacted::new(&text::one_line(&top.get("description", Field::text)?.unwrap_or_default(), 200));
    let flow = Flow { name: name.into(), description, roles, steps };
    let place = |Fault { step, key, what }| keys[step].all(key).next().unwrap_or(&tables[step]).mistake(what);
    flow::check(&flow).map_err(place)?;
    Ok(flow)
}

/// A step's or a role's name, which must be able to stand in a placeholder or a flag.
fn word(field: &Field<'_>, typed: &str) -> Result<String> {
    let word = typed.trim().to_lowercase();
    let is_plain =
        (1..=40).contains(&word.chars().count()) && word.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    is_plain
        .then_some(word)
        .ok_or_else(|| field.mistake(format!("{typed:?} must be one word of letters, digits, - and _")))
}

fn roles(list: &Field<'_>) -> Result<Vec<String>> {
    let mut roles = Vec::new();
    for (item, typed) in list.items().iter().zip(list.words()?) {
        match word(item, &typed)? {
            role if role == EVERYONE => {}
            role if roles.contains(&role) => return Err(item.mistake(format!("the role {role} is given twice"))),
            role => roles.push(role),
        }
    }
    Ok(roles)
}

fn step(table: &Field<'_>, keys: &Table<'_>) -> Result<Step> {
    let name = word(table, &table.name)?;
    let lacks = |what: &str| table.mistake(format!("step {name} needs {what}"));
    let named = |key| keys.get(key, |field| word(field, &field.text()?));
    let prompt =
        keys.get("prompt", Field::text)?.filter(|prompt| !prompt.trim().is_empty()).ok_or_else(|| lacks("a prompt"))?;
    if prompt.len() > MAX_PROMPT_BYTES {
        return Err(lacks(&format!("a prompt of at most {}", text::size(MAX_PROMPT_BYTES as u64))));
    }
    let kind = keys.get("gate", |field| field.choice(&["verdict", "score"], Into::into))?;
    let gate = match (kind, keys.get("min_score", |field| field.count(1..=100))?) {
        (Some("verdict"), Some(_)) => return Err(lacks("either gate = \"verdict\" or min_score, not both")),
        (Some("score"), None) => return Err(lacks("min_score, such as min_score = 90")),
        (_, Some(least)) => Some(Gate::MinScore(least)),
        (kind, None) => kind.map(|_| Gate::Verdict),
    };
    let back = match (named("back_to")?, keys.get("max_rounds", |field| field.count(1..=MAX_ROUNDS))?) {
        (Some(_), None) => return Err(lacks("max_rounds, because a loop must have a cap")),
        (None, Some(_)) => return Err(lacks("back_to, the step at which each further round begins")),
        (to, max_rounds) => to.zip(max_rounds).map(|(to, max_rounds)| Back { to, max_rounds }),
    };
    let (role, beside) =
        (named("role")?.ok_or_else(|| lacks("a role"))?, keys.get("beside", Field::flag)?.unwrap_or_default());
    Ok(Step { name, role, prompt: Redacted::new(&prompt), read_only: false, beside, gate, back })
}
