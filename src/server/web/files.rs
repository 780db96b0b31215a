//! Serving the page's own files, which are embedded in the binary.

use axum::{
    extract::Path,
    http::header,
    response::{IntoResponse, Response},
};
use include_dir::{Dir, include_dir};

use super::packages;
use crate::server::error::ApiError;

/// Cargo rebuilds when one of these files changes. It does not notice a new file by itself, but it does notice the
/// change to the file that imports the new one.
static WEB_FOLDER: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/web");

/// Trusted types are required and none is allowed, so no string can become markup even through a mistake in the page.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

const JAVASCRIPT: &str = "text/javascript; charset=utf-8";

pub async fn index() -> Result<Response, ApiError> {
    serve("index.html")
}

pub async fn asset(Path(path): Path<String>) -> Result<Response, ApiError> {
    serve(&path)
}

fn serve(path: &str) -> Result<Response, ApiError> {
    let (Some(file), Some(content_type)) = (WEB_FOLDER.get_file(path), content_type(path)) else {
        return Err(ApiError::NotFound("there is no such file".into()));
    };
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    Ok(match file.contents_utf8() {
        Some(module) if content_type == JAVASCRIPT => (headers, packages::resolve_imports(module)).into_response(),
        _ => (headers, file.contents()).into_response(),
    })
}

/// Only these kinds of file are served. That leaves out the type declarations, and any backup that an editor has made.
fn content_type(path: &str) -> Option<&'static str> {
    let (_, extension) = path.rsplit_once('.')?;
    match extension {
        "html" => Some("text/html; charset=utf-8"),
        "js" | "mjs" => Some(JAVASCRIPT),
        "css" => Some("text/css; charset=utf-8"),
        "svg" => Some("image/svg+xml"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn type_declarations_are_not_served() {
        let path = "types/page.d.ts";
        assert!(WEB_FOLDER.contains(path));
        assert!(matches!(serve(path), Err(ApiError::NotFound(_))));
    }

    #[test]
    fn every_package_that_a_module_imports_is_served() {
        let import = regex::Regex::new(r#"\bfrom ?"([^".][^"]*)";"#).unwrap();
        let mut folders = vec![&WEB_FOLDER];
        let mut count = 0;
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            for file in folder.files().filter(|file| content_type(&file.path().to_string_lossy()) == Some(JAVASCRIPT)) {
                for found in import.captures_iter(&packages::resolve_imports(file.contents_utf8().unwrap())) {
                    let is_served = found[1].strip_prefix("/web/").is_some_and(|path| serve(path).is_ok());
                    assert!(is_served, "{} imports {}", file.path().display(), &found[1]);
                    count += 1;
                }
            }
        }
        assert!(count > 0);
    }

    #[test]
    fn a_module_in_a_folder_is_served_as_javascript_under_the_policy() {
        let response = serve("room/http.js").unwrap();
        assert_eq!(response.headers()[header::CONTENT_TYPE], "text/javascript; charset=utf-8");
        assert_eq!(response.headers()[header::CONTENT_SECURITY_POLICY], CONTENT_SECURITY_POLICY);
    }
}
