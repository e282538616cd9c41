//! Splits `f32` matrices into two of `Tf32`, with `k` along their rows, as tensor cores read them fastest.

use crate::kernels::scratch::scratch;
use crate::prelude::*;
use crate::{MatrixElement, Result, Tf32};

/// The elements in 16 bytes.
const CHUNK: usize = 4;
/// The side of the square that a group transposes.
const SIDE: usize = 32;
/// The rows of it that the group has a work-item for each element of.
const STRIP: usize = 8;

/// 2^23, which makes the least subnormal `f32` a normal number. `Tf32` has the exponents of `f32` and fewer digits, so
/// without this factor the parts of a tiny number would lose digits.
pub(super) const SCALE: f32 = 1.0 / f32::EPSILON;

/// A matrix times [`SCALE`], as the sum of two.
pub(super) struct Parts {
    pub high: Buffer<Tf32>,
    pub low: Buffer<Tf32>,
}

/// The elements from one row of a part to the next.
#[cl_fn]
pub(super) fn stride(k: usize) -> usize {
    k.next_multiple_of(CHUNK)
}

/// Generic only so that their kernels are compiled where they are used, not into every build of this crate.
impl Parts {
    fn unwritten(queue: &Queue, rows: usize, k: usize) -> Result<Self> {
        // Both callers write each row's `k` elements, and the windows on them leave out the rest.
        Ok(Self { high: scratch(queue, rows * stride(k))?, low: scratch(queue, rows * stride(k))? })
    }

    pub fn of<T: Float>(queue: &Queue, matrix: &Buffer<T>, rows: usize, k: usize) -> Result<Self> {
        let mut parts = Self::unwritten(queue, rows, k)?;
        split_rows(queue, matrix, k, &mut *parts.high.view_as_mut()?, &mut *parts.low.view_as_mut()?).map(|()| parts)
    }

    /// Of the transpose of `matrix`, which is `k` x `cols`.
    pub fn of_transpose<T: Float>(queue: &Queue, matrix: &Buffer<T>, k: usize, cols: usize) -> Result<Self> {
        let mut parts = Self::unwritten(queue, cols, k)?;
        split_columns(queue, matrix, k, cols, &mut parts.high, &mut parts.low).map(|()| parts)
    }
}

/// A value that is too large gets parts that are not finite, and so do all sums that it goes into.
#[cl_fn]
fn split(value: f32) -> (Tf32, Tf32) {
    let scaled = value * SCALE;
    let high = Tf32::narrow(scaled);
    (high, Tf32::narrow(scaled - high.widen()))
}

#[cl_kernel(grid = high.len(), link_late)]
fn split_rows<T: Float>(matrix: &[T], k: usize, high: &mut [Vector<u32, CHUNK>], low: &mut [Vector<u32, CHUNK>]) {
    let (at, chunks) = (global_id(0), k.div_ceil(CHUNK));
    let (row, first) = (at / chunks, at % chunks * CHUNK);
    let (mut highs, mut lows) = (Vector::splat(0), Vector::splat(0));
    #[unroll]
    for lane in 0..CHUNK {
        let (upper, lower) = split(matrix[row * k + (first + lane).min(k - 1)].cast());
        (highs[lane], lows[lane]) = (upper.widen().to_bits(), lower.widen().to_bits());
    }
    (high[at], low[at]) = (highs, lows);
}

#[cl_kernel(grid = k.div_ceil(SIDE) * cols.div_ceil(SIDE) * SIDE * STRIP, group = SIDE * STRIP, link_late)]
fn split_columns<T: Float>(g: Group, matrix: &[T], k: usize, cols: usize, high: &mut [Tf32], low: &mut [Tf32]) {
    // The extra column puts a column's elements in different banks.
    let square = g.local::<[[f32; SIDE + 1]; SIDE]>();
    let (top, left) = (g.id(0) / cols.div_ceil(SIDE) * SIDE, g.id(0) % cols.div_ceil(SIDE) * SIDE);
    let (x, y) = (g.rank() % SIDE, g.rank() / SIDE);
    #[unroll]
    for strip in 0..SIDE / STRIP {
        let row = y + strip * STRIP;
        square[row][x] = matrix[(top + row).min(k - 1) * cols + (left + x).min(cols - 1)].cast();
    }
    g.barrier();
    #[unroll]
    for strip in 0..SIDE / STRIP {
        let col = y + strip * STRIP;
        if left + col < cols && top + x < k {
            let at = (left + col) * stride(k) + top + x;
            (high[at], low[at]) = split(square[x][col]);
        }
    }
}
