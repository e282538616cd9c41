//! The product of the blocks, a group to each.

#![expect(clippy::needless_range_loop, reason = "counted loops unroll, which keeps the arrays in registers")]

use super::{BATCH, Block, Output, Place, SLOTS, STEP};
use crate::kernels::clamped::{element, element_mut};
use crate::kernels::sparse::scaling::Scaling;
use crate::kernels::sparse::terms::read;
use crate::prelude::*;

/// Outputs whose loads a work-item has in flight at once.
const OUTPUTS: usize = 6;

/// A work-item's entries in a batch of steps.
#[derive(Clone, Copy, ClType)]
struct Batch<T: Float> {
    bases: [u32; BATCH],
    places: [u32; BATCH],
    values: [T; BATCH],
}

#[cl_fn]
fn load<T: Float>(bases: &[u32], places: &[u32], values: &[T], batch: u32, item: usize) -> Batch<T> {
    let mut loaded = Batch { bases: [0; BATCH], places: [0; BATCH], values: [T::ZERO; BATCH] };
    let first = batch as usize * (BATCH * STEP) + item;
    for i in 0..BATCH {
        loaded.bases[i] = element(bases, batch as usize * BATCH + i);
        loaded.places[i] = element(places, first + i * STEP);
        loaded.values[i] = element(values, first + i * STEP);
    }
    loaded
}

/// Only [`ColumnSorted`](super::ColumnSorted) launches it, with its own arrays and vectors that fit them.
/// No two entries of a step share a slot, but only the layout knows that. The optimiser would make a `+=` atomic, which
/// takes a third longer, and it does not look into inline C.
// SAFETY: the C is the body.
#[cl_fn(unsafe(opencl = "return sum + term;"))]
fn owned_sum<T: Float>(sum: T, term: T) -> T {
    sum + term
}

#[cl_kernel(grid = blocks.len() * STEP, group = STEP, link_late)]
pub(super) fn spmv_column_sorted<T: Float>(
    g: Group,
    blocks: &[Block],
    bases: &[u32],
    places: &[u32],
    values: &[T],
    outputs: &[u64],
    x: &[T],
    y: &mut [T],
    partial_sums: &mut [T],
    scaling: Scaling<T>,
) {
    let (block, item) = (blocks[g.id(0)], g.local_id(0));
    let mut next = load(bases, places, values, block.first_batch, item);
    let sums = g.local::<[T; SLOTS]>();
    let (mut slots, mut terms) = ([SLOTS as u32; BATCH], [T::ZERO; BATCH]);
    // Each pass adds up one batch while it fetches `x` for the next, and the entries of the one after that.
    for batch in block.first_batch..block.end_batch + 1 {
        let (current, mut factors) = (next, [T::ZERO; BATCH]);
        // The branch also keeps a compiler from moving the loads past the barriers, where nothing would hide their wait.
        if batch < block.end_batch {
            for i in 0..BATCH {
                factors[i] = read(x, current.bases[i] + Place(current.places[i]).offset());
            }
            next = load(bases, places, values, (batch + 1).min(block.end_batch - 1), item);
        }
        for i in 0..BATCH {
            if slots[i] < SLOTS as u32 {
                sums[slots[i] as usize] = owned_sum(sums[slots[i] as usize], terms[i]);
            }
            g.barrier();
        }
        for i in 0..BATCH {
            slots[i] = Place(current.places[i]).slot();
            terms[i] = current.values[i] * factors[i];
        }
    }

    let mut first = block.first_output + item as u32;
    while first < block.end_output {
        let mut own = [0u64; OUTPUTS];
        for i in 0..OUTPUTS {
            own[i] = read(outputs, (first + (i * STEP) as u32).min(block.end_output - 1));
        }
        for i in 0..OUTPUTS {
            if first + ((i * STEP) as u32) < block.end_output {
                let (output, mut sum) = (Output::from_bits(own[i]), T::ZERO);
                #[unroll(4)]
                for slot in u32::from(output.first_slot)..u32::from(output.end_slot) {
                    sum += read(sums, slot);
                }
                if block.has_pieces == 1 {
                    *element_mut(partial_sums, output.index as usize) = sum;
                } else {
                    scaling.update(element_mut(y, output.index as usize), sum);
                }
            }
        }
        first += (OUTPUTS * STEP) as u32;
    }
}
