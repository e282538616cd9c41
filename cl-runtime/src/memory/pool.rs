//! Keeps the memory of dropped buffers for the next, since a driver can take hundreds of microseconds to allocate.
//!
//! A pool serves one in-order queue, so a block can be handed out while commands that used it are still pending.

use std::collections::HashMap;
use std::sync::Mutex;

use super::lock;
use crate::driver::{Context, Memory, is_out_of_memory};
use crate::{Error, Result};

const SMALLEST: usize = 256;
const MOST_IDLE_BYTES: usize = 1 << 30;

pub struct Block {
    pub memory: Memory,
    size: usize,
}

pub struct Pool {
    context: &'static Context,
    max_allocation: usize,
    idle: Mutex<Idle>,
}

#[derive(Default)]
struct Idle {
    by_size: HashMap<usize, Vec<Memory>>,
    bytes: usize,
    /// From a buffer's `Drop`, which cannot return it.
    failure: Option<Error>,
}

/// Eight sizes to each power of two, so at most an eighth is wasted.
fn size_class(bytes: usize) -> usize {
    let bytes = bytes.max(SMALLEST);
    bytes.next_multiple_of(1 << (bytes.ilog2() - 3))
}

impl Pool {
    pub fn new(context: &'static Context, max_allocation: usize) -> Self {
        Self { context, max_allocation, idle: Mutex::default() }
    }

    /// `fill` overwrites what the block held. A driver may find only then that it has no room.
    pub fn take(&self, bytes: usize, fill: impl Fn(&Memory) -> Result<()>) -> Result<Block> {
        let size = size_class(bytes).min(self.max_allocation);
        let attempt = || {
            let reused = lock(&self.idle).pop(size);
            let memory = reused.map_or_else(|| self.context.allocate(size), Ok)?;
            match fill(&memory) {
                Ok(()) => Ok(Block { memory, size }),
                Err(error) => memory.release().and(Err(error)),
            }
        };
        match attempt() {
            Err(error) if is_out_of_memory(&error) => self.trim().and_then(|()| attempt()),
            outcome => outcome,
        }
    }

    pub fn give_back(&self, Block { memory, size }: Block) {
        let mut idle = lock(&self.idle);
        if idle.bytes + size <= MOST_IDLE_BYTES {
            idle.bytes += size;
            idle.by_size.entry(size).or_default().push(memory);
        } else if let Err(error) = memory.release() {
            idle.failure.get_or_insert(error);
        }
    }

    pub fn take_failure(&self) -> Result<()> {
        lock(&self.idle).failure.take().map_or(Ok(()), Err)
    }

    fn trim(&self) -> Result<()> {
        let mut idle = lock(&self.idle);
        idle.bytes = 0;
        let released = Vec::from_iter(idle.by_size.drain().flat_map(|(_, blocks)| blocks).map(Memory::release));
        released.into_iter().collect()
    }
}

impl Idle {
    fn pop(&mut self, size: usize) -> Option<Memory> {
        let memory = self.by_size.get_mut(&size)?.pop()?;
        self.bytes -= size;
        Some(memory)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // The queue is gone, so no caller is left to tell of an error.
        let _ = self.trim();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_class_holds_its_bytes_and_wastes_at_most_an_eighth() {
        for bytes in (0..40).flat_map(|power| [(1 << power) - 1, 1 << power, (1 << power) + 1, 3 << power]) {
            let size = size_class(bytes);
            assert!(size >= bytes && size <= SMALLEST.max(bytes + bytes / 8), "{bytes} became {size}");
            assert_eq!((size % 16, size_class(size)), (0, size));
        }
    }
}
