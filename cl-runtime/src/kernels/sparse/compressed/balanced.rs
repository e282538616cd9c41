//! The load-balanced kernels: each group, or each work-item, multiplies a tile.
//!
//! Only [`Compressed`](super::Compressed) launches them, with a validated matrix, its own tiles and vectors that fit it.

use super::by_row::entries_of;
use super::tiles::{TILE, Tile};
use crate::kernels::clamped::element_mut;
use crate::kernels::sparse::scaling::Scaling;
use crate::kernels::sparse::terms::{GROUP, QUAD, quad_terms, read, strided_dot, wide_dot};
use crate::prelude::*;

/// Each work-item adds up a run of this many terms, so that a long row then takes few steps.
const RUN: usize = TILE / GROUP;

/// A tile's terms, and after them the sum of each run. They share an array, since each one costs barriers.
type Scratch<T> = [T; TILE + GROUP];

/// Multiplies a tile with all work-items, whatever its rows, and then gives each row to one of them to add up.
#[cl_kernel(grid = tiles.len() * GROUP, group = GROUP, link_late)]
pub(super) fn spmv_tile_per_group<T: Float>(
    g: Group,
    tiles: &[Tile],
    row_ptr: &[u32],
    col_idx: &[u32],
    values: &[T],
    x: &[T],
    y: &mut [T],
    partial_sums: &mut [T],
    scaling: Scaling<T>,
) {
    let item = g.local_id(0);
    let tile = tiles[g.id(0)];
    let scratch = g.local::<Scratch<T>>();
    if tile.rows <= 1 {
        // Neighbours take neighbouring entries, whose columns in a long row often share a cache line of `x`.
        let first = tile.start + item as u32;
        scratch[item] = strided_dot::<T, RUN>(col_idx, values, x, first, tile.end, GROUP as u32);
    } else if tile.start < tile.end {
        for i in 0..RUN / QUAD as usize {
            let place = item + i * GROUP;
            // Loading the last quad again is cheaper than a branch, and no row reads those places.
            let quad = (tile.start / QUAD + place as u32).min((tile.end - 1) / QUAD);
            let terms = quad_terms(col_idx, values, x, QUAD * quad);
            terms.store(scratch, QUAD as usize * place);
        }
    }
    g.barrier();

    if tile.rows > 1 || item < GROUP / RUN {
        let halves = Vector::<T, 4>::load(scratch, RUN * item) + Vector::<T, 4>::load(scratch, RUN * item + 4);
        scratch[TILE + item] = halves.sum();
    }
    g.barrier();

    if tile.rows > 1 {
        let mut row = tile.output + item as u32;
        while row < tile.output + tile.rows {
            let (start, end) = entries_of(row_ptr, row);
            let sum = sum_of_range(scratch, start - tile.base(), end - tile.base());
            scaling.update(element_mut(y, row as usize), sum);
            row += GROUP as u32;
        }
    } else if item == 0 {
        let sum = sum_of_range(scratch, 0, GROUP as u32);
        if tile.rows == 0 {
            *element_mut(partial_sums, tile.output as usize) = sum;
        } else {
            scaling.update(element_mut(y, tile.output as usize), sum);
        }
    }
}

/// The sum of the terms `start..end`: single ones up to the first whole run, the runs, and the rest.
#[cl_fn]
fn sum_of_range<T: Float>(scratch: &Scratch<T>, start: u32, end: u32) -> T {
    const STEP: u32 = RUN as u32;
    let runs_start = end.min(start.div_ceil(STEP) * STEP);
    let runs_end = runs_start.max(end / STEP * STEP);
    let mut sum = T::ZERO;
    for i in 0..STEP - 1 {
        if start + i < runs_start {
            sum += read(scratch, start + i);
        }
    }
    for run in runs_start / STEP..runs_end / STEP {
        sum += read(scratch, TILE as u32 + run);
    }
    for i in 0..STEP - 1 {
        if runs_end + i < end {
            sum += read(scratch, runs_end + i);
        }
    }
    sum
}

#[cl_kernel(grid = tiles.len(), group = 1, link_late)]
pub(super) fn spmv_tile_per_item<T: Float>(
    tiles: &[Tile],
    row_ptr: &[u32],
    col_idx: &[u32],
    values: &[T],
    x: &[T],
    y: &mut [T],
    partial_sums: &mut [T],
    scaling: Scaling<T>,
) {
    let tile = tiles[global_id(0)];
    if tile.rows == 0 {
        partial_sums[tile.output as usize] = wide_dot(col_idx, values, x, tile.start, tile.end);
    }
    let mut start = tile.start;
    for row in tile.output..tile.output + tile.rows {
        let (end, mut sum, mut rest) = (read(row_ptr, row + 1), T::ZERO, start as usize);
        // SAFETY: the arrays are those of a validated `Csr`, so a row's entries are in `col_idx` and `values`, and each
        // column is an index of `x`, whose length `spmv` has checked. Clamped loads would halve a CPU's speed.
        unsafe {
            if end - start >= 2 * QUAD {
                let mut sums = Vector::<T, 4>::splat(T::ZERO);
                while rest + 4 <= end as usize {
                    let cols = Vector::<u32, 4>::load_unchecked(col_idx, rest);
                    let factors = std::array::from_fn(|lane| *x.get_unchecked(cols[lane] as usize));
                    sums += Vector::<T, 4>::load_unchecked(values, rest) * Vector::from_array(factors);
                    rest += 4;
                }
                sum = sums.sum();
            }
            for entry in rest..end as usize {
                sum += *values.get_unchecked(entry) * *x.get_unchecked(*col_idx.get_unchecked(entry) as usize);
            }
        }
        scaling.update(element_mut(y, row as usize), sum);
        start = end;
    }
}
