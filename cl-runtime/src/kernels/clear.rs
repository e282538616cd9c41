//! Zeroing a buffer.

use crate::prelude::*;
use crate::{DeviceKind, Result};

/// The widest store of a GPU.
const STORE_BYTES: usize = 16;
/// A CPU's work-item writes a page, where a GPU's makes one store.
const CPU_STORES: usize = 256;

/// Sets every byte of the buffer to zero. For elements with padding, a `bool` or an enum, use [`Queue::fill`].
///
/// ```
/// use cl_runtime::{kernels::clear, prelude::*};
///
/// let q = Queue::auto()?;
/// let mut buffer = q.upload(&[15i16, 30, 21])?;
/// clear.launch(&q, &mut buffer)?;
/// assert_eq!(q.read(&buffer)?, [0, 0, 0]);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
pub fn clear<T: Element>(queue: &Queue, buffer: &mut Buffer<T>) -> Result<()> {
    let _name = queue.named("clear");
    queue.overwrite_with(buffer, |buffer| match queue.device().kind() {
        DeviceKind::Cpu | DeviceKind::Host => clear_bytes::<T, CPU_STORES>(queue, buffer),
        _ => clear_bytes::<T, 1>(queue, buffer),
    })
}

#[cl_kernel(grid = (buffer.len() * size_of::<T>()).div_ceil(STORES * STORE_BYTES), link_late)]
fn clear_bytes<T: Element, const STORES: usize>(buffer: &mut [T]) {
    let bytes = as_bytes_mut(buffer);
    let start = global_id(0) * STORES * STORE_BYTES;
    if start + STORES * STORE_BYTES <= bytes.len() {
        for store in 0..STORES {
            Vector::<u8, STORE_BYTES>::splat(0).store(bytes, start + store * STORE_BYTES);
        }
    } else {
        bytes[start..].fill(0);
    }
}
