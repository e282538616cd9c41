//! Normalising a whole buffer, or each row of a matrix.

use super::scaling::{LayerNorm, Normalize, scale_rows};
use crate::kernels::arguments::{check_eps, check_shape};
use crate::kernels::wide::{in_wide_type, is_half};
use crate::prelude::*;
use crate::{FloatElement, Result};

/// `y = (x - mean) / sqrt(variance + eps)`, with the mean and the biased variance of the whole of `x`.
///
/// A mean that is large beside the spread costs no accuracy, and equal elements give zeros.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if the lengths differ, or `eps` is negative or not finite.
pub fn normalize<T: FloatElement>(queue: &Queue, x: &Buffer<T>, y: &mut Buffer<T>, eps: T::Wide) -> Result<()> {
    let _name = queue.named("normalize");
    check_shape("normalize", &[("y", y.len())], &[x.len()])?;
    check_eps("normalize", eps)?;
    in_wide_type(queue, [x], y, |[x], y| scale_rows::<T::Wide, Normalize>(queue, [x; 3], y, x.len(), eps))
}

/// [`normalize`] for each row of the row-major `rows` x `cols` matrix `x`, then times `scale` and plus `shift`, which
/// have an element for each column.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if a buffer's length does not fit the sizes, or `eps` is
/// negative or not finite.
#[expect(clippy::too_many_arguments, reason = "four buffers and their sizes")]
pub fn layer_norm<T: FloatElement>(
    queue: &Queue,
    x: &Buffer<T>,
    scale: &Buffer<T>,
    shift: &Buffer<T>,
    y: &mut Buffer<T>,
    rows: usize,
    cols: usize,
    eps: T::Wide,
) -> Result<()> {
    let _name = queue.named("layer_norm");
    check_shape("layer_norm", &[("x", x.len()), ("y", y.len())], &[rows, cols])?;
    check_shape("layer_norm", &[("scale", scale.len()), ("shift", shift.len())], &[cols])?;
    check_eps("layer_norm", eps)?;
    (const { if is_half::<T>() { of_halves::<T> } else { of_wide::<T> } })(queue, [x, scale, shift], y, eps)
}

fn of_halves<T: FloatElement>(queue: &Queue, inputs: [&Buffer<T>; 3], y: &mut Buffer<T>, eps: T::Wide) -> Result<()> {
    super::row_norms::forward(queue, inputs, y, eps, true)
}

fn of_wide<T: FloatElement>(queue: &Queue, inputs: [&Buffer<T>; 3], y: &mut Buffer<T>, eps: T::Wide) -> Result<()> {
    in_wide_type(queue, inputs, y, |inputs, y| scale_rows::<T::Wide, LayerNorm>(queue, inputs, y, inputs[1].len(), eps))
}
