//! Buffers and their views, and the memory behind them.

mod allocation;
mod buffer;
mod claim;
mod health;
mod host_bytes;
mod mapping;
mod pinned;
mod pool;
mod view;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use allocation::{Access, Allocation, Block, Storage, Use};
pub use buffer::{Buffer, on_host, on_host_mut};
pub use claim::Claims;
pub use health::{Cause, Effect, Notice, Spoil};
pub use mapping::{Mapping, MappingMut};
pub use pinned::Pinned;
pub use pool::{Pool, PoolStatistics};
pub use view::{CastError, View, ViewMut};

/// No lock in this crate is held while a user's code runs, so a poisoned one still guards whole data.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
