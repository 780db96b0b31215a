//! An endpoint's API key.

use std::env;

use serde::{Deserialize, Serialize};

/// A shorter value is a placeholder, such as `ollama`. Hiding it would spoil ordinary text.
const MIN_SECRET_BYTES: usize = 8;

/// It has no `Debug` and no `Display`, so that it cannot be logged by mistake.
#[derive(Clone, Serialize, Deserialize)]
pub struct ApiKey(String);

impl ApiKey {
    /// The key in this process's variable of that name. The error says what to do.
    pub fn from_variable(name: &str) -> Result<Self, String> {
        let value = env::var(name).unwrap_or_default();
        let key = value.trim();
        if key.is_empty() {
            return Err(format!("{name} is not set; export it, run `agent-room stop`, and open the room again"));
        }
        if !key.chars().all(|c| c.is_ascii_graphic() && !matches!(c, '"' | '\\')) {
            return Err(format!("{name} has a space, a quote or another character that no key has"));
        }
        Ok(Self(key.into()))
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.0.len() >= MIN_SECRET_BYTES && text.contains(&self.0)
    }

    pub(crate) fn authorization(&self) -> String {
        format!("Bearer {}", self.0)
    }
}

/// The room redacts only what looks like a secret, and a key can look like anything.
pub fn hide(key: Option<&ApiKey>, text: &str) -> String {
    match key {
        Some(key) if key.is_in(text) => text.replace(&key.0, "[REDACTED:api-key]"),
        _ => text.into(),
    }
}
