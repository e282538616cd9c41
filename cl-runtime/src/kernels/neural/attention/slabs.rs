//! The two matrix products of a tile, a slab at a time: from global memory to local memory, and on to the registers.
//!
//! The left factor has a row of local memory for each step of the sum, with an element for each query. The right one
//! has an element for each key, or each column of the values.

use crate::prelude::*;

/// The steps of a sum that one slab covers.
pub(super) const DEPTH: usize = 8;
/// Elements added to each row of a slab, so that transposing stores fall in different banks.
pub(super) const PADDING: usize = 4;

pub(super) type Quad<T> = Vector<T, 4>;
pub(super) type Slab<T, const ROW: usize> = [[T; ROW]; DEPTH];
/// A number for each of a work-item's queries, which come in runs of 4.
pub(super) type Column<T, const QUADS: usize> = [Quad<T>; QUADS];
/// A work-item's columns come in runs of 4 too, which are spread evenly over the tile.
pub(super) type Sums<T, const QUADS: usize, const COLUMNS: usize> = [Column<T, QUADS>; COLUMNS];
/// A work-item's part of a slab on its way to local memory. The second is unused where one covers the slab.
pub(super) type Share<T> = [Quad<T>; 2];

/// Where the `run`th of a work-item's `RUNS` runs of 4 starts, in a padded row.
#[cl_fn]
pub(super) fn run_start<const RUNS: usize, const ROW: usize>(place: usize, run: usize) -> usize {
    run * ((ROW - PADDING) / RUNS) + 4 * place
}

#[cl_fn]
pub(super) fn read<T: Float, const RUNS: usize, const ROW: usize>(row: &[T; ROW], place: usize) -> [Quad<T>; RUNS] {
    let mut runs = [Quad::<T>::splat(T::ZERO); RUNS];
    #[unroll]
    for run in 0..RUNS {
        runs[run] = Quad::<T>::load(row, run_start::<RUNS, ROW>(place, run));
    }
    runs
}

#[cl_fn]
pub(super) fn write<T: Float, const RUNS: usize, const ROW: usize>(
    row: &mut [T; ROW],
    place: usize,
    runs: [Quad<T>; RUNS],
) {
    #[unroll]
    for run in 0..RUNS {
        runs[run].store(row, run_start::<RUNS, ROW>(place, run));
    }
}

#[cl_fn]
pub(super) fn add_products<T: Float, const QUADS: usize, const RUNS: usize, const COLUMNS: usize>(
    sums: &mut Sums<T, QUADS, COLUMNS>,
    left: Column<T, QUADS>,
    right: [Quad<T>; RUNS],
) {
    #[unroll]
    for col in 0..COLUMNS {
        let factor = Quad::<T>::splat(right[col / 4][col % 4]);
        #[unroll]
        for quad in 0..QUADS {
            sums[col][quad] = left[quad].mul_add(factor, sums[col][quad]);
        }
    }
}

/// `line[at..at + 4]`, with zeros past the end. `ALIGNED` promises that 4 divides both `at` and the length.
#[cl_fn]
fn quad_at<T: Float, const ALIGNED: bool>(line: &[T], at: usize) -> Quad<T> {
    let mut quad = Quad::<T>::splat(T::ZERO);
    if !ALIGNED {
        #[unroll]
        for lane in 0..4 {
            if at + lane < line.len() {
                quad[lane] = line[at + lane];
            }
        }
    } else if at & !3 < line.len().saturating_sub(3) {
        quad = Quad::<T>::load(line, at & !3);
    }
    quad
}

/// The rows of queries or keys that a work-item fetches, in a tile that starts at `first`. Past the last row that one
/// stands in, and what is made of it is masked or not stored.
#[cl_fn]
pub(super) fn rows_to_fetch<T: Float, const ALIGNED: bool>(
    matrix: &[T],
    (rows, size, pitch): (usize, usize, usize),
    first: usize,
    (item, items): (usize, usize),
) -> [&[T]; 2] {
    let size = if ALIGNED { size & !3 } else { size };
    let (upper, lower) = ((first + item / 2).min(rows - 1) * pitch, (first + (item + items) / 2).min(rows - 1) * pitch);
    let mask = if ALIGNED { !3 } else { !0 };
    [&matrix[upper & mask..][..size], &matrix[lower & mask..][..size]]
}

#[cl_fn]
pub(super) fn fetch_rows<T: Float, const ALIGNED: bool>(rows: [&[T]; 2], slab: usize, item: usize) -> Share<T> {
    let at = slab * DEPTH + item % 2 * 4;
    [quad_at::<T, ALIGNED>(rows[0], at), quad_at::<T, ALIGNED>(rows[1], at)]
}

/// The quads of a share that are in use.
#[cl_fn]
fn parts<const ROW: usize>(items: usize) -> usize {
    (2 * (ROW - PADDING)).div_ceil(items)
}

/// Whether a slab has too few quads for this work-item to get one.
#[cl_fn]
fn is_spare<const ROW: usize>(item: usize, items: usize) -> bool {
    items > 2 * (ROW - PADDING) && item >= 2 * (ROW - PADDING)
}

#[cl_fn]
pub(super) fn stash_transposed<T: Float, const ROW: usize>(
    slab: &mut Slab<T, ROW>,
    share: Share<T>,
    (item, items): (usize, usize),
) {
    #[unroll]
    for part in 0..parts::<ROW>(items) {
        if is_spare::<ROW>(item, items) {
            break;
        }
        #[unroll]
        for lane in 0..4 {
            slab[item % 2 * 4 + lane][(item + part * items) / 2] = share[part][lane];
        }
    }
}

/// The row and the column in a slab of values where a part of a work-item's share lies.
#[cl_fn]
pub(super) fn value_position<const ROW: usize>(part: usize, (item, items): (usize, usize)) -> (usize, usize) {
    let quads = (ROW - PADDING) / 4;
    (item / quads + part * (items / quads), item % quads * 4)
}

/// `at` is where the first part starts in `value`, whose rows are `pitch` apart. A quad that reaches past its row
/// gets what follows that, for columns that are not stored.
#[cl_fn]
pub(super) fn fetch_values<T: Float, const ROW: usize, const ALIGNED: bool>(
    value: &[T],
    at: usize,
    pitch: usize,
    items: usize,
) -> Share<T> {
    let rows_apart = value_position::<ROW>(1, (0, items)).0;
    [quad_at::<T, ALIGNED>(value, at), quad_at::<T, ALIGNED>(value, at + rows_apart * pitch)]
}

#[cl_fn]
pub(super) fn stash_values<T: Float, const ROW: usize>(
    slab: &mut Slab<T, ROW>,
    share: Share<T>,
    (item, items): (usize, usize),
) {
    #[unroll]
    for part in 0..parts::<ROW>(items) {
        if is_spare::<ROW>(item, items) {
            break;
        }
        let (row, col) = value_position::<ROW>(part, (item, items));
        share[part].store(&mut slab[row], col);
    }
}
