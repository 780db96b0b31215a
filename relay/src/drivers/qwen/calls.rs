//! Reading the input of a Qwen Code tool that needs permission.

use serde_json::Value;

use crate::{
    drivers::json::text_at,
    permissions::{Call, Change, Edit, Effect, Replacement, Rewrite},
};

pub fn read_call(tool: &str, input: &Value) -> Call {
    let path = text_at(input, "/file_path");
    // Qwen Code trims a path and removes its escapes. A call with such a path is shown as it is.
    let is_path_plain = path == path.trim() && !path.contains('\\');
    match tool {
        "run_shell_command" => read_command(input),
        "write_file" if is_path_plain => {
            let change = Change::Write(text_at(input, "/content").into());
            edit_call(path, change).with_other_fields(input, &["file_path", "content"])
        }
        "edit" if is_path_plain => {
            let change = Change::rewrite(TextEdit(Replacement {
                old: text_at(input, "/old_string").into(),
                new: text_at(input, "/new_string").into(),
                everywhere: input["replace_all"] == true,
            }));
            edit_call(path, change).with_other_fields(input, &["file_path", "old_string", "new_string", "replace_all"])
        }
        "agent" => {
            let notes = vec!["Qwen Code lets a subagent edit any file without asking.".into()];
            Call { notes, ..Call::tool(tool, input) }
        }
        _ => Call::tool(tool, input),
    }
}

fn read_command(input: &Value) -> Call {
    let mut call = Call::command(text_at(input, "/command"), input["directory"].as_str());
    if input["is_background"] == true {
        call.notes.push("It runs in the background.".into());
    }
    call.with_other_fields(input, &["command", "directory", "description", "timeout", "is_background"])
}

fn edit_call(path: &str, change: Change) -> Call {
    Call::new(Effect::Edit(vec![Edit::new(path, change)]))
}

/// Qwen Code edits a file with its CRLFs read as line feeds. Text that it removes takes its line break along.
#[derive(Debug)]
struct TextEdit(Replacement);

impl Rewrite for TextEdit {
    fn apply(&self, content: &str) -> Option<(String, String)> {
        let content = content.replace("\r\n", "\n");
        let mut edit = self.0.clone();
        if edit.new.is_empty() && !edit.old.ends_with('\n') && content.contains(&format!("{}\n", edit.old)) {
            edit.old.push('\n');
        }
        let result = edit.apply(&content)?;
        Some((content, result))
    }

    fn fragments(&self) -> Vec<Replacement> {
        vec![self.0.clone()]
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn removed_text_takes_its_line_break_along() {
        let edit = TextEdit(Replacement { old: "b".into(), ..Replacement::default() });
        assert_eq!(edit.apply("a\r\nb\r\nc\r\n").unwrap().1, "a\nc\n");
    }

    #[test]
    fn a_path_that_qwen_code_would_alter_is_not_taken_for_a_file() {
        let is_edit = |path| matches!(read_call("write_file", &json!({ "file_path": path })).effect, Effect::Edit(_));
        assert_eq!(["/p/a b", "/p/.git ", "/p/a\\ b"].map(is_edit), [true, false, false]);
    }
}
