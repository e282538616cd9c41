//! The discrete Fourier transform, for any length and with NumPy's conventions: the forward one is unscaled and has
//! `exp(-2 pi i j k / n)`, and the inverse divides by `n`.

mod axis;
mod butterfly;
mod lanes;
mod pass;
mod tiles;

use axis::Axis;
pub use butterfly::FftFloat;

use super::arguments::check_shape;
use super::map;
use crate::prelude::*;
use crate::{Error, Result};

/// Bluestein's algorithm squares an index in 64 bits, and a line's points are counted in 32.
const MOST_LEN: usize = 1 << 31;

/// A complex number in a buffer: `[re, im]`, or with the feature `num-complex` a `Complex`.
pub trait FftComplex: Element {
    /// The type of each part.
    type Real: FftFloat;
}

impl<T: FftFloat> FftComplex for [T; 2] {
    type Real = T;
}

#[cfg(feature = "num-complex")]
impl<T: FftFloat> FftComplex for num_complex::Complex<T> {
    type Real = T;
}

/// The transform of each of `rows` rows of `len` points.
///
/// # Errors
/// [`Error::InvalidArgument`] if a buffer does not fit the sizes, or an axis has more than 2^31 points. The same holds for
/// every transform.
pub fn fft<C: FftComplex>(queue: &Queue, x: &Buffer<C>, out: &mut Buffer<C>, rows: usize, len: usize) -> Result<()> {
    let _name = queue.named("fft");
    complex("fft", queue, x, out, &[rows, len], 1, false)
}

/// The inverse of [`fft`].
pub fn ifft<C: FftComplex>(queue: &Queue, x: &Buffer<C>, out: &mut Buffer<C>, rows: usize, len: usize) -> Result<()> {
    let _name = queue.named("ifft");
    complex("ifft", queue, x, out, &[rows, len], 1, true)
}

/// The transform along the last `axes` axes of a row-major array of this shape. Earlier axes are a batch.
pub fn fftn<C: FftComplex>(
    queue: &Queue,
    x: &Buffer<C>,
    out: &mut Buffer<C>,
    shape: &[usize],
    axes: usize,
) -> Result<()> {
    let _name = queue.named("fftn");
    complex("fftn", queue, x, out, shape, axes, false)
}

/// The inverse of [`fftn`].
pub fn ifftn<C: FftComplex>(
    queue: &Queue,
    x: &Buffer<C>,
    out: &mut Buffer<C>,
    shape: &[usize],
    axes: usize,
) -> Result<()> {
    let _name = queue.named("ifftn");
    complex("ifftn", queue, x, out, shape, axes, true)
}

/// [`fft`] of real rows. `out` gets the first `len / 2 + 1` points of each, of which the others are conjugates.
pub fn rfft<C: FftComplex>(
    queue: &Queue,
    x: &Buffer<C::Real>,
    out: &mut Buffer<C>,
    rows: usize,
    len: usize,
) -> Result<()> {
    let _name = queue.named("rfft");
    rfftn(queue, x, out, &[rows, len], 1)
}

/// The inverse of [`rfft`]. `len` is that of a real row.
pub fn irfft<C: FftComplex>(
    queue: &Queue,
    x: &Buffer<C>,
    out: &mut Buffer<C::Real>,
    rows: usize,
    len: usize,
) -> Result<()> {
    let _name = queue.named("irfft");
    irfftn(queue, x, out, &[rows, len], 1)
}

/// [`fftn`] of a real array of this shape. The last axis of `out` is as long as in [`rfft`].
pub fn rfftn<C: FftComplex>(
    queue: &Queue,
    x: &Buffer<C::Real>,
    out: &mut Buffer<C>,
    shape: &[usize],
    axes: usize,
) -> Result<()> {
    let _name = queue.named("rfftn");
    let (halved, len, kept) = check_real("rfftn", ("x", x.len()), ("out", out.len()), shape, axes)?;
    queue.overwrite_with(out, |out| {
        let (mut widened, mut whole, mut half) =
            (queue.zeros(x.len())?, queue.zeros(x.len())?, queue.zeros(out.len())?);
        widen(queue, x, &mut widened)?;
        along(queue, &widened, &mut whole, &all_axes(shape, 1), false)?;
        keep_half(queue, &mut half, &whole, len, kept)?;
        along(queue, &half, &mut *out.view_as_mut()?, &all_axes(&halved, axes)[1..], false)
    })
}

