//! What an ACP agent's tool call would do.

use std::env;

use agent_client_protocol_schema::v1::{ContentBlock, Diff, ToolCall, ToolCallContent, ToolKind};
use serde_json::{Value, json};

use crate::permissions::{Call, Change, Edit, Effect, Replacement, holds_exactly};

/// The protocol says nothing of a tool's input. Agents give a command's folder one of these names.
const FOLDER_FIELDS: [&str; 4] = ["cwd", "workdir", "directory", "dir_path"];

pub fn read_call(call: &ToolCall) -> Call {
    let edits: Vec<Edit> = diffs(call).map(|diff| read_diff(diff, input_of(call))).collect();
    if call.kind == ToolKind::Execute {
        read_command(call)
    } else if !edits.is_empty() {
        Call { remarks: remarks(call), ..Call::new(Effect::Edit(edits)) }
    } else {
        read_other_call(call)
    }
}

pub fn command_of(call: &ToolCall) -> String {
    match &input_of(call)["command"] {
        Value::String(command) => command.clone(),
        Value::Array(words) => shell_words::join(words.iter().map(word_text)),
        _ => call.title.clone(),
    }
}

fn read_command(call: &ToolCall) -> Call {
    let input = input_of(call);
    let command = command_of(call);
    let mut folder = FOLDER_FIELDS.iter().find_map(|field| input[field].as_str()).map(String::from);
    let mut notes = Vec::new();
    let mut remarks = Vec::new();
    for remark in texts(call) {
        let mut rest = remark;
        if folder.is_none()
            && let Some((named_folder, after_folder)) = split_off_folder(remark)
        {
            folder = Some(named_folder.into());
            rest = after_folder;
        }
        remarks.extend(as_note(rest));
    }
    if input.is_string() || input.is_array() {
        notes.push(format!("Its input is {input}."));
    }
    let known = [&FOLDER_FIELDS[..], &["command", "description", "timeout"]].concat();
    Call { notes, remarks, ..Call::command(&command, folder.as_deref()) }.with_other_fields(input, &known)
}

fn word_text(word: &Value) -> String {
    word.as_str().map_or_else(|| word.to_string(), String::from)
}

/// Gemini CLI (0.72.0) gives no input. Its text starts with `[in sub]` or `[current working directory /p]`.
fn split_off_folder(remark: &str) -> Option<(&str, &str)> {
    let own_folder = format!("[current working directory {}]", env::current_dir().ok()?.display());
    if let Some(rest) = remark.strip_prefix(&own_folder) {
        return Some(("", rest));
    }
    let after_opening = remark.strip_prefix("[in ").or(remark.strip_prefix("[current working directory "))?;
    match after_opening.split_once("] ") {
        Some(parts) => Some(parts),
        None => Some((after_opening.strip_suffix(']')?, "")),
    }
}

/// By the protocol, a diff has the whole file before and after. But some agents give only the part that changes, and
/// no old text for a file that they overwrite.
fn read_diff(diff: &Diff, input: &Value) -> Edit {
    let old = diff.old_text.as_deref().unwrap_or_default();
    let new = diff.new_text.as_str();
    let change = if old.is_empty() || holds_exactly(&diff.path, old) {
        Change::Write(new.into())
    } else {
        let everywhere = input["replace_all"] == true || input["replaceAll"] == true;
        Change::rewrite(vec![Replacement { old: old.into(), new: new.into(), everywhere }])
    };
    Edit::new(&diff.path, change)
}

fn read_other_call(call: &ToolCall) -> Call {
    let title = call.title.trim();
    let input = input_of(call);
    let mut notes = remarks(call);
    for location in &call.locations {
        let path = location.path.display().to_string();
        if !title.contains(&path) && !input.to_string().contains(&path) {
            notes.push(format!("It is about {path}."));
        }
    }
    // A tool's name alone does not say what the call would do.
    if title.is_empty() && input.is_null() && notes.is_empty() {
        return Call::new(Effect::Unknown);
    }
    let name = match (own_name(call), title) {
        (None, "") => json!(call.kind).as_str().filter(|kind| *kind != "other").unwrap_or("a tool").into(),
        (None, title) => title.into(),
        (Some(name), title) if title.is_empty() || title == name => name.into(),
        (Some(name), title) => format!("{name} ({title})"),
    };
    Call { notes, ..Call::tool(&name, input) }
}

/// Qwen Code (0.24.4) does not use the protocol's field for a tool's name.
pub fn own_name(call: &ToolCall) -> Option<&str> {
    call.name.as_deref().or(meta_text(call, "toolName", "")).filter(|name| !name.is_empty())
}

/// The string at `pointer` in one field of the call's `_meta`.
pub fn meta_text<'a>(call: &'a ToolCall, field: &str, pointer: &str) -> Option<&'a str> {
    call.meta.as_ref()?.get(field)?.pointer(pointer)?.as_str()
}

pub fn input_of(call: &ToolCall) -> &Value {
    call.raw_input.as_ref().unwrap_or(&Value::Null)
}

pub fn diffs(call: &ToolCall) -> impl Iterator<Item = &Diff> {
    call.content.iter().filter_map(|part| if let ToolCallContent::Diff(diff) = part { Some(diff) } else { None })
}

fn texts(call: &ToolCall) -> impl Iterator<Item = &str> {
    call.content.iter().filter_map(|part| {
        let ToolCallContent::Content(part) = part else { return None };
        let ContentBlock::Text(content) = &part.content else { return None };
        Some(content.text.as_str())
    })
}

fn remarks(call: &ToolCall) -> Vec<String> {
    texts(call).filter_map(as_note).collect()
}

fn as_note(remark: &str) -> Option<String> {
    let remark = remark.trim();
    (!remark.is_empty()).then(|| format!("The agent adds: {remark}"))
}
