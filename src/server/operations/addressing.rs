//! What an `@name` in a task's request means.

use agent_room_protocol::{
    Handle,
    mentions::{Candidates, Mentions},
    tasks::NewTask,
    text,
};
use anyhow::{Result, bail};

/// The one of `names` that the request begins with. A near miss is refused, so that no other agent does the work.
pub fn addressed_agent(new: &NewTask, names: &[Handle]) -> Result<Option<Handle>> {
    let Some(word) = new.first_word.as_deref().filter(|word| word.starts_with(['@', '＠'])) else { return Ok(None) };
    let Mentions { named, unknown, .. } = mentions_in(word, names);
    if let Some(handle) = named.into_iter().next() {
        return Ok(Some(handle));
    }
    if let Some(name) = unknown.first()
        && let Some(meant) = text::nearest(name, names.iter().map(|name| &**name))
        && text::is_slip_for(name, meant)
    {
        bail!(
            "no agent here is called @{name}; did you mean @{meant}? To keep it as text, put it in backticks. \
             No task was opened."
        );
    }
    Ok(None)
}

/// An `@name` that was probably meant to choose an agent, and has not.
pub fn ignored_mention(new: &NewTask, names: &[Handle]) -> Option<String> {
    let opening = mentions_in(new.text.split_whitespace().next()?, names);
    let chosen: Vec<Handle> = new.agent.iter().chain(new.cast.values()).map(|name| Handle::typed(name)).collect();
    if !chosen.is_empty() {
        // Later names are part of the work, as in "@cc check what @codex wrote".
        return opening.named.first().filter(|name| !chosen.contains(name)).map(Handle::to_string);
    }
    if opening.all {
        return Some("all".into());
    }
    let first_named = mentions_in(&new.text, names).named.first().map(Handle::to_string);
    opening.unknown.into_iter().next().or(first_named)
}

/// The warning for an unheeded `name`, unless that is the `agent` that got the task all the same.
pub fn warning(name: &str, new: &NewTask, agent: &Handle) -> Option<String> {
    let how = if new.flow.is_some() { "use --as ROLE=AGENT" } else { "begin with an agent's @name, or use --agent" };
    (name != &**agent).then(|| format!("the task went to @{agent}, not to @{name}; to choose, {how}"))
}

fn mentions_in(text: &str, names: &[Handle]) -> Mentions {
    Candidates::in_text(text).resolve(&names.iter().collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(text: &str) -> NewTask {
        NewTask { text: text.into(), first_word: text.split(' ').next().map(Into::into), ..NewTask::default() }
    }

    fn names() -> [Handle; 3] {
        ["cc", "codex", "reviewer"].map(Handle::of)
    }

    #[test]
    fn the_first_word_chooses_an_agent_as_a_mention_would() {
        for text in ["@codex look", "@Codex: look", "＠codex、見て", "@codex看看", "@codex. Look"] {
            assert_eq!(addressed_agent(&request(text), &names()).unwrap(), Some(Handle::of("codex")), "{text}");
        }
        for text in ["@types/node is old", "@Override is missing", "@me too", "look, @codex", "`@codx` is a typo"] {
            assert_eq!(addressed_agent(&request(text), &names()).unwrap(), None, "{text}");
        }
    }

    #[test]
    fn a_near_miss_is_refused() {
        for (text, meant) in [("@codx look", "codex"), ("@ccc, look", "cc"), ("@reveiwr look", "reviewer")] {
            let error = addressed_agent(&request(text), &names()).unwrap_err().to_string();
            assert!(error.contains(&format!("did you mean @{meant}?")), "{error}");
        }
    }

    #[test]
    fn a_name_that_chose_nobody_is_told_of() {
        for (text, expected) in [
            ("@bob look", Some("bob")),
            ("@all look", Some("all")),
            ("please, @codex, look", Some("codex")),
            ("@types/node is old", None),
            ("add @Override", None),
        ] {
            assert_eq!(ignored_mention(&request(text), &names()).as_deref(), expected, "{text}");
        }
        for (text, expected) in [("@cc check what @codex wrote", None), ("@codex look", Some("codex"))] {
            let for_cc = NewTask { agent: Some("cc".into()), ..request(text) };
            assert_eq!(ignored_mention(&for_cc, &names()).as_deref(), expected, "{text}");
        }
    }
}
