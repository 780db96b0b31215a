//! Reading the input of a Claude Code tool that needs permission.

use serde_json::Value;

use crate::{
    drivers::json::{items_at, text_at},
    permissions::{Call, Change, Edit, Effect, Replacement, Rewrite},
};

/// `folder` is the one that Claude Code's shell is in, which an earlier `cd` may have changed.
pub fn read_call(tool: &str, input: &Value, folder: Option<&str>) -> Call {
    match tool {
        "Bash" => read_command(input, folder),
        "Write" => {
            let change = Change::Write(text_at(input, "/content").into());
            edit_call(text_at(input, "/file_path"), change).with_other_fields(input, &["file_path", "content"])
        }
        "Edit" => {
            let change = Change::rewrite(Edits(vec![read_replacement(input)]));
            let known = ["file_path", "old_string", "new_string", "replace_all"];
            edit_call(text_at(input, "/file_path"), change).with_other_fields(input, &known)
        }
        "MultiEdit" => {
            let change = Change::rewrite(Edits(items_at(input, "/edits").iter().map(read_replacement).collect()));
            edit_call(text_at(input, "/file_path"), change).with_other_fields(input, &["file_path", "edits"])
        }
        "NotebookEdit" => read_notebook_edit(input),
        _ => Call::tool(tool, input),
    }
}

fn read_command(input: &Value, folder: Option<&str>) -> Call {
    let mut call = Call::command(text_at(input, "/command"), folder);
    if input["dangerouslyDisableSandbox"] == true {
        call.notes.push("It runs outside Claude Code's sandbox.".into());
    }
    if input["run_in_background"] == true {
        call.notes.push("It runs in the background.".into());
    }
    // The description is only the model's own claim about its command.
    let known = ["command", "description", "timeout", "dangerouslyDisableSandbox", "run_in_background"];
    call.with_other_fields(input, &known)
}

fn edit_call(path: &str, change: Change) -> Call {
    Call::new(Effect::Edit(vec![Edit::new(path, change)]))
}

fn read_replacement(edit: &Value) -> Replacement {
    Replacement {
        old: text_at(edit, "/old_string").into(),
        new: text_at(edit, "/new_string").into(),
        everywhere: edit["replace_all"] == true,
    }
}

#[derive(Debug)]
struct Edits(Vec<Replacement>);

impl Rewrite for Edits {
    fn apply(&self, content: &str) -> Option<(String, String)> {
        // Claude Code edits a file with its CRLFs read as line feeds, and then writes one kind of line ending.
        let mut result = content.replace("\r\n", "\n");
        for replacement in &self.0 {
            result = with_line_break_of_removed_text(replacement, &result).apply(&result)?;
        }
        let crlf_count = content.matches("\r\n").count();
        if crlf_count > content.matches('\n').count() - crlf_count {
            result = result.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        Some((content.into(), result))
    }

    fn fragments(&self) -> Vec<Replacement> {
        self.0.clone()
    }
}

/// Where Claude Code replaces text with nothing, it also removes the line break that follows the text.
fn with_line_break_of_removed_text(replacement: &Replacement, content: &str) -> Replacement {
    let with_line_break = format!("{}\n", replacement.old);
    if replacement.new.is_empty() && !replacement.old.ends_with('\n') && content.contains(&with_line_break) {
        Replacement { old: with_line_break, ..replacement.clone() }
    } else {
        replacement.clone()
    }
}

fn read_notebook_edit(input: &Value) -> Call {
    let cell_id = text_at(input, "/cell_id");
    let source = text_at(input, "/new_source");
    let (replaced_cell, source, deed) = match text_at(input, "/edit_mode") {
        "insert" if cell_id.is_empty() => (None, source, "adds a cell at the start".into()),
        "insert" => (None, source, format!("adds a cell after cell {cell_id}")),
        "delete" => (Some(cell_id.into()), "", format!("deletes cell {cell_id}")),
        _ => (Some(cell_id.into()), source, format!("changes cell {cell_id}")),
    };
    let change = Change::rewrite(CellEdit { replaced_cell, source: source.into() });
    let mut call = edit_call(text_at(input, "/notebook_path"), change);
    call.notes.push(format!("It {deed} of the notebook. The diff is of that cell's source."));
    call.with_other_fields(input, &["notebook_path", "cell_id", "new_source", "edit_mode"])
}

#[derive(Debug)]
struct CellEdit {
    /// It is `None` for a new cell.
    replaced_cell: Option<String>,
    source: String,
}

impl Rewrite for CellEdit {
    fn apply(&self, content: &str) -> Option<(String, String)> {
        let old = match &self.replaced_cell {
            Some(id) => cell_source(&serde_json::from_str(content).ok()?, id)?,
            None => String::new(),
        };
        Some((as_whole_lines(&old), as_whole_lines(&self.source)))
    }

    fn fragments(&self) -> Vec<Replacement> {
        vec![Replacement { new: self.source.clone(), ..Replacement::default() }]
    }
}

/// A cell is named by its id, or by its place, as in `cell-0`.
fn cell_source(notebook: &Value, id: &str) -> Option<String> {
    let cells = items_at(notebook, "/cells");
    let cell = match cells.iter().find(|cell| cell["id"] == id) {
        Some(cell) => cell,
        None => cells.get(id.strip_prefix("cell-")?.parse::<usize>().ok()?)?,
    };
    match &cell["source"] {
        Value::Array(lines) => Some(lines.iter().filter_map(Value::as_str).collect()),
        source => source.as_str().map(String::from),
    }
}

/// A cell's last line has no line break, which a diff would point out each time.
fn as_whole_lines(source: &str) -> String {
    source.split_terminator('\n').map(|line| format!("{line}\n")).collect()
}
