//! Locking the state that the terminal's threads share.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Ignores poisoning, because a panic in the screen's parser must not take the pane down with it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
