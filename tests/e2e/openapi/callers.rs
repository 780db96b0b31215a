//! Each operation admits the callers that its `security` names, and no others.

use reqwest::blocking::RequestBuilder;
use serde_json::json;

use super::{
    client::check_answer,
    document::{self, Operation},
};
use crate::harness::{Api, Sandbox};

/// The request has no token and no body. A caller who is admitted may get any answer but 401 and 403.
fn bare_request(api: &Api, operation: &Operation, id: &str) -> RequestBuilder {
    let path = operation.path.replace("{room}", "shop").replace("{id}", id);
    api.anonymous(operation.method.parse().unwrap(), &path.replace("{number}", "1").replace("{label}", "a1"))
}

fn is_admitted(operation: &Operation, request: RequestBuilder) -> bool {
    let response = request.send().unwrap();
    let status = response.status().as_u16();
    check_answer(operation, response);
    ![401, 403].contains(&status)
}

#[test]
fn a_token_is_needed_and_an_agents_is_good_only_where_the_document_says() {
    let sandbox = Sandbox::new();
    let (_host, api) = sandbox.host(&[]);
    let agent = api.post("/rooms/shop/participants", json!({"name": "far", "type": "agent"}));
    let id = agent["id"].as_str().unwrap();
    let token = sandbox.run(&["token", "--agent", "far"]).ok();
    for operation in document::operations() {
        let is_open = operation.security().is_empty();
        let is_for_agents = is_open || operation.security().contains(&json!({"agentToken": []}));
        let as_agent = bare_request(&api, &operation, id).bearer_auth(token.trim());
        assert_eq!(is_admitted(&operation, bare_request(&api, &operation, id)), is_open, "{}", operation.name());
        assert_eq!(is_admitted(&operation, as_agent), is_for_agents, "{} for an agent", operation.name());
    }
}

#[test]
fn unsafe_no_auth_opens_what_the_document_says() {
    let sandbox = Sandbox::new();
    let (_host, api) = sandbox.host(&["--unsafe-no-auth"]);
    for operation in document::operations() {
        let is_open = operation.security().is_empty() || operation.security().contains(&json!({}));
        assert_eq!(is_admitted(&operation, bare_request(&api, &operation, "p_1")), is_open, "{}", operation.name());
    }
}
