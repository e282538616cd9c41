//! The host's counterpart of a device's memory: aligned bytes that several views can share.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::ptr::NonNull;

/// The largest alignment that an element may have: one page, the most that drivers align a mapping to.
pub const MAX_ALIGNMENT: usize = 4096;

pub struct HostBytes {
    base: NonNull<u8>,
    layout: Layout,
    align: usize,
}

// SAFETY: it owns its bytes, and hands out only a raw pointer to them.
unsafe impl Send for HostBytes {}
// SAFETY: as above.
unsafe impl Sync for HostBytes {}

impl HostBytes {
    /// Aligned by hand: the system zeroes an ordinary allocation lazily, but an aligned one at once.
    pub fn zeroed(len: usize) -> Option<Self> {
        let align = alignment_for(len);
        let layout = Layout::array::<u8>(len.checked_add(align)?).ok()?;
        // SAFETY: the size is at least `align`, which is not 0.
        Some(Self { base: NonNull::new(unsafe { alloc_zeroed(layout) })?, layout, align })
    }

    pub fn start(&self) -> *mut u8 {
        self.base.as_ptr().map_addr(|address| address.next_multiple_of(self.align))
    }
}

/// Enough for any element that fits in `len` bytes, up to [`MAX_ALIGNMENT`].
fn alignment_for(len: usize) -> usize {
    len.min(MAX_ALIGNMENT).next_power_of_two()
}

impl Drop for HostBytes {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { dealloc(self.base.as_ptr(), self.layout) }
    }
}
