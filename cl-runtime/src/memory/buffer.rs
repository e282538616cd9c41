//! Typed memory on a queue's device.

use std::fmt;

use super::Block;
use crate::driver::{Memory, is_out_of_memory};
use crate::{Element, Error, Queue, Result};

/// Elements in the memory of a device, made by [`Queue::upload`] or [`Queue::zeros`].
///
/// It belongs to that queue and its clones. It can be dropped while kernels that use it are still to run.
pub struct Buffer<T> {
    len: usize,
    queue: Queue,
    /// The elements, if the queue is the host's.
    host: Vec<T>,
    /// `None` on the host, and for no bytes.
    block: Option<Block>,
}

impl<T> Buffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(crate) fn queue(&self) -> &Queue {
        &self.queue
    }

    pub(crate) fn memory(&self) -> Option<&Memory> {
        self.block.as_ref().map(|block| &block.memory)
    }
}

impl<T: Element> Buffer<T> {
    /// Zeroed, unless there are `contents`.
    pub(crate) fn new(queue: &Queue, len: usize, contents: Option<&[T]>) -> Result<Self> {
        let limit = queue.device().max_allocation;
        let bytes = len.checked_mul(size_of::<T>()).filter(|bytes| *bytes <= limit);
        let bytes = bytes.ok_or_else(|| {
            no_room::<T>(queue.device().name(), len, format!("one buffer is at most {limit} bytes there"))
        })?;
        let mut buffer = Self { len, queue: queue.clone(), host: Vec::new(), block: None };
        match queue.stream() {
            None => {
                buffer.host = host_zeros(len)?;
                contents.inspect(|contents| buffer.host.copy_from_slice(contents));
            }
            Some(_) if bytes == 0 => {}
            Some(stream) => {
                let block = stream.pool.take(bytes, |memory| match contents {
                    Some(contents) => stream.commands.write(memory, bytemuck::cast_slice(contents)),
                    None => stream.commands.zero(memory, bytes),
                });
                let explain = |error| {
                    if is_out_of_memory(&error) {
                        no_room::<T>(queue.device().name(), len, error.to_string())
                    } else {
                        error
                    }
                };
                buffer.block = Some(block.map_err(explain)?);
            }
        }
        Ok(buffer)
    }

    pub(crate) fn to_vec(&self) -> Result<Vec<T>> {
        let mut elements = host_zeros(self.len)?;
        match (self.queue.stream(), self.memory()) {
            (Some(stream), Some(memory)) => stream.commands.read(memory, bytemuck::cast_slice_mut(&mut elements))?,
            (Some(_), None) => {}
            (None, _) => elements.copy_from_slice(&self.host),
        }
        Ok(elements)
    }
}

fn host_zeros<T: Element>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| no_room::<T>("host", len, "the system has no room".to_owned()))
}

fn no_room<T>(device: &str, len: usize, reason: String) -> Error {
    Error::Allocation { len, element_size: size_of::<T>(), device: device.to_owned(), reason }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if let (Some(block), Some(stream)) = (self.block.take(), self.queue.stream()) {
            stream.pool.give_back(block);
        }
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Buffer<{}> of {} on {}", std::any::type_name::<T>(), self.len, self.queue.device().name())
    }
}

#[doc(hidden)]
pub fn on_host<T>(buffer: &Buffer<T>) -> &[T] {
    &buffer.host
}

#[doc(hidden)]
pub fn on_host_mut<T>(buffer: &mut Buffer<T>) -> &mut [T] {
    &mut buffer.host
}
