//! Buffers, and the pool that their device memory comes from.

mod buffer;
mod pool;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use buffer::{Buffer, on_host, on_host_mut};
pub use pool::{Block, Pool};

/// No lock in this crate is held while a user's code runs, so a poisoned one still guards whole data.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
