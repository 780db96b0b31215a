//! Keeping answers out of a browser's cache.

use axum::{
    http::{HeaderValue, header},
    response::Response,
};

/// An answer holds only for the moment. Unless it is told so, a browser keeps a closed room's 410 for good.
pub async fn forbid_caching(mut response: Response) -> Response {
    response.headers_mut().entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}
