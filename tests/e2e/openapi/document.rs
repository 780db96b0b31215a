//! Reading docs/openapi.yaml.

use std::sync::LazyLock;

use serde_json::Value;

static DOCUMENT: LazyLock<Value> =
    LazyLock::new(|| serde_norway::from_str(include_str!("../../../docs/openapi.yaml")).unwrap());

pub struct Operation {
    /// In upper case.
    pub method: String,
    pub path: &'static str,
    pub definition: &'static Value,
}

pub fn operations() -> Vec<Operation> {
    let mut operations = Vec::new();
    for (path, item) in DOCUMENT["paths"].as_object().unwrap() {
        for (method, definition) in item.as_object().unwrap().iter().filter(|(key, _)| *key != "parameters") {
            operations.push(Operation { method: method.to_uppercase(), path, definition });
        }
    }
    operations
}

/// What `value` refers to if it has a `$ref`, and otherwise `value` itself.
pub fn resolve(value: &Value) -> &Value {
    let Some(reference) = value["$ref"].as_str() else { return value };
    DOCUMENT.pointer(reference.trim_start_matches('#')).unwrap_or_else(|| panic!("{reference} leads nowhere"))
}

/// The items of a list that may be absent.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

impl Operation {
    /// Such as `GET /rooms/{room}/tasks`.
    pub fn name(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    /// Whether a request for `path` goes to this operation.
    pub fn matches(&self, method: &str, path: &str) -> bool {
        let mut segments = self.path.split('/').zip(path.split('/'));
        self.method == method
            && self.path.split('/').count() == path.split('/').count()
            && segments.all(|(pattern, segment)| pattern == segment || pattern.starts_with('{'))
    }

    pub fn security(&self) -> &'static [Value] {
        items(self.definition.get("security").unwrap_or(&DOCUMENT["security"]))
    }

    pub fn has_parameter(&self, name: &str) -> bool {
        items(&self.definition["parameters"]).iter().any(|parameter| resolve(parameter)["name"] == name)
    }

    pub fn response(&self, status: u16) -> &'static Value {
        let responses = &self.definition["responses"];
        resolve(responses.get(status.to_string()).unwrap_or(&responses["default"]))
    }
}
