//! Buffers and their views, and the memory behind them. Nothing here knows of queues or enqueues a command.

mod allocation;
mod block;
mod buffer;
mod claim;
mod heap;
mod host_bytes;
mod notice;
mod poison;
mod pool;
mod usage;
mod view;

pub use allocation::Allocation;
pub use block::{BatchId, Block, History, Storage};
pub(crate) use buffer::stride_on;
pub use buffer::{Buffer, on_host, on_host_mut};
pub use claim::Claims;
pub use heap::Heap;
pub use host_bytes::{HostBytes, MAX_ALIGNMENT};
pub use notice::{Cause, FaultNotice};
pub use poison::{Poison, PoisonEffect, WatchedOutput};
pub use pool::{Pool, PoolStatistics, size_class};
pub use usage::{Access, BufferUse};
pub use view::{CastError, View, ViewMut};
