//! Softmax along rows, alone and between two element-wise products.

use super::scaling::{ElementwiseAttention, Softmax, scale_rows};
use crate::Result;
use crate::kernels::arguments::check_shape;
use crate::prelude::*;

/// The softmax of each row of the row-major `rows` x `cols` matrix `x`.
///
/// An element of `-inf` is masked and gives 0, and so does every element of a row that is wholly masked. A row with a
/// NaN or `+inf` gives NaN throughout.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if a buffer's length is not `rows * cols`.
pub fn softmax<T: Float>(queue: &Queue, x: &Buffer<T>, y: &mut Buffer<T>, rows: usize, cols: usize) -> Result<()> {
    check_shape("softmax", &[("x", x.len()), ("y", y.len())], &[rows, cols])?;
    scale_rows::<T, Softmax>(queue, [x; 3], y, cols, T::ZERO)
}

/// `softmax(query * key) * value`, where both products are element by element and [`softmax`] runs along each row.
///
/// For attention by dot products, see [`attention`](super::attention).
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if a buffer's length is not `rows * cols`.
pub fn elementwise_attention<T: Float>(
    queue: &Queue,
    query: &Buffer<T>,
    key: &Buffer<T>,
    value: &Buffer<T>,
    out: &mut Buffer<T>,
    rows: usize,
    cols: usize,
) -> Result<()> {
    let buffers = [("query", query.len()), ("key", key.len()), ("value", value.len()), ("out", out.len())];
    check_shape("elementwise_attention", &buffers, &[rows, cols])?;
    scale_rows::<T, ElementwiseAttention>(queue, [query, key, value], out, cols, T::ZERO)
}
