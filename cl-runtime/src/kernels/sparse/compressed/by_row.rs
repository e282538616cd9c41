//! The kernels that give each row to one work-item, or to several.
//!
//! Only [`Compressed`](super::Compressed) launches them, with the arrays of a validated matrix and vectors that fit it.

use crate::kernels::sparse::scaling::Scaling;
use crate::kernels::sparse::terms::{GROUP, QUAD, group_sum, quad_terms, read, strided_dot, wide_dot};
use crate::prelude::*;

#[cl_fn]
pub(super) fn entries_of(row_ptr: &[u32], row: u32) -> (u32, u32) {
    (read(row_ptr, row), read(row_ptr, row + 1))
}

#[cl_kernel(grid = y.len(), link_late)]
pub(super) fn spmv_row_per_item<T: Float>(
    row_ptr: &[u32],
    col_idx: &[u32],
    values: &[T],
    x: &[T],
    y: &mut [T],
    scaling: Scaling<T>,
) {
    let row = global_id(0);
    let (start, end) = entries_of(row_ptr, row as u32);
    let sum = strided_dot::<T, 1>(col_idx, values, x, start, end, 1);
    scaling.update(&mut y[row], sum);
}

#[cl_kernel(grid = y.len() * GROUP, group = GROUP, link_late)]
pub(super) fn spmv_row_per_group<T: Float>(
    g: Group,
    row_ptr: &[u32],
    col_idx: &[u32],
    values: &[T],
    x: &[T],
    y: &mut [T],
    scaling: Scaling<T>,
) {
    let (row, item) = (g.id(0), g.local_id(0) as u32);
    let (start, end) = entries_of(row_ptr, row as u32);
    let share = strided_dot::<T, 4>(col_idx, values, x, start + item, end, GROUP as u32);
    let sum = group_sum(g, share);
    if item == 0 {
        scaling.update(&mut y[row], sum);
    }
}

#[cl_kernel(grid = y.len(), link_late)]
pub(super) fn spmv_vectorized<T: Float>(
    row_ptr: &[u32],
    col_idx: &[u32],
    values: &[T],
    x: &[T],
    y: &mut [T],
    scaling: Scaling<T>,
) {
    let row = global_id(0);
    let (start, end) = entries_of(row_ptr, row as u32);
    let sum = wide_dot(col_idx, values, x, start, end);
    scaling.update(&mut y[row], sum);
}

/// Gives each row to `LANES` work-items, a divisor of the group.
#[cl_kernel(grid = y.len() * LANES, group = GROUP, link_late)]
pub(super) fn spmv_vectorized_lanes<T: Float, const LANES: usize>(
    g: Group,
    row_ptr: &[u32],
    col_idx: &[u32],
    values: &[T],
    x: &[T],
    y: &mut [T],
    scaling: Scaling<T>,
) {
    let (first_row, item) = (g.id(0) * (GROUP / LANES), g.local_id(0));
    let (row, lane) = (first_row + item / LANES, (item % LANES) as u32);
    let mut share = T::ZERO;
    if row < y.len() {
        let (start, end) = entries_of(row_ptr, row as u32);
        // A GPU's wide load must be aligned, so the first and last reach into the neighbouring rows.
        let mut quad = start / QUAD + lane;
        while QUAD * quad < end {
            let terms = quad_terms(col_idx, values, x, QUAD * quad);
            for i in 0..QUAD {
                let entry = QUAD * quad + i;
                share += if start <= entry && entry < end { terms[i as usize] } else { T::ZERO };
            }
            quad += LANES as u32;
        }
    }
    let shares = g.local::<[T; GROUP]>();
    shares[item] = share;
    g.barrier();
    if item < GROUP / LANES && first_row + item < y.len() {
        let mut sum = T::ZERO;
        for i in 0..LANES {
            sum += shares[item * LANES + i];
        }
        scaling.update(&mut y[first_row + item], sum);
    }
}
