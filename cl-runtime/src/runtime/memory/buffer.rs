//! Typed memory on a device.

use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;

use super::{Access, Allocation, BufferUse};
use crate::driver::{Device, DeviceKind};
use crate::lang::Element;

/// Elements in the memory of a device, made by [`Queue::upload`](crate::Queue::upload) or
/// [`Queue::zeros`](crate::Queue::zeros).
///
/// Every queue of that device can use it. It can be dropped while kernels that use it are still to run.
// `repr(C)` lets a launch read the buffer of any `Reader` as one of bytes.
#[repr(C)]
pub struct Buffer<T> {
    pub(crate) allocation: Arc<Allocation>,
    /// Where a view starts in the allocation, in bytes. It is a multiple of the element's alignment.
    pub(super) start: usize,
    pub(super) len: usize,
    /// The bytes from one element to the next. They can differ between the host and a device.
    pub(super) stride: usize,
    element: PhantomData<T>,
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

    /// The elements must lie within the allocation.
    pub(crate) fn new(allocation: Arc<Allocation>, start: usize, len: usize) -> Self
    where
        T: Element,
    {
        Self { stride: stride_on::<T>(allocation.heap.device), allocation, start, len, element: PhantomData }
    }

    /// All of the buffer, as the parameter `name` of a command.
    pub(crate) fn used(&self, name: &'static str, access: Access) -> BufferUse<'_> {
        BufferUse { name, allocation: &self.allocation, bytes: self.start..self.start + self.len * self.stride, access }
    }

    /// The elements of a buffer in the host's memory.
    pub(crate) fn elements(&self) -> *mut [T] {
        let used = self.used("", Access::Read);
        assert!(used.memory().is_none(), "a device's buffer has no address on the host");
        std::ptr::slice_from_raw_parts_mut(
            used.on_host().map_or(NonNull::dangling().as_ptr(), <*mut _>::cast),
            self.len,
        )
    }
}

pub(crate) fn stride_on<T: Element>(device: &Device) -> usize {
    if device.kind == DeviceKind::Host { size_of::<T>() } else { T::STRIDE }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let element = std::any::type_name::<T>();
        let device = self.allocation.heap.device.name();
        write!(formatter, "Buffer<{element}> of {} on {device}", self.len)
    }
}

/// Only for a launch on the host, which has claimed its buffers. It is not `unsafe`, so that kernels can be written
/// in crates that forbid that.
#[doc(hidden)]
pub fn on_host<T>(buffer: &Buffer<T>) -> &[T] {
    // SAFETY: the bytes are aligned, they hold valid elements from the allocation on, and the claim keeps writers away.
    unsafe { &*buffer.elements() }
}

#[doc(hidden)]
pub fn on_host_mut<T>(buffer: &mut Buffer<T>) -> &mut [T] {
    // SAFETY: as above, and the claim keeps readers away too.
    unsafe { &mut *buffer.elements() }
}
