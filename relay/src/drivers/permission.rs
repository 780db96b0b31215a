//! What an agent asks permission for, in words that follow "wants to".

use agent_room_protocol::text;
use serde_json::Value;

/// The most of a request that the room shows, where a pane has the rest and where there is none.
const BYTES_WITH_PANE: usize = 4000;
const BYTES_WITH_NO_PANE: usize = 8000;

pub fn tool(name: &str, input: &Value) -> String {
    match (name, input["command"].as_str(), input["file_path"].as_str()) {
        ("Bash", Some(command), _) => format!("run: {command}"),
        (_, Some(subject), _) | (_, _, Some(subject)) => format!("use {name}: {subject}"),
        _ => format!("use {name}: {input}"),
    }
}

pub fn edit(verb: &str, path: &str, old: &str, new: &str) -> String {
    let (mut old, mut new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let same = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    (old, new) = (old.split_off(same), new.split_off(same));
    while old.last().is_some() && old.last() == new.last() {
        old.pop().and(new.pop());
    }
    let lines = old.iter().map(|line| format!("\n-{line}")).chain(new.iter().map(|line| format!("\n+{line}")));
    format!("{verb} {}{}", text::escaped(path), lines.collect::<String>())
}

pub fn summary_with_pane(wish: &str) -> String {
    shown(wish, BYTES_WITH_PANE, "which only its pane shows")
}

pub fn summary_without_pane(wish: &str) -> String {
    shown(wish, BYTES_WITH_NO_PANE, "which cannot be shown here")
}

/// Controls are escaped rather than dropped, and a cut is owned up to.
fn shown(wish: &str, bytes: usize, rest: &str) -> String {
    let whole = text::escaped(wish);
    match text::head(&whole, bytes) {
        start if start.len() == whole.len() => whole,
        start => format!("{start}\n… and {} more, {rest}", text::size((whole.len() - start.len()) as u64)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_shows_only_the_lines_between_those_that_stay() {
        assert_eq!(edit("change", "a.rs", "one\ntwo\nthree", "one\n2\nthree"), "change a.rs\n-two\n+2");
        assert_eq!(edit("write", "new.rs", "", "one\n"), "write new.rs\n+one");
    }
}
