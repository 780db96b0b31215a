//! Every route of the server is either in the document, or named here as internal.

use std::collections::BTreeSet;

use regex::Regex;

use super::document;

/// These paths are internal, and so is everything below them.
const INTERNAL: &[&str] = &[
    "/all",
    "/login",
    "/page",
    "/r",
    "/web",
    "/rooms/{}/agent-command",
    "/rooms/{}/agents",
    "/rooms/{}/changes",
    "/rooms/{}/page",
    "/rooms/{}/prompt",
    "/rooms/{}/relays",
    "/rooms/{}/rules",
    "/rooms/{}/stay",
    "/rooms/{}/tasks/{}/resume",
];

/// The document and the source may name a path's parameters differently.
fn without_parameter_names(route: &str) -> String {
    Regex::new(r"\{[^}]*\}").unwrap().replace_all(route, "{}").into_owned()
}

/// axum cannot list a router's routes, so they are read from its source.
fn public_routes_in_source() -> BTreeSet<String> {
    let method = Regex::new(r"\b(get|post|put|patch|delete|any|control::route)\(").unwrap();
    let mut routes = BTreeSet::new();
    for rest in include_str!("../../../src/server/routes/routers.rs").split(".route(").skip(1) {
        let arguments = rest.split("\n}").next().unwrap();
        let path = without_parameter_names(arguments.split('"').nth(1).unwrap());
        if INTERNAL.iter().any(|internal| format!("{path}/").starts_with(&format!("{internal}/"))) {
            continue;
        }
        assert!(method.is_match(arguments), "cannot tell the method of {path}");
        for found in method.captures_iter(arguments) {
            routes.insert(format!("{} {path}", found[1].replace("control::route", "post").to_uppercase()));
        }
    }
    routes
}

#[test]
fn every_route_is_documented_or_internal() {
    let served = public_routes_in_source();
    let documented =
        document::operations().iter().map(|operation| without_parameter_names(&operation.name())).collect();
    let differences: Vec<&String> = served.symmetric_difference(&documented).collect();
    assert!(differences.is_empty(), "add these to docs/openapi.yaml, or to INTERNAL in {}: {differences:?}", file!());
}
