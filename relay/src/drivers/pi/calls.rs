//! Reading a tool call that the extension has stopped, and the decisions that the extension takes for an answer.

use serde_json::{Value, json};

use crate::{
    drivers::json::{items_at, text_at},
    permissions::{Call, Change, Edit, Effect, Replacement, Rewrite},
};

/// `call` is a `Call` of `pane.js`.
pub fn read_call(call: &Value) -> Call {
    let input = &call["input"];
    match (text_at(call, "/tool"), call["file"].as_str()) {
        ("bash", _) => Call::command(text_at(input, "/command"), call["folder"].as_str())
            .with_other_fields(input, &["command", "timeout", "description"]),
        ("write", Some(file)) => {
            let change = Change::Write(text_at(input, "/content").into());
            Call::new(Effect::Edit(vec![Edit::new(file, change)])).with_other_fields(input, &["path", "content"])
        }
        ("edit", Some(file)) => {
            let change = Change::rewrite(Edits(items_at(input, "/edits").iter().map(read_replacement).collect()));
            Call::new(Effect::Edit(vec![Edit::new(file, change)])).with_other_fields(input, &["path", "edits"])
        }
        (tool, _) => Call::tool(tool, input),
    }
}

/// The human's answer. A denial ends the turn.
pub fn answer(allow: bool) -> Value {
    json!({"verdict": if allow { "allow" } else { "deny" }})
}

/// The call is blocked, the model is told why, and the turn goes on.
pub fn refusal(why: &str) -> Value {
    json!({"verdict": "refuse", "why": why})
}

fn read_replacement(edit: &Value) -> Replacement {
    let old = with_line_feeds(text_at(edit, "/oldText"));
    let new = with_line_feeds(text_at(edit, "/newText"));
    Replacement { old, new, everywhere: false }
}

/// Pi matches text whatever its line endings are, and keeps those of the file.
fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Pi looks for each old text in the file as it was before any of the edits.
#[derive(Debug)]
struct Edits(Vec<Replacement>);

impl Rewrite for Edits {
    fn apply(&self, content: &str) -> Option<(String, String)> {
        let old = with_line_feeds(content);
        let mut places = Vec::new();
        for edit in &self.0 {
            let starts: Vec<usize> = old.match_indices(&edit.old).map(|(start, _)| start).take(2).collect();
            let [start] = starts[..] else { return None };
            places.push((start, edit));
        }
        places.sort_by_key(|(start, _)| *start);

        let mut new = String::new();
        let mut copied_up_to = 0;
        for (start, edit) in places {
            // There is no such range if two edits overlap.
            new += old.get(copied_up_to..start)?;
            new += &edit.new;
            copied_up_to = start + edit.old.len();
        }
        new += &old[copied_up_to..];
        Some((old, new))
    }

    fn fragments(&self) -> Vec<Replacement> {
        self.0.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(content: &str, pairs: &[(&str, &str)]) -> Option<String> {
        let edits = pairs.iter().map(|(old, new)| read_replacement(&json!({"oldText": old, "newText": new})));
        Edits(edits.collect()).apply(content).map(|(_, new)| new)
    }

    #[test]
    fn each_edit_is_made_in_the_file_as_it_was() {
        assert_eq!(edited("a\r\nb\r\n", &[("b\n", "a\n"), ("a", "b")]).unwrap(), "b\na\n");
        assert_eq!(edited("a a", &[("a", "b")]), None);
        assert_eq!(edited("abc", &[("ab", "x"), ("bc", "y")]), None);
        assert_eq!(edited("a", &[("a", "b"), ("b", "c")]), None);
    }
}
