//! One piece of memory from the driver or the system, and the commands that last used it.

use std::sync::Mutex;

use super::host_bytes::HostBytes;
use crate::driver::{Memory, PinnedMemory};

pub enum Storage {
    Host(HostBytes),
    Device(Memory),
    Pinned(PinnedMemory),
}

/// What a pool keeps. A block can serve a new buffer while commands that used it are pending, since its history goes
/// with it and orders the new buffer's commands after them.
pub struct Block {
    pub storage: Storage,
    pub history: Mutex<History>,
    pub(super) size: usize,
}

/// The batches of commands that last used a block. OpenCL orders whole buffers, so there are no ranges here.
#[derive(Default)]
pub struct History {
    pub write: Option<BatchId>,
    /// The reads since that write: the latest of each queue.
    pub reads: Vec<BatchId>,
    /// How many bytes still hold an earlier buffer's data.
    pub stale_bytes: usize,
}

/// A batch of commands on a queue. Later batches have greater numbers.
#[derive(Clone, Copy, PartialEq)]
pub struct BatchId {
    pub queue: u64,
    pub batch: u64,
}

impl Block {
    pub fn new(storage: Storage, size: usize) -> Self {
        Self { storage, history: Mutex::default(), size }
    }
}
