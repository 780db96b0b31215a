//! Keeping slow work off the server's one async thread.

use super::error::ApiError;

/// Runs file or process work on another thread, so that it holds up no other request.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ApiError> + Send + 'static,
) -> Result<T, ApiError> {
    tokio::task::spawn_blocking(work).await?
}
