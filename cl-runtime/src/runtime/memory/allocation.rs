//! The memory that a buffer and its views share.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::claim::Claim;
use super::poison::PoisonMap;
use super::{Block, Heap};
use crate::sync::lock;

/// A block while it serves one buffer. When the buffer and its views are gone, the block returns to the pool.
pub struct Allocation {
    pub heap: Arc<Heap>,
    /// `None` for a buffer of no bytes.
    block: Option<Block>,
    pub poison: Arc<PoisonMap>,
    pub(super) claims: Mutex<Vec<Claim>>,
    is_pooled: AtomicBool,
}

impl Allocation {
    pub fn new(heap: &Arc<Heap>, block: Option<Block>, is_pooled: bool) -> Arc<Self> {
        let is_pooled = is_pooled.into();
        Arc::new(Self { heap: heap.clone(), block, poison: Arc::default(), claims: Mutex::default(), is_pooled })
    }

    pub fn block(&self) -> Option<&Block> {
        self.block.as_ref()
    }

    /// Keeps the block from being reused, for memory that foreign code holds too and must not see a later buffer in.
    pub fn leave_pool(&self) {
        if let (Some(block), true) = (&self.block, self.is_pooled.swap(false, Ordering::Relaxed)) {
            lock(&self.heap.pool).forget(block.size);
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let (Some(block), true) = (self.block.take(), *self.is_pooled.get_mut()) {
            // Bound to a name, so that the evicted blocks are freed only once the pool is unlocked.
            let _evicted = lock(&self.heap.pool).give_back(block.size, block);
        }
    }
}
