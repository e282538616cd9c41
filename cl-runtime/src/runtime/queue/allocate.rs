//! Memory for new buffers: from the pool if it has any, or else from the driver or the system.

use std::sync::Arc;

use super::Queue;
use crate::driver::Failure;
use crate::error::{Error, Result};
use crate::lang::Element;
use crate::lang::element::{assert_plain, zeroed};
use crate::runtime::memory::{Allocation, Block, Buffer, HostBytes, MAX_ALIGNMENT, Storage, size_class, stride_on};
use crate::sync::lock;

impl Queue {
    /// A buffer of `len` elements whose numbers are 0, whose `bool`s are `false`, and whose enums are each the variant
    /// with the discriminant 0. An enum that has no such variant is an [`Error::InvalidArgument`].
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        if !const { T::TYPE.has_zero() } {
            let reason = format!("`{}` holds an enum with no discriminant 0: use `upload`", std::any::type_name::<T>());
            return Err(Error::invalid_argument("zeros", reason));
        }
        self.to_overwrite(len)
    }

    /// A zeroed buffer of any type, for a caller that writes all of it.
    pub(crate) fn to_overwrite<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        Ok(Buffer::new(self.allocate::<T>(len)?, 0, len))
    }

    /// [`zeros`](Self::zeros) without the zeroing, which on a GPU takes as long as a small kernel.
    ///
    /// # Safety
    /// Nothing may depend on an element before it is written. Until then it holds anything, such as another buffer's data.
    /// Mind that a kernel which faults may skip its writes, and that later commands run all the same.
    pub unsafe fn uninit<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        let allocation = self.allocate::<T>(len)?;
        if let Some(block) = allocation.block().filter(|_| !self.runs_nothing()) {
            lock(&block.history).stale_bytes = 0;
        }
        Ok(Buffer::new(allocation, 0, len))
    }

    /// Memory that reads as zeros, and that returns to the pool.
    fn allocate<T: Element>(&self, len: usize) -> Result<Arc<Allocation>> {
        let heap = self.heap();
        let bytes = self.bytes_for::<T>(len)?;
        if bytes == 0 {
            return Ok(Allocation::new(heap, None, false));
        }
        let size = size_class(bytes).min(heap.device.max_allocation);
        let reused = lock(&heap.pool).take(size);
        let block = match reused {
            Some(block) => zeroed_again(block, bytes),
            None => {
                let block = Block::new(self.new_storage::<T>(len, size)?, size);
                lock(&heap.pool).count_new(size);
                block
            }
        };
        if let (Storage::Host(host), false) = (&block.storage, T::IS_PLAIN) {
            // SAFETY: the block is aligned for a `T`, holds `len` of them, and has no other user.
            (0..len).for_each(|at| unsafe { host.start().cast::<T>().add(at).write(zeroed()) });
        }
        Ok(Allocation::new(heap, Some(block), true))
    }

    /// Zeroed pinned memory, which is in no pool. On the host it is ordinary memory.
    pub(super) fn allocate_pinned<T: Element>(&self, len: usize) -> Result<Arc<Allocation>> {
        const { assert_plain::<T>() };
        let (Some(stream), bytes @ 1..) = (self.stream(), self.bytes_for::<T>(len)?) else {
            return self.allocate::<T>(len);
        };
        let memory = stream.context.pinned(bytes).map_err(|failure| self.explain::<T>(len, failure))?;
        if !memory.bytes().cast::<T>().is_aligned() {
            return Err(self.no_room::<T>(len, "the driver's memory is not aligned for the element".to_owned()));
        }
        Ok(Allocation::new(self.heap(), Some(Block::new(Storage::Pinned(memory), bytes)), false))
    }

    fn bytes_for<T: Element>(&self, len: usize) -> Result<usize> {
        if align_of::<T>() > MAX_ALIGNMENT {
            return Err(self.no_room::<T>(len, format!("an element is aligned to at most {MAX_ALIGNMENT} bytes")));
        }
        let limit = self.device().max_allocation;
        let bytes = len.checked_mul(stride_on::<T>(self.device())).filter(|bytes| *bytes <= limit);
        bytes.ok_or_else(|| self.no_room::<T>(len, format!("one buffer is at most {limit} bytes there")))
    }

    fn new_storage<T: Element>(&self, len: usize, size: usize) -> Result<Storage> {
        match self.stream() {
            Some(stream) => {
                let explain = |failure| self.explain::<T>(len, failure);
                if !stream.context.has_room_for(size).map_err(explain)? {
                    return Err(self.device_full::<T>(len, "the rest is too little"));
                }
                stream.allocate(size).map(Storage::Device).map_err(explain)
            }
            None => {
                let after_trim = || self.trim().ok().and_then(|()| HostBytes::zeroed(size));
                let host = HostBytes::zeroed(size).or_else(after_trim);
                host.map(Storage::Host).ok_or_else(|| self.no_room::<T>(len, "the system has no room".to_owned()))
            }
        }
    }

    /// Adds the sizes to a driver's failure, if it says that memory is full.
    fn explain<T: Element>(&self, len: usize, failure: Failure) -> Error {
        if failure.is_out_of_memory() { self.device_full::<T>(len, &failure.to_string()) } else { failure.into() }
    }

    fn device_full<T: Element>(&self, len: usize, detail: &str) -> Error {
        let live = self.stream().map_or(0, |stream| stream.context.live_bytes());
        let memory = self.device().memory.unwrap_or_default();
        self.no_room::<T>(len, format!("buffers hold {live} of its {memory} bytes, and {detail}"))
    }

    fn no_room<T: Element>(&self, len: usize, reason: String) -> Error {
        Error::Allocation {
            len,
            element_size: stride_on::<T>(self.device()),
            device: self.device().name.clone(),
            reason,
        }
    }
}

/// Hides the last buffer's data in a block from the pool. On a device that is left to the block's first command, which
/// can skip it if it overwrites the bytes anyway.
fn zeroed_again(block: Block, bytes: usize) -> Block {
    match &block.storage {
        // SAFETY: an idle block has no other user, and its size class holds `bytes`.
        Storage::Host(host) => unsafe { host.start().write_bytes(0, bytes) },
        _ => lock(&block.history).stale_bytes = bytes,
    }
    block
}
