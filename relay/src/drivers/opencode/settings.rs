//! Adding our settings to those that the user has in the same variable or file.
//!
//! These are JSON with comments, in which the order of keys decides between permission rules. So the user's text is
//! added to, and is not written afresh.

use std::{env, fs, path::Path};

use anyhow::{Context, Result};
use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstNode, CstObject, CstRootNode},
};
use serde_json::Value;

/// The value of `variable`, with `ours` added to any that the user has set.
pub fn added_to_variable(variable: &'static str, ours: &Value) -> Result<(&'static str, String)> {
    let merged = added_to(&env::var(variable).unwrap_or_default(), ours);
    Ok((variable, merged.with_context(|| format!("cannot read {variable}"))?))
}

/// The settings of OpenCode's screen, with `plugin` added to those in `users_file`.
pub fn with_plugin(users_file: Option<&Path>, plugin: &str) -> Result<String> {
    let text = users_file.and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
    let root = CstRootNode::parse(&text, &ParseOptions::default())?;
    let plugins = root.object_value_or_set().array_value_or_set("plugin");
    if let Some(folder) = users_file.and_then(Path::parent) {
        for entry in plugins.elements() {
            make_absolute(&entry, &std::path::absolute(folder.join("."))?);
        }
    }
    plugins.append(plugin.into());
    Ok(root.to_string())
}

/// A plugin's path is from the folder of the file that names it. An entry may also be a path and its options.
fn make_absolute(entry: &CstNode, folder: &Path) {
    let name = entry.as_array().and_then(|pair| pair.elements().into_iter().next()).unwrap_or_else(|| entry.clone());
    if let Some(name) = name.as_string_lit()
        && let Ok(path) = name.decoded_value()
        && path.starts_with('.')
    {
        name.replace_with(folder.join(path).to_string_lossy().into());
    }
}

fn added_to(users: &str, ours: &Value) -> Result<String> {
    let root = CstRootNode::parse(users, &ParseOptions::default())?;
    add(&root.object_value_or_create().context("it is not a JSON object")?, ours);
    Ok(root.to_string())
}

fn add(target: &CstObject, ours: &Value) {
    for (name, value) in ours.as_object().into_iter().flatten() {
        let Some(existing) = target.get(name) else {
            target.append(name, input_of(value));
            continue;
        };
        if !value.is_object() {
            existing.set_value(input_of(value));
            continue;
        }
        // `"permission": "ask"` is short for `"permission": {"*": "ask"}`.
        let shorthand = existing.value().and_then(|value| value.as_string_lit()?.decoded_value().ok());
        let object = existing.object_value_or_set();
        if let Some(action) = shorthand {
            object.append("*", action.into());
        }
        add(&object, value);
    }
}

fn input_of(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input_of).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(name, value)| (name.clone(), input_of(value))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn compact(text: Result<String>) -> String {
        text.unwrap().split_whitespace().collect()
    }

    #[test]
    fn the_users_settings_keep_their_order_and_come_first() {
        let ours = json!({"rules": {"a": "ours"}});
        for (users, expected) in [
            ("", r#"{"rules":{"a":"ours"}}"#),
            (r#"{"rules": {"z": 1, /*why*/ "b": 2}}"#, r#"{"rules":{"z":1,/*why*/"b":2,"a":"ours"}}"#),
            (r#"{"rules": "ask"}"#, r#"{"rules":{"*":"ask","a":"ours"}}"#),
        ] {
            assert_eq!(compact(added_to(users, &ours)), expected);
        }
        assert!(added_to("[]", &ours).is_err() && added_to("{", &ours).is_err());
    }

    #[test]
    fn the_users_plugins_are_found_from_another_folder() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("tui.json");
        fs::write(&file, r#"{"theme": "dark", "plugin": ["named", ["./a.js", {}]]}"#).unwrap();
        let merged: Value = serde_json::from_str(&with_plugin(Some(&file), "/ours.js").unwrap()).unwrap();
        let plugins = json!(["named", [folder.path().join("./a.js"), {}], "/ours.js"]);
        assert_eq!(merged, json!({"theme": "dark", "plugin": plugins}));
    }
}
