//! Where a queue's buffers live.

use std::sync::{Arc, Mutex};

use super::block::Block;
use super::pool::Pool;
use crate::driver::{Context, Device};

/// A device's memory as one queue allocates from it. The queue and its buffers share it, so either can be dropped first.
pub struct Heap {
    pub device: &'static Device,
    /// `None` on the host.
    context: Option<Arc<Context>>,
    pub pool: Mutex<Pool<Block>>,
}

impl Heap {
    pub fn new(device: &'static Device, context: Option<Arc<Context>>) -> Arc<Self> {
        Arc::new(Self { device, context, pool: Mutex::default() })
    }

    /// Whether the queues of either heap can use the other's buffers.
    pub fn shares_memory_with(&self, other: &Self) -> bool {
        match (&self.context, &other.context) {
            (Some(own), Some(other)) => own.is(other),
            (own, other) => own.is_none() && other.is_none(),
        }
    }
}
