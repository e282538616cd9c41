//! A product's sizes and layouts, as its kernels take them.

use crate::NumElement;
use crate::kernels::MatrixLayout;
use crate::prelude::*;
use crate::shaped::Strided;

/// Where the elements of a batch of matrices lie. In a matrix of weights, they count blocks.
#[derive(Clone, Copy, ClType)]
pub(super) struct Strides {
    pub start: usize,
    pub batch: usize,
    pub row: usize,
    pub col: usize,
}

#[cl_fn]
impl Strides {
    pub fn at(self, batch: usize, row: usize, col: usize) -> usize {
        self.start + batch * self.batch + row * self.row + col * self.col
    }
}

impl Strides {
    pub fn of_layout(layout: MatrixLayout) -> Self {
        let layout = layout.tidy();
        Self { start: 0, batch: layout.batch_stride(), row: layout.row_stride(), col: layout.col_stride() }
            .tidy([layout.rows(), layout.cols()])
    }

    pub fn of_view(Strided { start, shape, strides: [row, col] }: Strided<2>) -> Self {
        Self { start, batch: 0, row, col }.tidy(shape)
    }

    /// With the strides that are never taken set to what suits the kernels best.
    fn tidy(self, [rows, cols]: [usize; 2]) -> Self {
        if rows == 0 || cols == 0 {
            return Self { start: 0, batch: 0, row: 0, col: 1 };
        }
        let col = if cols == 1 { 1 } else { self.col };
        Self { row: if rows == 1 { (cols * col).next_multiple_of(super::CHUNK) } else { self.row }, col, ..self }
    }

    pub fn transposed(self) -> Self {
        Self { row: self.col, col: self.row, ..self }
    }

    /// Whether each row of `cols` elements is a run of its own.
    pub fn is_row_major(self, cols: usize) -> bool {
        self.col == 1 && self.row >= cols
    }

    /// The same as a layout from `start` on, if it is one.
    pub fn layout(self, [count, rows, cols]: [usize; 3]) -> Option<MatrixLayout> {
        let one = match self.is_row_major(cols) {
            true => MatrixLayout::new(rows, cols).leading(self.row),
            false => self
                .transposed()
                .is_row_major(rows)
                .then(|| MatrixLayout::new(cols, rows).leading(self.col).transposed())?,
        };
        Some(if self.batch == 0 { one } else { one.batch(count, self.batch) })
    }
}

/// `c = activation(alpha a b^T + bias) + beta c + residual`, `count` times. `a` is `m` x `k`, and `b` is `n` x `k`.
#[derive(Clone, Copy, ClType)]
pub(super) struct Product<F> {
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub count: usize,
    pub a: Strides,
    pub b: Strides,
    pub c: Strides,
    pub residual: Strides,
    pub alpha: F,
    pub beta: F,
}

#[cl_fn]
impl<F: Float> Product<F> {
    /// Writes one element of `c`, given its sum of products.
    pub fn finish<T: NumElement<Wide = F>, U: NumElement<Wide = F>>(
        self,
        c: &mut [U],
        (bias, residual): (&[T], &[U]),
        [batch, row, col]: [usize; 3],
        sum: F,
        activation: impl Fn(F) -> F,
    ) {
        let (scaled, at) = (self.alpha * sum, self.c.at(batch, row, col));
        let mut result = activation(if bias.is_empty() { scaled } else { scaled + bias[col].to_wide() });
        if self.beta != F::ZERO {
            result += self.beta * c[at].to_wide();
        }
        if !residual.is_empty() {
            result += residual[self.residual.at(batch, row, col)].to_wide();
        }
        c[at] = U::from_wide(result);
    }
}
