//! Buffers that a standard kernel keeps between its own launches.

use crate::{Buffer, Element, Queue, Result};

/// A buffer that is not zeroed. The caller's first launch on it must write all that is ever used of it, even if it faults.
pub(super) fn scratch<T: Element>(queue: &Queue, len: usize) -> Result<Buffer<T>> {
    // SAFETY: this module's callers keep to that, so no element is read before it is written.
    unsafe { queue.uninit(len) }
}
