//! The way of a work-item's sums from its registers to C.

use super::edges::{is_inside, load_or_zeros, update};
use super::feed::Quad;
use super::schedule::Task;
use crate::prelude::*;

/// Blocks of 4 x 4, by their column and their row. Each vector is a row of its block.
pub(super) type Sums<T, const DOWN: usize, const WIDE: usize> = [[[Quad<T>; 4]; DOWN]; WIDE];

/// Where a work-item's first block lies in its tile, and how far apart its blocks are.
#[derive(Clone, Copy, ClType)]
pub(super) struct Place {
    pub task: Task,
    pub top: usize,
    pub left: usize,
    pub row_step: usize,
    pub col_step: usize,
}

#[cl_fn]
impl Place {
    /// Sets its part of `out` to `alpha sums + beta out`.
    pub fn store<T: Float, const DOWN: usize, const WIDE: usize>(
        self,
        out: &mut [T],
        sums: Sums<T, DOWN, WIDE>,
        alpha: T,
        beta: T,
    ) {
        let Task { tile, origin, row_stride, .. } = self.task;
        if (origin | row_stride | tile.cols).is_multiple_of(4) {
            #[unroll]
            for i in 0..4 * DOWN {
                if self.row(i) < tile.rows {
                    let start = origin + self.row(i) * row_stride;
                    self.store_aligned::<T, WIDE>(&mut out[..start + tile.cols], start, row_of(sums, i, alpha), beta);
                }
            }
        } else {
            // This copy goes to memory to be indexed. Unrolled, the edges would be most of the kernel's code.
            let mut rows = [[[Quad::<T>::splat(T::ZERO); WIDE]; 4]; DOWN];
            #[unroll]
            for i in 0..4 * DOWN {
                rows[i / 4][i % 4] = row_of(sums, i, alpha);
            }
            #[unroll(1)]
            for i in 0..4 * DOWN {
                if self.row(i) < tile.rows {
                    let line = &mut out[origin + self.row(i) * row_stride..][..tile.cols];
                    #[unroll]
                    for j in 0..WIDE {
                        update(line, self.left + j * self.col_step, rows[i / 4][i % 4][j], beta);
                    }
                }
            }
        }
    }

    fn row(self, i: usize) -> usize {
        self.top + i / 4 * self.row_step + i % 4
    }

    /// The row is `line[start..]`. The loads come before the stores, so that they are in flight together, and each index
    /// has a form that shows the driver's compiler that 4 divides it.
    fn store_aligned<T: Float, const WIDE: usize>(
        self,
        line: &mut [T],
        start: usize,
        mut terms: [Quad<T>; WIDE],
        beta: T,
    ) {
        if beta != T::ZERO {
            #[unroll]
            for j in 0..WIDE {
                terms[j] += load_or_zeros::<T, 4>(line, (start + self.left + j * self.col_step) & !3) * beta;
            }
        }
        #[unroll]
        for j in 0..WIDE {
            let at = (start + self.left + j * self.col_step) & !3;
            if is_inside::<T, 4>(line, at) {
                terms[j].store(line, at);
            }
        }
    }
}

#[cl_fn]
fn row_of<T: Float, const DOWN: usize, const WIDE: usize>(
    sums: Sums<T, DOWN, WIDE>,
    i: usize,
    alpha: T,
) -> [Quad<T>; WIDE] {
    let mut row = [Quad::<T>::splat(T::ZERO); WIDE];
    #[unroll]
    for j in 0..WIDE {
        row[j] = sums[j][i / 4][i % 4] * alpha;
    }
    row
}
