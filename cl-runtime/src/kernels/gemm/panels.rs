//! The GEMM for CPUs and the host, with no barrier or local memory. A work-item makes a block of C two vectors wide:
//! it copies a panel of B that stays in the first-level cache, and passes over it with a few rows of A at a time.

use super::edges::{is_inside, load_padded, update};
use crate::prelude::*;

/// Rows of A in one pass: with two vectors each, they take 12 of a CPU's 16 vector registers.
const PASS_ROWS: usize = 6;
/// Rows of C for one work-item: enough to pay for copying the panel.
const BLOCK_ROWS: usize = 64 * PASS_ROWS;
/// Rows of B in a panel.
const DEPTH: usize = 256;

/// `FUSED` is for hardware that has `mul_add`. Elsewhere that is a slow library call.
#[cl_kernel(grid = m.div_ceil(BLOCK_ROWS) * n.div_ceil(2 * LANES), group = 1)]
pub(super) fn gemm_panels<T: Float, const LANES: usize, const FUSED: bool>(
    a: &[T],
    b: &[T],
    c: &mut [T],
    m: usize,
    n: usize,
    k: usize,
    alpha: T,
    beta: T,
) where
    Lanes<LANES>: VectorWidth,
{
    let blocks_across = n.div_ceil(2 * LANES);
    let (top, left) = (global_id(0) / blocks_across * BLOCK_ROWS, global_id(0) % blocks_across * 2 * LANES);
    let passes = (m - top).min(BLOCK_ROWS).div_ceil(PASS_ROWS);
    let zero = Vector::<T, LANES>::splat(T::ZERO);
    let mut panel = [[zero; 2]; DEPTH];

    // With k = 0, one empty panel still scales C.
    for index in 0..k.div_ceil(DEPTH).max(1) {
        let start = index * DEPTH;
        let depth = (k - start).min(DEPTH);
        for d in 0..depth {
            let line = &b[(start + d) * n..][..n];
            for j in 0..2 {
                panel[d][j] = load::<T, LANES>(line, left + j * LANES);
            }
        }
        let keep = if index == 0 { beta } else { T::ONE };
        for pass in 0..passes {
            let first_row = top + pass * PASS_ROWS;
            let rows = (m - first_row).min(PASS_ROWS);
            let sums = multiply::<T, LANES, FUSED>(&a[first_row * k + start..], rows, k, &panel[..depth]);
            for i in 0..rows {
                let line = &mut c[(first_row + i) * n..][..n];
                for j in 0..2 {
                    add::<T, LANES>(line, left + j * LANES, sums[i][j] * alpha, keep);
                }
            }
        }
    }
}

/// `rows` rows of `a`, which lie `k` apart, times the panel.
#[cl_fn]
fn multiply<T: Float, const LANES: usize, const FUSED: bool>(
    a: &[T],
    rows: usize,
    k: usize,
    panel: &[[Vector<T, LANES>; 2]],
) -> [[Vector<T, LANES>; 2]; PASS_ROWS]
where
    Lanes<LANES>: VectorWidth,
{
    // Past the last row it is used again, and those sums are not stored.
    let mut lines = [a; PASS_ROWS];
    #[unroll]
    for i in 0..PASS_ROWS {
        lines[i] = &a[i.min(rows - 1) * k..][..panel.len()];
    }
    let mut sums = [[Vector::<T, LANES>::splat(T::ZERO); 2]; PASS_ROWS];
    for d in 0..panel.len() {
        #[unroll]
        for i in 0..PASS_ROWS {
            let factor = Vector::<T, LANES>::splat(lines[i][d]);
            #[unroll]
            for j in 0..2 {
                let sum = sums[i][j];
                sums[i][j] = if FUSED { factor.mul_add(panel[d][j], sum) } else { factor * panel[d][j] + sum };
            }
        }
    }
    sums
}

/// A CPU needs no alignment, so only the last vector of a line goes lane by lane.
#[cl_fn]
fn load<T: Float, const N: usize>(line: &[T], at: usize) -> Vector<T, N>
where
    Lanes<N>: VectorWidth,
{
    if is_inside::<T, N>(line, at) { load_padded::<T, N, true>(line, at) } else { load_padded::<T, N, false>(line, at) }
}

/// As [`load`], for [`update`].
#[cl_fn]
fn add<T: Float, const N: usize>(line: &mut [T], at: usize, term: Vector<T, N>, keep: T)
where
    Lanes<N>: VectorWidth,
{
    if is_inside::<T, N>(line, at) {
        update::<T, N, true>(line, at, term, keep);
    } else {
        update::<T, N, false>(line, at, term, keep);
    }
}
