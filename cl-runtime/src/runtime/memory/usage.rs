//! How one command uses one buffer.

use std::ops::Range;
use std::sync::Arc;

use super::{Allocation, Block, Storage};
use crate::driver::Memory;

/// What a command does with a buffer.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    /// May read any byte, and write any.
    Update,
    /// Writes every byte, and reads none.
    Overwrite,
}

/// The bytes of a buffer that a command uses, and how.
#[derive(Clone)]
pub struct BufferUse<'a> {
    /// The parameter's name, for errors.
    pub name: &'static str,
    pub allocation: &'a Arc<Allocation>,
    pub bytes: Range<usize>,
    pub access: Access,
}

impl<'a> BufferUse<'a> {
    /// `None` if the range is empty: such a use needs no ordering and no claim.
    pub fn block(&self) -> Option<&'a Block> {
        self.allocation.block().filter(|_| !self.bytes.is_empty())
    }

    /// The whole of the device's memory that `bytes` is a range of. `None` on the host.
    pub fn memory(&self) -> Option<&'a Memory> {
        self.block().and_then(|block| if let Storage::Device(memory) = &block.storage { Some(memory) } else { None })
    }

    /// The bytes themselves, if they are in the host's memory.
    pub fn on_host(&self) -> Option<*mut [u8]> {
        let start = match &self.block()?.storage {
            Storage::Host(host) => host.start(),
            Storage::Pinned(pinned) => pinned.bytes().cast(),
            Storage::Device(_) => return None,
        };
        Some(std::ptr::slice_from_raw_parts_mut(start.wrapping_add(self.bytes.start), self.bytes.len()))
    }
}
