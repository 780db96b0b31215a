//! The parts of a request, each with a refusal that names what is wrong.

use std::sync::Arc;

use agent_room_protocol::{
    RoomName, TaskNumber,
    api::{MAX_ATTACHMENT_BYTES, MAX_JSON_BYTES},
    text,
};
use axum::{
    Json,
    extract::{FromRequest, FromRequestParts, Path, Query, Request},
    http::{StatusCode, header, request::Parts},
};
use serde::{Deserialize, de::DeserializeOwned};

use crate::server::{app::App, error::ApiError, open_room::OpenRoom};

/// The room in the path, opened if need be.
pub struct InRoom(pub Arc<OpenRoom>);

impl FromRequestParts<Arc<App>> for InRoom {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        #[derive(Deserialize)]
        struct Segments {
            room: RoomName,
        }
        let path = Path::<Segments>::from_request_parts(parts, app).await;
        Ok(Self(app.room(&path.map_err(|error| ApiError::Invalid(error.body_text()))?.room).await?))
    }
}

/// The `{id}` in the path.
pub struct Id<T>(pub T);

impl<T: From<String>, S: Send + Sync> FromRequestParts<S> for Id<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let path = Path::<(String, String)>::from_request_parts(parts, state).await;
        path.map(|Path((_, id))| Self(id.into())).map_err(|error| ApiError::Invalid(error.body_text()))
    }
}

/// The `{id}` in the path, where it is a task's.
pub struct Number(pub TaskNumber);

impl<S: Send + Sync> FromRequestParts<S> for Number {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let Id(id) = Id::<String>::from_request_parts(parts, state).await?;
        id.parse().map(Self).map_err(|_| ApiError::Invalid("a task is named by its number".into()))
    }
}

pub struct Params<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Params<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        Query::try_from_uri(&parts.uri)
            .map(|Query(query)| Self(query))
            .map_err(|error| ApiError::Invalid(error.body_text()))
    }
}

pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Result<Self, ApiError> {
        Json::from_request(request, state).await.map(|Json(body)| Self(body)).map_err(|error| match error.status() {
            StatusCode::UNSUPPORTED_MEDIA_TYPE => ApiError::WrongType("application/json"),
            StatusCode::PAYLOAD_TOO_LARGE => {
                too_large("a JSON body", MAX_JSON_BYTES, "post longer text to attachments")
            }
            _ => ApiError::Invalid(text::one_line(&error.body_text(), 300)),
        })
    }
}

pub struct TextBody(pub String);

impl<S: Send + Sync> FromRequest<S> for TextBody {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Result<Self, ApiError> {
        let headers = request.headers();
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let refusal = || too_large("an attachment", MAX_ATTACHMENT_BYTES, "save the text in a file and send its path");
        if !header(header::CONTENT_TYPE).starts_with("text/plain") {
            return Err(ApiError::WrongType("text/plain"));
        }
        if header(header::CONTENT_LENGTH).parse().is_ok_and(|length: usize| length > MAX_ATTACHMENT_BYTES) {
            return Err(refusal());
        }
        String::from_request(request, state).await.map(Self).map_err(|error| match error.status() {
            StatusCode::PAYLOAD_TOO_LARGE => refusal(),
            _ => ApiError::Invalid(error.body_text()),
        })
    }
}

fn too_large(what: &str, limit: usize, advice: &str) -> ApiError {
    ApiError::TooLarge(format!("{what} can have at most {limit} bytes; {advice}"))
}
