//! Describing what an agent asks permission for. Each description is worded to follow "wants to".

use agent_room_protocol::text;
use serde_json::Value;

/// The room shows at most this much of a request. It shows more if there is no pane in which to read the rest.
const MAX_BYTES_WITH_PANE: usize = 4000;
const MAX_BYTES_WITHOUT_PANE: usize = 8000;

/// Names the tool and its command or file. For a tool that has neither, it gives the whole input.
pub fn describe_tool(name: &str, input: &Value) -> String {
    let command = input["command"].as_str();
    if let Some(command) = command
        && name == "Bash"
    {
        return format!("run: {command}");
    }
    match command.or(input["file_path"].as_str()) {
        Some(subject) => format!("use {name}: {subject}"),
        None => format!("use {name}: {input}"),
    }
}

/// Names the file, and lists the removed and the added lines. Lines that stay at the start and the end are left out.
pub fn describe_edit(verb: &str, path: &str, old: &str, new: &str) -> String {
    let old_lines: Vec<&str> = old.lines().collect();
    let new_lines: Vec<&str> = new.lines().collect();
    let mut removed = &old_lines[..];
    let mut added = &new_lines[..];
    while !removed.is_empty() && removed.first() == added.first() {
        removed = &removed[1..];
        added = &added[1..];
    }
    while !removed.is_empty() && removed.last() == added.last() {
        removed = &removed[..removed.len() - 1];
        added = &added[..added.len() - 1];
    }

    let mut description = format!("{verb} {}", text::escaped(path));
    for line in removed {
        description += &format!("\n-{line}");
    }
    for line in added {
        description += &format!("\n+{line}");
    }
    description
}

pub fn summary_with_pane(description: &str) -> String {
    summary(description, MAX_BYTES_WITH_PANE, "which only its pane shows")
}

pub fn summary_without_pane(description: &str) -> String {
    summary(description, MAX_BYTES_WITHOUT_PANE, "which cannot be shown here")
}

/// The human must know all that they allow. So control characters are escaped rather than dropped, and a summary that
/// is cut short says how much is missing.
fn summary(description: &str, max_bytes: usize, where_the_rest_is: &str) -> String {
    let whole = text::escaped(description);
    if whole.len() <= max_bytes {
        return whole;
    }
    let start = text::head(&whole, max_bytes);
    let missing = text::size((whole.len() - start.len()) as u64);
    format!("{start}\n… and {missing} more, {where_the_rest_is}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_shows_only_the_lines_between_those_that_stay() {
        assert_eq!(describe_edit("change", "a.rs", "one\ntwo\nthree", "one\n2\nthree"), "change a.rs\n-two\n+2");
        assert_eq!(describe_edit("write", "new.rs", "", "one\n"), "write new.rs\n+one");
    }
}