/// The inverse of [`rfftn`]. The shape is that of the real array.
pub fn irfftn<C: FftComplex>(
    queue: &Queue,
    x: &Buffer<C>,
    out: &mut Buffer<C::Real>,
    shape: &[usize],
    axes: usize,
) -> Result<()> {
    let _name = queue.named("irfftn");
    let (halved, len, kept) = check_real("irfftn", ("out", out.len()), ("x", x.len()), shape, axes)?;
    queue.overwrite_with(out, |out| {
        let (mut half, mut whole, mut signal) =
            (queue.zeros(x.len())?, queue.zeros(out.len())?, queue.zeros(out.len())?);
        along(queue, &*x.view_as()?, &mut half, &all_axes(&halved, axes)[1..], true)?;
        mirror_half(queue, &mut whole, &half, len, kept)?;
        along(queue, &whole, &mut signal, &all_axes(shape, 1), true)?;
        real_parts(queue, &signal, out)
    })
}

fn complex<C: FftComplex>(
    call: &'static str,
    queue: &Queue,
    x: &Buffer<C>,
    out: &mut Buffer<C>,
    shape: &[usize],
    axes: usize,
    is_inverse: bool,
) -> Result<()> {
    check_axes(call, shape, axes)?;
    check_shape(call, &[("x", x.len()), ("out", out.len())], shape)?;
    queue.overwrite_with(out, |out| {
        along::<C::Real>(queue, &*x.view_as()?, &mut *out.view_as_mut()?, &all_axes(shape, axes), is_inverse)
    })
}

fn check_axes(call: &'static str, shape: &[usize], axes: usize) -> Result<()> {
    let reason = if !(1..=shape.len()).contains(&axes) {
        format!("`axes` is {axes}, but must be 1 to {} for the shape {shape:?}", shape.len())
    } else if shape[shape.len() - axes..].iter().any(|len| *len > MOST_LEN) {
        format!("an axis of the shape {shape:?} has more than 2^31 points")
    } else {
        return Ok(());
    };
    Err(Error::invalid_argument(call, reason))
}

/// Returns the shape of the spectrum, and the lengths of the last axis in the real array and in the spectrum.
fn check_real(
    call: &'static str,
    real: (&str, usize),
    spectrum: (&str, usize),
    shape: &[usize],
    axes: usize,
) -> Result<(Vec<usize>, usize, usize)> {
    check_axes(call, shape, axes)?;
    let (&len, others) = shape.split_last().expect("there is an axis");
    let kept = if len == 0 { 0 } else { len / 2 + 1 };
    let halved = [others, &[kept]].concat();
    check_shape(call, &[real], shape)?;
    check_shape(call, &[spectrum], &halved).map(|()| (halved, len, kept))
}

/// The last `count` axes, from the last to the first.
fn all_axes(shape: &[usize], count: usize) -> Vec<Axis> {
    let axes =
        shape.iter().rev().take(count).scan(1usize, |stride, &len| {
            Some(Axis { len, stride: std::mem::replace(stride, stride.saturating_mul(len)) })
        });
    axes.collect()
}

fn along<T: FftFloat>(
    queue: &Queue,
    x: &Buffer<[T; 2]>,
    out: &mut Buffer<[T; 2]>,
    axes: &[Axis],
    is_inverse: bool,
) -> Result<()> {
    match axes {
        _ if x.is_empty() => Ok(()),
        [] => queue.copy(x, out),
        [only] => axis::transform(queue, x, out, *only, is_inverse),
        [first, rest @ ..] => {
            let mut partly = super::scratch::scratch(queue, x.len())?;
            axis::transform(queue, x, &mut partly, *first, is_inverse)?;
            along(queue, &partly, out, rest, is_inverse)
        }
    }
}

fn widen<T: FftFloat>(queue: &Queue, x: &Buffer<T>, out: &mut Buffer<[T; 2]>) -> Result<()> {
    map(queue, x, out, cl_closure!(|re| [re, T::ZERO]))
}

fn real_parts<T: FftFloat>(queue: &Queue, x: &Buffer<[T; 2]>, out: &mut Buffer<T>) -> Result<()> {
    map(queue, x, out, cl_closure!(|point: [T; 2]| point[0]))
}

#[cl_kernel(link_late)]
fn keep_half<T: FftFloat>(point: &mut [T; 2], whole: &[[T; 2]], len: usize, kept: usize) {
    *point = whole[global_id(0) / kept * len + global_id(0) % kept];
}

#[cl_kernel(link_late)]
fn mirror_half<T: FftFloat>(point: &mut [T; 2], half: &[[T; 2]], len: usize, kept: usize) {
    let (row, k) = (global_id(0) / len, global_id(0) % len);
    let [re, im] = half[row * kept + k.min(len - k)];
    *point = [re, if k < kept { im } else { -im }];
}
