//! Every way in which the server says no.

use std::io;

use agent_room_protocol::{
    RoomName,
    api::{ErrorBody, ErrorCode},
};
use agent_room_room::RoomError;
use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use tokio::task::JoinError;
use tracing::warn;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ApiError {
    #[error("{0}")]
    Invalid(String),
    #[error("this needs the room's token: `agent-room token` prints it, and AGENT_ROOM_TOKEN gives it to a command")]
    NoToken,
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Conflict(String),
    /// The request needs the project's team file, which the human has not confirmed. Nothing has been done.
    #[error("{0}")]
    UntrustedTeamFile(String),
    /// The request names a flow of the project, which the human has not confirmed.
    #[error("{0}")]
    UntrustedFlow(String),
    #[error("room {0} has been closed")]
    Closed(RoomName),
    #[error("{0}")]
    TooLarge(String),
    #[error("the body's content-type must be {0}")]
    WrongType(&'static str),
    #[error("{0}")]
    Disk(String),
    #[error("{0}")]
    Unavailable(String),
}

impl ApiError {
    pub fn disk(error: anyhow::Error) -> Self {
        Self::Disk(format!("{error:#}"))
    }

    pub fn only_owner_names_commands() -> Self {
        Self::Forbidden("a browser cannot choose a check; set it in the team file, or use a terminal".into())
    }

    pub fn conflict(error: anyhow::Error) -> Self {
        Self::Conflict(format!("{error:#}"))
    }

    pub fn invalid(error: anyhow::Error) -> Self {
        Self::Invalid(format!("{error:#}"))
    }
}

impl From<RoomError> for ApiError {
    fn from(error: RoomError) -> Self {
        match error {
            RoomError::Invalid(message) => Self::Invalid(message),
            RoomError::Forbidden(message) => Self::Forbidden(message),
            RoomError::NotFound(message) => Self::NotFound(message),
            RoomError::Conflict(message) => Self::Conflict(message),
            RoomError::Closed(room) => Self::Closed(room),
            RoomError::RelayNotLinked => Self::Unavailable(error.to_string()),
        }
    }
}

/// A background task has panicked.
impl From<JoinError> for ApiError {
    fn from(error: JoinError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl From<io::Error> for ApiError {
    fn from(error: io::Error) -> Self {
        Self::Disk(format!("cannot use the room's files: {error}"))
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = match self {
            Self::Invalid(_) | Self::UntrustedFlow(_) => StatusCode::BAD_REQUEST,
            Self::NoToken => StatusCode::UNAUTHORIZED,
            Self::Forbidden(_) => StatusCode::FORBIDDEN,
            Self::NotFound(_) => StatusCode::NOT_FOUND,
            Self::Conflict(_) | Self::UntrustedTeamFile(_) => StatusCode::CONFLICT,
            Self::Closed(_) => StatusCode::GONE,
            Self::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::WrongType(_) => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Self::Disk(_) => StatusCode::INTERNAL_SERVER_ERROR,
            Self::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        if status.is_server_error() {
            warn!(%status, "a request failed: {self}");
        }
        let code = match self {
            Self::UntrustedTeamFile(_) => Some(ErrorCode::UntrustedTeamFile),
            Self::UntrustedFlow(_) => Some(ErrorCode::UntrustedFlow),
            _ => None,
        };
        (status, Json(ErrorBody { error: self.to_string(), code })).into_response()
    }
}
