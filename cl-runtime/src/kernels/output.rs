//! What a product in the manner of BLAS does to the poison in its output.

use crate::Result;
use crate::prelude::*;

/// Runs `work`, which computes `out = .. + beta out`. With a `beta` of 0 that overwrites `out`.
pub(super) fn write_scaled<T: Element, F: Float>(
    queue: &Queue,
    out: &mut Buffer<T>,
    beta: F,
    work: impl FnOnce(&mut Buffer<T>) -> Result<()>,
) -> Result<()> {
    if beta == F::ZERO { queue.overwrite_with(out, work) } else { queue.update_with(out, work) }
}
