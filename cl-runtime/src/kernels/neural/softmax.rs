//! Softmax along rows, alone and between two element-wise products.

use super::scaling::{ElementwiseAttention, Softmax, scale_rows};
use crate::kernels::arguments::check_shape;
use crate::kernels::wide::{in_wide_type, is_half};
use crate::prelude::*;
use crate::{FloatElement, Result};

/// The softmax of each row of the row-major `rows` x `cols` matrix `x`.
///
/// An element of `-inf` is masked and gives 0, and so does every element of a row that is wholly masked. A row with a
/// NaN or `+inf` gives NaN throughout.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if a buffer's length is not `rows * cols`.
pub fn softmax<T: FloatElement>(
    queue: &Queue,
    x: &Buffer<T>,
    y: &mut Buffer<T>,
    rows: usize,
    cols: usize,
) -> Result<()> {
    let _name = queue.named("softmax");
    check_shape("softmax", &[("x", x.len()), ("y", y.len())], &[rows, cols])?;
    (const { if is_half::<T>() { super::row_softmax::forward::<T> } else { of_wide::<T> } })(queue, x, y, cols)
}

fn of_wide<T: FloatElement>(queue: &Queue, x: &Buffer<T>, y: &mut Buffer<T>, cols: usize) -> Result<()> {
    in_wide_type(queue, [x], y, |[x], y| scale_rows::<T::Wide, Softmax>(queue, [x; 3], y, cols, Num::ZERO))
}

/// `softmax(query * key) * value`, where both products are element by element and [`softmax`] runs along each row.
///
/// For attention by dot products, see [`attention`](super::attention).
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if a buffer's length is not `rows * cols`.
pub fn elementwise_attention<T: FloatElement>(
    queue: &Queue,
    query: &Buffer<T>,
    key: &Buffer<T>,
    value: &Buffer<T>,
    out: &mut Buffer<T>,
    rows: usize,
    cols: usize,
) -> Result<()> {
    let _name = queue.named("elementwise_attention");
    let buffers = [("query", query.len()), ("key", key.len()), ("value", value.len()), ("out", out.len())];
    check_shape("elementwise_attention", &buffers, &[rows, cols])?;
    in_wide_type(queue, [query, key, value], out, |inputs, out| {
        scale_rows::<T::Wide, ElementwiseAttention>(queue, inputs, out, cols, Num::ZERO)
    })
}
