//! Why a room refuses an action.

use agent_room_protocol::RoomName;

/// Each message is a sentence for whoever asked.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RoomError {
    /// The action makes no sense in any room.
    #[error("{0}")]
    Invalid(String),
    /// The human has not let this agent do that.
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    NotFound(String),
    /// The room's present state does not allow the action.
    #[error("{0}")]
    Conflict(String),
    #[error("room {0} has been closed")]
    Closed(RoomName),
    /// The relay should try again. By then it has linked, or has been told why it cannot.
    #[error("this relay is not linked")]
    RelayNotLinked,
}
