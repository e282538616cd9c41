//! The load-balanced kernels: one multiplies [`Tiles`](super::tiles::Tiles), the next joins the pieces of long rows.

use super::by_row::{GROUP, group_sum, wide_dot};
use super::tiles::TILE;
use crate::prelude::*;

const TERMS_PER_ITEM: usize = TILE / GROUP;

/// Terms are also summed in runs of this many, so that a long row takes its work-item few steps.
const RUN: usize = 16;

/// Multiplies a tile with all work-items, whatever its rows, and then gives each row to one of them to add up.
#[cl_kernel(grid = tiles.len() / 4 * GROUP, group = GROUP)]
pub(super) fn spmv_tile_per_group<T: Float>(
    g: Group,
    tiles: &[u32],
    row_ptr: &[u32],
    col_idx: &[u32],
    values: &[T],
    x: &[T],
    y: &mut [T],
    partial_sums: &mut [T],
) {
    let item = g.local_id(0);
    let tile = Vector::<u32, 4>::load(tiles, 4 * g.id(0));
    let (start, end, first, rows) = (tile[0], tile[1], tile[2] as usize, tile[3]);

    let mut own = [T::ZERO; TERMS_PER_ITEM];
    if start < end {
        // No branch stands between the loads, so all are in flight at once.
        #[unroll]
        for i in 0..TERMS_PER_ITEM {
            let entry = start + (item + i * GROUP) as u32;
            let inside = entry.min(end - 1) as usize;
            // SAFETY: tiles lie within the entries, `Csr::new` checked every column, and `spmv` the length of `x`.
            let term =
                unsafe { *values.get_unchecked(inside) * *x.get_unchecked(*col_idx.get_unchecked(inside) as usize) };
            own[i] = if entry < end { term } else { T::ZERO };
        }
    }

    let terms = g.local::<[T; TILE]>();
    let run_sums = g.local::<[T; TILE / RUN]>();
    // Terms of a single row need not be kept apart.
    let kept = if rows <= 1 { GROUP } else { TILE };
    if rows <= 1 {
        let mut sum = T::ZERO;
        #[unroll]
        for i in 0..TERMS_PER_ITEM {
            sum += own[i];
        }
        terms[item] = sum;
    } else {
        #[unroll]
        for i in 0..TERMS_PER_ITEM {
            terms[item + i * GROUP] = own[i];
        }
    }
    g.barrier();

    if item < kept / RUN {
        let mut sum = T::ZERO;
        // Work-items start at different places of their runs, and so in different banks.
        #[unroll]
        for i in 0..RUN {
            sum += terms[item * RUN + (i + item / 2) % RUN];
        }
        run_sums[item] = sum;
    }
    g.barrier();

    if rows > 1 {
        let mut row = item as u32;
        while row < rows {
            let at = first + row as usize;
            y[at] = sum_of_range(terms, run_sums, row_ptr[at] - start, row_ptr[at + 1] - start);
            row += GROUP as u32;
        }
    } else if item == 0 {
        let sum = sum_of_range(terms, run_sums, 0, GROUP as u32);
        if rows == 0 {
            partial_sums[first] = sum;
        } else {
            y[first] = sum;
        }
    }
}

#[cl_fn]
fn sum_of_range<T: Float>(terms: &[T; TILE], run_sums: &[T; TILE / RUN], start: u32, end: u32) -> T {
    let mut sum = T::ZERO;
    let mut rest = start;
    if end - start >= 2 * RUN as u32 {
        let (first_run, end_run) = (start.div_ceil(RUN as u32), end / RUN as u32);
        for i in start..first_run * RUN as u32 {
            sum += terms[i as usize];
        }
        for run in first_run..end_run {
            sum += run_sums[run as usize];
        }
        rest = end_run * RUN as u32;
    }
    for i in rest..end {
        sum += terms[i as usize];
    }
    sum
}

#[cl_kernel(grid = split_rows.len() / 3 * GROUP, group = GROUP)]
pub(super) fn spmv_join_per_group<T: Float>(g: Group, split_rows: &[u32], partial_sums: &[T], y: &mut [T]) {
    let (at, item) = (3 * g.id(0), g.local_id(0) as u32);
    let (row, mut piece, end) = (split_rows[at], split_rows[at + 1] + item, split_rows[at + 2]);
    let mut share = T::ZERO;
    while piece < end {
        share += partial_sums[piece as usize];
        piece += GROUP as u32;
    }
    let sum = group_sum(g, share);
    if item == 0 {
        y[row as usize] = sum;
    }
}

#[cl_kernel(grid = tiles.len() / 4, group = 1)]
pub(super) fn spmv_tile_per_item<T: Float>(
    tiles: &[u32],
    row_ptr: &[u32],
    col_idx: &[u32],
    values: &[T],
    x: &[T],
    y: &mut [T],
    partial_sums: &mut [T],
) {
    let tile = Vector::<u32, 4>::load(tiles, 4 * global_id(0));
    let (start, end, first, rows) = (tile[0], tile[1], tile[2] as usize, tile[3] as usize);
    if rows == 0 {
        partial_sums[first] = wide_dot(col_idx, values, x, start, end);
    }
    for row in first..first + rows {
        y[row] = wide_dot(col_idx, values, x, row_ptr[row], row_ptr[row + 1]);
    }
}

#[cl_kernel(grid = split_rows.len() / 3)]
pub(super) fn spmv_join_per_item<T: Float>(split_rows: &[u32], partial_sums: &[T], y: &mut [T]) {
    let at = 3 * global_id(0);
    let mut sum = T::ZERO;
    for piece in split_rows[at + 1]..split_rows[at + 2] {
        sum += partial_sums[piece as usize];
    }
    y[split_rows[at] as usize] = sum;
}
