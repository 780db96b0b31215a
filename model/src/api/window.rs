//! Where servers say how large a model's context window is.

use serde_json::Value;

/// In an entry of `/models`: OpenRouter, vLLM, Groq, Mistral and llama.cpp.
const PLACES: [&str; 5] =
    ["/context_length", "/max_model_len", "/context_window", "/max_context_length", "/meta/n_ctx"];

/// `listing` is the answer to `GET /models`.
pub fn in_listing(listing: &Value, model: &str) -> Option<usize> {
    let entries = listing["data"].as_array().or(listing.as_array())?;
    let entry = match &entries[..] {
        // A server that has one model answers with it under any name.
        [only] => only,
        _ => entries.iter().find(|entry| entry["id"] == model)?,
    };
    PLACES.iter().find_map(|place| as_size(entry.pointer(place)?))
}

/// `loaded` are the models in Ollama's answer to `GET /api/ps`.
pub fn in_loaded_models(loaded: &[Value], model: &str) -> Option<usize> {
    let whole_name = if model.contains(':') { model.to_owned() } else { format!("{model}:latest") };
    let is_ours = |entry: &&Value| entry["name"].as_str().is_some_and(|name| name.eq_ignore_ascii_case(&whole_name));
    as_size(&loaded.iter().find(is_ours)?["context_length"])
}

fn as_size(value: &Value) -> Option<usize> {
    value.as_u64().filter(|size| *size > 0)?.try_into().ok()
}
