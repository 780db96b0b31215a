//! Holds docs/openapi.yaml against the routers' source, and against a running server.

mod callers;
mod client;
mod document;
mod routes;
mod schema;
mod tour;
