//! A product as the kernels see it.

use super::layout::MatrixLayout;
use crate::prelude::*;

/// A or B, described alike: its side is the size that it shares with C, and its depth is `k`. One of the two strides
/// is 1, and the side is at least 2.
#[derive(Clone, Copy, Debug, ClType)]
pub(super) struct Operand {
    pub side: usize,
    pub side_stride: usize,
    pub depth_stride: usize,
    pub batch_stride: usize,
}

/// The sizes and strides of `C = A B`, with C row-major.
#[derive(Clone, Copy, Debug, ClType)]
pub(super) struct Problem {
    pub a: Operand,
    pub b: Operand,
    pub k: usize,
    pub count: usize,
    pub c_row_stride: usize,
    pub c_batch_stride: usize,
}

impl Operand {
    /// `layout` has a row for each place along the side.
    fn of(layout: MatrixLayout) -> Self {
        let layout = layout.tidy();
        Self {
            side: layout.rows(),
            side_stride: layout.row_stride(),
            depth_stride: layout.col_stride(),
            batch_stride: layout.batch_stride(),
        }
    }
}

#[cl_fn]
impl Operand {
    pub fn position(self, batch: usize, side: usize, depth: usize) -> usize {
        batch * self.batch_stride + side * self.side_stride + depth * self.depth_stride
    }

    /// Whether neighbours in memory differ in `k`.
    pub fn runs_along_depth(self) -> bool {
        self.depth_stride == 1
    }

    /// Whether every line starts at a multiple of 4.
    pub fn is_aligned(self) -> bool {
        let leading = if self.runs_along_depth() { self.side_stride } else { self.depth_stride };
        (leading | self.batch_stride).is_multiple_of(4)
    }
}

impl Problem {
    /// What the best variant depends on: `m`, `n`, `k`, the batch, and three facts of the layout as 0 or 1.
    pub fn sizes(&self) -> [usize; 7] {
        let Self { a, b, .. } = self;
        let [a_is_transposed, b_is_transposed, is_aligned] =
            [!a.runs_along_depth(), b.runs_along_depth(), a.is_aligned() && b.is_aligned()].map(usize::from);
        [a.side, b.side, self.k, self.count, a_is_transposed, b_is_transposed, is_aligned]
    }

    /// Whether A and B are both row-major and aligned.
    pub fn is_plain(&self) -> bool {
        self.a.runs_along_depth() && !self.b.runs_along_depth() && self.a.is_aligned() && self.b.is_aligned()
    }

    /// From checked layouts, of which `c` has a column stride of 1.
    pub fn new(a: MatrixLayout, b: MatrixLayout, c: MatrixLayout) -> Self {
        Self {
            a: Operand::of(a),
            b: Operand::of(b.transposed()),
            k: a.cols(),
            count: c.count(),
            c_row_stride: c.tidy().row_stride(),
            c_batch_stride: c.batch_stride(),
        }
    }
}
