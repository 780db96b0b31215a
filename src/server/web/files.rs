//! The web UI's files, which are embedded in the binary.

use axum::{
    http::header,
    response::{IntoResponse, Response},
};

use crate::server::error::ApiError;

macro_rules! embed {
    ($($name:literal),* $(,)?) => {[$(($name, include_str!(concat!("../../../web/", $name)))),*]};
}

const FILES: [(&str, &str); 21] = embed![
    "index.html",
    "icon.svg",
    "base.css",
    "views.css",
    "api.js",
    "archives.js",
    "chat.js",
    "composer.js",
    "dom.js",
    "format.js",
    "live.js",
    "main.js",
    "markdown.js",
    "needs.js",
    "outbox.js",
    "screen.js",
    "search.js",
    "task.js",
    "tasks.js",
    "team.js",
    "timeline.js",
];

/// With trusted types required and none allowed, no string can become markup even by a slip of ours.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

pub fn file(name: &str) -> Result<Response, ApiError> {
    let (_, text) =
        FILES.iter().find(|(own, _)| *own == name).ok_or(ApiError::NotFound("there is no such file".into()))?;
    let kind = match name.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    };
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    Ok((headers, *text).into_response())
}
