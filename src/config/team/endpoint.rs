//! Reading the keys of an agent's table that say where a bare model is served.

use std::ops::RangeInclusive;

use agent_room_model::{BaseUrl, Endpoint};
use agent_room_relay::Cli;
use anyhow::{Result, bail};

use crate::config::toml_file::{Field, Table};

const ENDPOINT_KEYS: [&str; 5] = ["base_url", "model", "api_key_env", "context_tokens", "tools"];
const CONTEXT_TOKENS: RangeInclusive<usize> = 512..=100_000_000;

/// `header` is the table's `[agents.NAME]` line, where a missing key is reported.
pub fn read_endpoint(header: &Field<'_>, table: &Table<'_>, cli: Cli) -> Result<Option<Endpoint>> {
    if !cli.needs_endpoint() {
        return match ENDPOINT_KEYS.into_iter().find_map(|key| table.spellings(key).next()) {
            Some(field) => {
                Err(field.error(format!("{} is only for cli = \"model\"; a CLI's flags go in args", field.key)))
            }
            None => Ok(None),
        };
    }
    if let Some(field) = ["command", "args", "remote"].into_iter().find_map(|key| table.spellings(key).next()) {
        bail!(field.error(format!("cli = \"model\" runs no program, so it has no {}", field.key)));
    }
    let Some(base_url) = table.get("base_url", read_base_url)? else {
        bail!(header.error("cli = \"model\" needs base_url, such as \"http://localhost:11434/v1\""));
    };
    let Some(model) = table.get("model", Field::string)?.filter(|model| !model.trim().is_empty()) else {
        bail!(header.error("cli = \"model\" needs model, the name that the server knows it by"));
    };
    Ok(Some(Endpoint {
        api_key_env: table.get("api_key_env", |field| read_key_variable(field, &base_url))?,
        context_tokens: table.get("context_tokens", |field| field.integer_in(CONTEXT_TOKENS))?,
        has_tools: table.get("tools", Field::boolean)?.unwrap_or(true),
        model: model.trim().into(),
        base_url,
    }))
}

fn read_base_url(field: &Field<'_>) -> Result<BaseUrl> {
    field.string()?.parse().map_err(|error| field.error(error))
}

/// Only capitals are taken, so that a key which is pasted here is refused, and is neither shown nor saved as a name.
fn read_key_variable(field: &Field<'_>, base_url: &BaseUrl) -> Result<String> {
    let name = field.string()?;
    let is_name = name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    if !is_name {
        bail!(field.error("api_key_env is the name of a variable, such as \"OPENROUTER_API_KEY\", and not the key"));
    }
    if !base_url.can_take_key() {
        bail!(field.error("a key is not sent to another machine over plain HTTP; use https:// or an SSH tunnel"));
    }
    Ok(name)
}

/// The endpoint's settings as the human is shown them before trusting the file, each with its label.
pub fn describe_endpoint(endpoint: &Endpoint) -> Vec<(&'static str, String)> {
    let sent = if endpoint.has_tools { "the chat, diffs and the files that it reads" } else { "the chat and diffs" };
    let mut facts = vec![("model", endpoint.model.clone()), ("sends", format!("{sent} to {}", endpoint.base_url))];
    if let Some(name) = &endpoint.api_key_env {
        facts.push(("with the key in", format!("${name}")));
    }
    facts
}
