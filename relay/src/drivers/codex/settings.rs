//! Writing the settings that Codex takes as `-c KEY=VALUE`. Such a setting holds for one launch, and its value is TOML.

use std::ffi::OsString;

use serde_json::Value;

/// A JSON string is a TOML string too.
pub fn toml_string(text: &str) -> String {
    Value::from(text).to_string()
}

/// Puts `-c` before each setting.
pub fn as_flags(settings: &[String]) -> Vec<OsString> {
    settings.iter().flat_map(|setting| ["-c".into(), setting.into()]).collect()
}
