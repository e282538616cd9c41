//! The GEMM for CPUs and the host, with no barrier or local memory. A work-item makes a block of C two vectors wide:
//! it copies a panel of B that stays in the first-level cache, and passes over it with a few rows of A at a time.

use super::edges::{load_padded, update};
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
            #[unroll]
            for j in 0..2 {
                panel[d][j] = load_padded::<T, LANES, false>(b, k, n, start + d, left + j * LANES);
            }
        }
        for pass in 0..passes {
            let first_row = top + pass * PASS_ROWS;
            let mut sums = [[zero; 2]; PASS_ROWS];
            for d in 0..depth {
                #[unroll]
                for i in 0..PASS_ROWS {
                    // Past the last row it is used again, and those sums are not stored.
                    let row = &a[(first_row + i).min(m - 1) * k + start..][..depth];
                    let factor = Vector::<T, LANES>::splat(row[d]);
                    #[unroll]
                    for j in 0..2 {
                        let sum = sums[i][j];
                        sums[i][j] = if FUSED { factor.mul_add(panel[d][j], sum) } else { factor * panel[d][j] + sum };
                    }
                }
            }
            let keep = if index == 0 { beta } else { T::ONE };
            #[unroll]
            for i in 0..PASS_ROWS {
                #[unroll]
                for j in 0..2 {
                    let term = Vector::<T, LANES>::splat(alpha) * sums[i][j];
                    update::<T, LANES, false>(c, m, n, first_row + i, left + j * LANES, term, keep);
                }
            }
        }
    }
}
