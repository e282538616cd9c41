//! Locking, for every layer of the crate.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex even if its last holder panicked. No lock in this crate is held while a user's code runs, so a panic
/// cannot have left the data half updated.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
