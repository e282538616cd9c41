//! A product on a CPU. A work-item makes a block of `c`, and widens the factors a slab at a time as it goes.

use std::array;

use super::weights::in_row;
use super::{Inputs, Product, Weights};
use crate::prelude::*;
use crate::{NumElement, Result};

/// The sums that stay in registers: so many rows of one vector.
const PASS_ROWS: usize = 6;
const LANES: usize = 16;
/// A block is so many of those high and wide.
const PASSES: usize = 16;
const PANELS: usize = 6;
/// How much of `k` a slab covers. With more, or in `f64`, a work-item's private memory would not do.
const DEPTH: usize = 64;

pub(super) fn launch<
    F: Float,
    T: NumElement<Wide = F>,
    W: Weights<F>,
    U: NumElement<Wide = F>,
    A: Closure<Target: Fn(F) -> F>,
>(
    queue: &Queue,
    Inputs { a, b, bias, residual }: Inputs<T, W, U>,
    c: &mut Buffer<U>,
    product: Product<F>,
    activation: A,
) -> Result<()> {
    let grid = [product.m.div_ceil(PASSES * PASS_ROWS), product.n.div_ceil(PANELS * LANES), product.count];
    multiply_blocks(queue, grid, a, b, c, bias, residual, product, activation)
}

#[cl_kernel(group = 1, link_late)]
#[allow(
    clippy::needless_range_loop,
    clippy::redundant_closure,
    reason = "counted loops unroll, and `finish` takes a closure"
)]
fn multiply_blocks<F: Float, T: NumElement<Wide = F>, W: Weights<F>, U: NumElement<Wide = F>>(
    a: &[T],
    b: &[W],
    c: &mut [U],
    bias: &[T],
    residual: &[U],
    product: Product<F>,
    activation: impl Fn(F) -> F,
) {
    let (top, left, batch) = (global_id(0) * PASSES * PASS_ROWS, global_id(1) * PANELS * LANES, global_id(2));
    let (rows, cols) = ((product.m - top).min(PASSES * PASS_ROWS), (product.n - left).min(PANELS * LANES));
    let zero = Vector::<F, LANES>::splat(F::ZERO);
    // These are flat, so that loops clear them. A store for each vector would take the driver seconds to build.
    let mut sums = [zero; PASSES * PANELS * PASS_ROWS];
    let (mut panels, mut lines) = ([zero; PANELS * DEPTH], [[F::ZERO; DEPTH]; PASS_ROWS]);
    for start in (0..product.k).step_by(DEPTH) {
        let depth = (product.k - start).min(DEPTH);
        for col in 0..cols {
            let first = product.b.at(batch, left + col, 0);
            #[unroll(1)]
            for (d, vector) in panels[col / LANES * DEPTH..][..depth].iter_mut().enumerate() {
                vector[col % LANES] = in_row(b, first, product.b.col, start + d);
            }
        }
        for pass in 0..rows.div_ceil(PASS_ROWS) {
            for (row, line) in lines.iter_mut().enumerate() {
                let first = product.a.at(batch, top + (pass * PASS_ROWS + row).min(rows - 1), start);
                #[unroll(1)]
                for (d, element) in line[..depth].iter_mut().enumerate() {
                    *element = a[first + d * product.a.col].to_wide();
                }
            }
            for panel in 0..cols.div_ceil(LANES) {
                let mut own = [zero; PASS_ROWS];
                for d in 0..depth {
                    own =
                        array::from_fn(|row| Vector::splat(lines[row][d]).mul_add(panels[panel * DEPTH + d], own[row]));
                }
                for row in 0..PASS_ROWS {
                    sums[(pass * PANELS + panel) * PASS_ROWS + row] += own[row];
                }
            }
        }
    }
    for row in 0..rows {
        for col in 0..cols {
            let sum = sums[(row / PASS_ROWS * PANELS + col / LANES) * PASS_ROWS + row % PASS_ROWS][col % LANES];
            product.finish(c, (bias, residual), [batch, top + row, left + col], sum, |sum| activation(sum));
        }
    }
}
