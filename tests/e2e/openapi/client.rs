//! A client that checks each request, and each answer, against the document.

use std::{cell::RefCell, collections::BTreeSet};

use reqwest::blocking::{RequestBuilder, Response};
use serde_json::Value;

use super::{
    document::{self, Operation},
    schema,
};
use crate::harness::Api;

pub struct CheckedClient {
    api: Api,
    /// `200 GET /health`, and so on, for each answer so far.
    seen: RefCell<BTreeSet<String>>,
}

impl CheckedClient {
    pub fn new(api: Api) -> Self {
        Self { api, seen: RefCell::default() }
    }

    /// `route` is a method and a path, in which `R` stands for the room. A null `body` is not sent.
    #[track_caller]
    pub fn expect(&self, status: u16, route: &str, body: Value) -> Value {
        let (operation, mut request) = self.prepare(route);
        if !body.is_null() {
            let described = &operation.definition["requestBody"]["content"]["application/json"]["schema"];
            assert!(!described.is_null(), "{route} takes no JSON");
            schema::check(described, &body, &format!("{route}: request")).unwrap();
            request = request.json(&body);
        }
        self.finish(&operation, status, request)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.expect(200, &format!("GET {path}"), Value::Null)
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        self.expect(200, &format!("POST {path}"), body)
    }

    /// Posts a body that is not JSON, with the content type that the document names.
    #[track_caller]
    pub fn upload(&self, path: &str, body: &[u8]) -> Value {
        let (operation, request) = self.prepare(&format!("POST {path}"));
        let content_type = operation.definition["requestBody"]["content"].as_object().unwrap().keys().next().unwrap();
        self.finish(&operation, 200, request.header("Content-Type", content_type).body(body.to_vec()))
    }

    /// The answers that the document names by their status, and that no request has had.
    pub fn unseen_answers(&self) -> Vec<String> {
        let mut answers = Vec::new();
        for operation in document::operations() {
            let statuses = operation.definition["responses"].as_object().unwrap().keys();
            let named = statuses.filter(|status| *status != "default");
            answers.extend(named.map(|status| format!("{status} {}", operation.name())));
        }
        answers.retain(|answer| !self.seen.borrow().contains(answer));
        answers
    }

    #[track_caller]
    fn prepare(&self, route: &str) -> (Operation, RequestBuilder) {
        let route = route.replacen(" R", " /rooms/shop", 1);
        let (method, target) = route.split_once(' ').unwrap();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let operation = document::operations().into_iter().find(|operation| operation.matches(method, path));
        let operation = operation.unwrap_or_else(|| panic!("{route} is not in the document"));
        for (name, _) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            assert!(operation.has_parameter(name), "{route}: {name} is not in the document");
        }
        (operation, self.api.request(method.parse().unwrap(), target))
    }

    #[track_caller]
    fn finish(&self, operation: &Operation, expected_status: u16, request: RequestBuilder) -> Value {
        let response = request.send().unwrap();
        let status = response.status().as_u16();
        let body = check_answer(operation, response);
        assert_eq!(status, expected_status, "{}: {body}", operation.name());
        self.seen.borrow_mut().insert(format!("{status} {}", operation.name()));
        body
    }
}

/// Gives the answer's JSON, or null for an answer of another type.
#[track_caller]
pub fn check_answer(operation: &Operation, response: Response) -> Value {
    let content = &operation.response(response.status().as_u16())["content"];
    let content_type = response.headers()["content-type"].to_str().unwrap().to_owned();
    let any_subtype = format!("{}/*", content_type.split('/').next().unwrap());
    let described = content.get(&content_type).or(content.get(any_subtype));
    let described = described.unwrap_or_else(|| panic!("{} answered with {content_type}", operation.name()));
    if content_type != "application/json" {
        return Value::Null;
    }
    let body = response.json().unwrap();
    schema::check(&described["schema"], &body, &format!("{}: answer", operation.name())).unwrap();
    body
}
