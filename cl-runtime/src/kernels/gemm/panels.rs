//! The GEMM for CPUs and the host, with no barrier or local memory. A work-item makes one tile of C. It copies panels
//! of B that stay in the second-level cache, and passes over them with a few rows of A at a time.

use super::edges::update;
use super::problem::{Operand, Problem};
use super::schedule::Schedule;
use crate::prelude::*;

/// Rows of A in one pass. With 2 vectors each, their sums take 12 of 16 vector registers; with 4, 24 of 32.
pub(super) const PASS_ROWS: usize = 6;
/// Rows of B in a panel.
pub(super) const DEPTH: usize = 256;
/// Rows of a panel that stay in the first-level cache while B is transposed into them.
const STRIP: usize = 64;

/// A panel is `VECTORS` wide, and a tile `PANELS`. `FUSED` is for hardware that has `mul_add`. Elsewhere that is a slow
/// library call.
#[cl_kernel(grid = schedule.groups(), group = 1, link_late)]
pub(super) fn gemm_panels<T: Float, const LANES: usize, const VECTORS: usize, const PANELS: usize, const FUSED: bool>(
    a: &[T],
    b: &[T],
    c: &mut [T],
    scratch: &mut [T],
    problem: Problem,
    schedule: Schedule,
    alpha: T,
    beta: T,
) where
    Lanes<LANES>: VectorWidth,
{
    let task = schedule.task(problem, global_id(0) as u32);
    let (tile, width) = (task.tile, VECTORS * LANES);
    let (out, beta) = if task.start == 0 { (c, beta) } else { (scratch, T::ZERO) };
    let mut panels = [[[Vector::<T, LANES>::splat(T::ZERO); VECTORS]; DEPTH]; PANELS];
    let mut lines = [[T::ZERO; DEPTH]; PASS_ROWS];

    // With k = 0, one empty step still scales C.
    for step in 0..task.depth.div_ceil(DEPTH).max(1) {
        let (start, depth) = (task.start + step * DEPTH, (task.depth - step * DEPTH).min(DEPTH));
        pack_panels(&mut panels, b, problem.b, problem.b.position(tile.batch, tile.left, start), tile.cols, depth);
        let keep = if step == 0 { beta } else { T::ONE };
        for pass in 0..tile.rows.div_ceil(PASS_ROWS) {
            let (top, rows) = (pass * PASS_ROWS, (tile.rows - pass * PASS_ROWS).min(PASS_ROWS));
            pack_lines(&mut lines, a, problem.a, problem.a.position(tile.batch, tile.top + top, start), rows, depth);
            for panel in 0..tile.cols.div_ceil(width) {
                let sums = multiply::<T, LANES, VECTORS, FUSED>(&lines, &panels[panel], depth);
                for i in 0..rows {
                    let line = &mut out[task.origin + (top + i) * task.row_stride..][..tile.cols];
                    for j in 0..VECTORS {
                        update(line, panel * width + j * LANES, sums[i][j] * alpha, keep);
                    }
                }
            }
        }
    }
}

/// Copies `depth` x `cols` elements of B from `first` on, in the order in which they are stored.
#[cl_fn]
fn pack_panels<T: Float, const LANES: usize, const VECTORS: usize, const PANELS: usize>(
    panels: &mut [[[Vector<T, LANES>; VECTORS]; DEPTH]; PANELS],
    b: &[T],
    operand: Operand,
    first: usize,
    cols: usize,
    depth: usize,
) where
    Lanes<LANES>: VectorWidth,
{
    let vectors = if operand.runs_along_depth() { 0 } else { cols / LANES };
    for d in 0..depth {
        for j in 0..vectors {
            panels[j / VECTORS][d][j % VECTORS] =
                Vector::<T, LANES>::load(b, first + d * operand.depth_stride + j * LANES);
        }
    }
    for strip in 0..depth.div_ceil(STRIP) {
        for col in vectors * LANES..cols {
            let (panel, at) = (&mut panels[col / LANES / VECTORS], first + col * operand.side_stride);
            for d in strip * STRIP..depth.min((strip + 1) * STRIP) {
                panel[d][col / LANES % VECTORS][col % LANES] = b[at + d * operand.depth_stride];
            }
        }
    }
}

/// As [`pack_panels`], for `rows` x `depth` elements of A. Past the last row others stand in, whose sums are not stored.
#[cl_fn]
fn pack_lines<T: Float>(
    lines: &mut [[T; DEPTH]; PASS_ROWS],
    a: &[T],
    operand: Operand,
    first: usize,
    rows: usize,
    depth: usize,
) {
    let vectors = if operand.runs_along_depth() { depth / 16 } else { 0 };
    for j in 0..vectors {
        for i in 0..rows {
            Vector::<T, 16>::load(a, first + i * operand.side_stride + 16 * j).store(&mut lines[i], 16 * j);
        }
    }
    for d in 16 * vectors..depth {
        for i in 0..rows {
            lines[i][d] = a[first + d * operand.depth_stride + i * operand.side_stride];
        }
    }
}

#[cl_fn]
fn multiply<T: Float, const LANES: usize, const VECTORS: usize, const FUSED: bool>(
    lines: &[[T; DEPTH]; PASS_ROWS],
    panel: &[[Vector<T, LANES>; VECTORS]; DEPTH],
    depth: usize,
) -> [[Vector<T, LANES>; VECTORS]; PASS_ROWS]
where
    Lanes<LANES>: VectorWidth,
{
    let mut sums = [[Vector::<T, LANES>::splat(T::ZERO); VECTORS]; PASS_ROWS];
    for d in 0..depth.min(DEPTH) {
        #[unroll]
        for i in 0..PASS_ROWS {
            let factor = Vector::<T, LANES>::splat(lines[i][d]);
            #[unroll]
            for j in 0..VECTORS {
                let sum = sums[i][j];
                sums[i][j] = if FUSED { factor.mul_add(panel[d][j], sum) } else { factor * panel[d][j] + sum };
            }
        }
    }
    sums
}
