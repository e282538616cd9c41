//! The softmax of a tile, in a work-item's registers: from scores to weights, and from weighted sums to results.

use super::slabs::{Column, Quad, Slab, Sums, read, run_start};
use crate::prelude::*;

/// The greatest magnitude among the scores, or `largest` if that is greater.
#[cl_fn]
pub(super) fn largest_score<T: Float, const QUADS: usize, const COLUMNS: usize>(
    mut largest: T,
    scores: &Sums<T, QUADS, COLUMNS>,
) -> T {
    #[unroll]
    for i in 0..COLUMNS * QUADS {
        let [a, b, c, d] = scores[i / QUADS][i % QUADS].to_array();
        largest = largest.max(a.abs().max(b.abs()).max(c.abs().max(d.abs())));
    }
    largest
}

/// The greatest score of each query, counting its `peaks` so far.
#[cl_fn]
pub(super) fn raise_peaks<T: Float, const QUADS: usize, const COLUMNS: usize>(
    mut peaks: Column<T, QUADS>,
    scores: &Sums<T, QUADS, COLUMNS>,
) -> Column<T, QUADS> {
    #[unroll]
    for col in 0..COLUMNS {
        peaks = greater(peaks, scores[col]);
    }
    peaks
}

#[cl_fn]
fn greater<T: Float, const QUADS: usize>(mut a: Column<T, QUADS>, b: Column<T, QUADS>) -> Column<T, QUADS> {
    #[unroll]
    for i in 0..4 * QUADS {
        a[i / 4][i % 4] = a[i / 4][i % 4].max(b[i / 4][i % 4]);
    }
    a
}

/// The greatest of the peaks, or else the sum of the totals, that the `across` work-items with the same queries have
/// left in `posts`.
#[cl_fn]
pub(super) fn combine<T: Float, const QUADS: usize, const ROW: usize, const PEAKS: bool>(
    posts: &[Slab<T, ROW>; 2],
    across: usize,
    y: usize,
) -> Column<T, QUADS> {
    let mut all = read::<T, QUADS, ROW>(&posts[0][0], y);
    #[unroll]
    for x in 1..across {
        let one = read::<T, QUADS, ROW>(&posts[x % 2][x / 2], y);
        if PEAKS {
            all = greater(all, one);
        } else {
            #[unroll]
            for quad in 0..QUADS {
                all[quad] += one[quad];
            }
        }
    }
    all
}

/// Hides from the work-item's query `i` the keys of the tile from the `seen`th on.
#[cl_fn]
pub(super) fn mask<T: Float, const QUADS: usize, const RUNS: usize, const COLUMNS: usize, const ROW: usize>(
    scores: &mut Sums<T, QUADS, COLUMNS>,
    i: usize,
    seen: u32,
    x: usize,
) {
    #[unroll]
    for col in 0..COLUMNS {
        if (run_start::<RUNS, ROW>(x, col / 4) + col % 4) as u32 >= seen {
            scores[col][i / 4][i % 4] = T::NEG_INFINITY;
        }
    }
}

/// 2 to the power of each difference.
#[cl_fn]
pub(super) fn powers<T: Float, const QUADS: usize>(
    mut scores: Column<T, QUADS>,
    peaks: Column<T, QUADS>,
) -> Column<T, QUADS> {
    #[unroll]
    for i in 0..4 * QUADS {
        scores[i / 4][i % 4] = (scores[i / 4][i % 4] - peaks[i / 4][i % 4]).exp2();
    }
    scores
}

#[cl_fn]
pub(super) fn rescale<T: Float, const QUADS: usize, const COLUMNS: usize>(
    sums: &mut Sums<T, QUADS, COLUMNS>,
    factors: Column<T, QUADS>,
) {
    #[unroll]
    for i in 0..COLUMNS * QUADS {
        sums[i / QUADS][i % QUADS] *= factors[i % QUADS];
    }
}

/// Writes the results of the work-item's query `i` to what there is of its columns in `line`. Returns whether
/// they are finite and have any weight.
#[cl_fn]
pub(super) fn store<T: Float, const QUADS: usize, const RUNS: usize, const COLUMNS: usize, const ROW: usize>(
    line: &mut [T],
    sums: &Sums<T, QUADS, COLUMNS>,
    i: usize,
    total: T,
    x: usize,
) -> bool {
    let factor = total.recip();
    let mut is_sound = total > T::ZERO;
    #[unroll]
    for run in 0..RUNS {
        let (at, mut quad) = (run_start::<RUNS, ROW>(x, run), Quad::<T>::splat(T::ZERO));
        #[unroll]
        for lane in 0..4 {
            quad[lane] = if total == T::ZERO { T::ZERO } else { sums[4 * run + lane][i / 4][i % 4] * factor };
            is_sound &= quad[lane].is_finite();
        }
        if at + 4 <= line.len() {
            quad.store(line, at);
        } else {
            #[unroll]
            for lane in 0..3 {
                if at + lane < line.len() {
                    line[at + lane] = quad[lane];
                }
            }
        }
    }
    is_sound
}
