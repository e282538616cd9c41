//! Accesses whose index is clamped to the slice, for indices that come from memory or are too involved to prove.
//!
//! The kernels that use these never pass an index out of range, so the clamp changes nothing. It lets the optimiser drop
//! the check. A check is a branch between two loads, and a GPU then waits for each load in turn.

use crate::prelude::*;

#[cl_fn]
pub(super) fn element<T: Element>(slice: &[T], index: usize) -> T {
    slice[index.min(slice.len().wrapping_sub(1))]
}

#[cl_fn]
pub(super) fn element_mut<T: Element>(slice: &mut [T], index: usize) -> &mut T {
    let last = slice.len().wrapping_sub(1);
    &mut slice[index.min(last)]
}
