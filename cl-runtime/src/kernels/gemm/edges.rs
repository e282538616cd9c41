//! Vectors of a matrix row that may reach past the matrix's edge.
//!
//! `ALIGNED` promises that `N` divides both `cols` and `col`: a vector is then wholly inside or outside.

use crate::prelude::*;

/// Elements `col..col + N` of a row, with zeros for those outside the matrix.
#[cl_fn]
pub(super) fn load_padded<T: Float, const N: usize, const ALIGNED: bool>(
    matrix: &[T],
    rows: usize,
    cols: usize,
    row: usize,
    col: usize,
) -> Vector<T, N>
where
    Lanes<N>: VectorWidth,
{
    let mut vector = Vector::<T, N>::splat(T::ZERO);
    if ALIGNED {
        if row < rows && col < cols {
            vector = Vector::<T, N>::load(matrix, N * (row * (cols / N) + col / N));
        }
    } else {
        #[unroll]
        for lane in 0..N {
            if row < rows && col + lane < cols {
                vector[lane] = matrix[row * cols + col + lane];
            }
        }
    }
    vector
}

/// Sets elements `col..col + N` of a row of `c` to `term + beta c`, but for those outside the matrix.
#[cl_fn]
pub(super) fn update<T: Float, const N: usize, const ALIGNED: bool>(
    c: &mut [T],
    rows: usize,
    cols: usize,
    row: usize,
    col: usize,
    term: Vector<T, N>,
    beta: T,
) where
    Lanes<N>: VectorWidth,
{
    let mut result = term;
    if beta != T::ZERO {
        result = term + Vector::<T, N>::splat(beta) * load_padded::<T, N, ALIGNED>(c, rows, cols, row, col);
    }
    if ALIGNED {
        if row < rows && col < cols {
            result.store(c, N * (row * (cols / N) + col / N));
        }
    } else {
        #[unroll]
        for lane in 0..N {
            if row < rows && col + lane < cols {
                c[row * cols + col + lane] = result[lane];
            }
        }
    }
}
