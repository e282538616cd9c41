//! The product of the slices, a row to each work-item.

use super::{BATCH, LANES, Slice, Step};
use crate::kernels::sparse::scaling::Scaling;
use crate::kernels::sparse::terms::{GROUP, read};
use crate::prelude::*;

/// Only [`Sliced`](super::Sliced) launches it, with its own arrays and vectors that fit them.
#[cl_kernel(grid = y.len(), group = GROUP, link_late)]
pub(super) fn spmv_sliced<T: Float>(
    slices: &[Slice],
    steps: &[u64],
    offsets: &[u16],
    values: &[T],
    x: &[T],
    y: &mut [T],
    scaling: Scaling<T>,
) {
    let row = global_id(0) as u32;
    let slice = slices[(row / LANES) as usize];
    let sum = match slice.offset_words {
        0 => row_sum::<T, 0>(slice, row, steps, offsets, values, x),
        1 => row_sum::<T, 1>(slice, row, steps, offsets, values, x),
        _ => row_sum::<T, 2>(slice, row, steps, offsets, values, x),
    };
    scaling.update(&mut y[row as usize], sum);
}

/// A row that has no entry in a step loads its neighbour's and drops it: a branch would make each load wait for the last.
///
/// The slice is the row's, with `WORDS` offset words. Its steps come in whole batches.
#[cl_fn]
fn row_sum<T: Float, const WORDS: u32>(
    slice: Slice,
    row: u32,
    steps: &[u64],
    offsets: &[u16],
    values: &[T],
    x: &[T],
) -> T {
    let lane = row % LANES;
    let own_bit = 1u32 << lane;
    let (mut first, mut next_value, mut next_offset) = (slice.first_step, slice.first_value, slice.first_offset);
    let (mut sum, mut col) = (T::ZERO, 0u32);
    while first < slice.first_step + u32::from(slice.steps) {
        let (mut present, mut cols, mut factors) = ([false; BATCH], [0u32; BATCH], [T::ZERO; BATCH]);
        for i in 0..BATCH {
            let step = Step::from_bits(read(steps, first + i as u32));
            let (before, count) = ((step.rows & (own_bit - 1)).count_ones(), step.rows.count_ones());
            present[i] = step.rows & own_bit != 0;
            factors[i] = read(values, next_value + before);
            next_value += count;
            let mut offset = lane;
            if WORDS > 0 {
                offset = u32::from(read(offsets, next_offset + WORDS * before));
            }
            if WORDS > 1 {
                offset |= u32::from(read(offsets, next_offset + WORDS * before + 1)) << 16;
            }
            next_offset += if step.continues { 0 } else { WORDS * count };
            col = if WORDS > 0 && step.continues { col + 1 } else { step.column(row - lane, offset) };
            cols[i] = col;
        }
        for i in 0..BATCH {
            let term = factors[i] * read(x, if present[i] { cols[i] } else { 0 });
            sum += if present[i] { term } else { T::ZERO };
        }
        first += BATCH as u32;
    }
    sum
}
