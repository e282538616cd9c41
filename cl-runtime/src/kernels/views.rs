//! Standard kernels on [shaped views](crate::Shaped), which bring their own sizes.
//!
//! A view whose elements lie back to back in row-major order goes straight to the kernel for buffers. Any other is read
//! and written where it lies by a map, and by way of a copy otherwise.

#[cfg(feature = "fft")]
use super::FftComplex;
#[cfg(feature = "dense")]
use super::MatrixLayout;
use super::Over;
use super::arguments::same_shape;
#[cfg(feature = "neural")]
pub use super::neural::{AttentionGrads, AttentionOptions, attention_backward, attention_on_views as attention};
use crate::prelude::*;
use crate::{Error, Result, Shaped, ShapedMut};

/// The index of element number `rank`, with the last axis counting fastest.
#[cl_fn]
fn unravelled<const N: usize>(mut rank: usize, shape: [usize; N]) -> [usize; N] {
    let mut index = [0; N];
    for axis in (1..N).rev() {
        (rank, index[axis]) = (rank / shape[axis], rank % shape[axis]);
    }
    index[0] = rank;
    index
}

#[cl_kernel(grid = out.len(), link_late)]
fn zip_each<T: Element, U: Element, V: Element, const N: usize>(
    x: ArrayView<'_, T, N>,
    y: ArrayView<'_, U, N>,
    mut out: ArrayViewMut<'_, V, N>,
    f: impl Fn(T, U) -> V,
) {
    let index = unravelled(global_id(0), out.shape());
    out[index] = f(x[index], y[index]);
}

/// `out[i] = f(x[i], y[i])` for each index. For other shapes, [broadcast](Shaped::broadcast) first.
///
/// # Errors
/// [`Error::InvalidArgument`] if the shapes do not fit, as for every kernel here.
pub fn zip_map<T: Element, U: Element, V: Element, const N: usize>(
    queue: &Queue,
    x: Shaped<'_, T, N>,
    y: Shaped<'_, U, N>,
    mut out: ShapedMut<'_, V, N>,
    f: impl Closure<Target: Fn(T, U) -> V>,
) -> Result<()> {
    let _name = queue.named("zip_map");
    same_shape("zip_map", ("x", &x.shape()), &out.shape())?;
    same_shape("zip_map", ("y", &y.shape()), &out.shape())?;
    if let (Some(x), Some(y), Some(mut out)) = (x.as_buffer(), y.as_buffer(), out.as_buffer_mut()) {
        return super::zip_map(queue, &x, &y, &mut out, f);
    }
    zip_each(queue, x, y, out, f)
}

/// `out[i] = f(x[i])` for each index.
pub fn map<T: Element, U: Element, const N: usize>(
    queue: &Queue,
    x: Shaped<'_, T, N>,
    out: ShapedMut<'_, U, N>,
    f: impl Closure<Target: Fn(T) -> U>,
) -> Result<()> {
    let _name = queue.named("map");
    same_shape("map", ("x", &x.shape()), &out.shape())?;
    zip_map(queue, x, x, out, cl_closure!(|x, _| (f)(x)))
}

/// `out[i] = x[i]` for each index.
pub fn copy<T: Element, const N: usize>(queue: &Queue, x: Shaped<'_, T, N>, out: ShapedMut<'_, T, N>) -> Result<()> {
    let _name = queue.named("copy");
    same_shape("copy", ("x", &x.shape()), &out.shape())?;
    map(queue, x, out, cl_closure!(|x| x))
}

/// Runs `work` on the elements in row-major order.
pub(crate) fn reading<T: Element, R, const N: usize>(
    queue: &Queue,
    x: Shaped<'_, T, N>,
    work: impl FnOnce(&Buffer<T>) -> Result<R>,
) -> Result<R> {
    if let Some(elements) = x.as_buffer() {
        return work(&elements);
    }
    let mut elements = super::scratch::scratch(queue, x.len())?;
    copy(queue, x, elements.shaped_mut(x.shape())?)?;
    work(&elements)
}

/// The same for `work` that changes them.
pub(super) fn updating<T: Element, const N: usize>(
    queue: &Queue,
    mut out: ShapedMut<'_, T, N>,
    work: impl FnOnce(&mut Buffer<T>) -> Result<()>,
) -> Result<()> {
    if let Some(mut elements) = out.as_buffer_mut() {
        return work(&mut elements);
    }
    let mut elements = super::scratch::scratch(queue, out.len())?;
    copy(queue, out.view(), elements.shaped_mut(out.shape())?)?;
    work(&mut elements)?;
    copy(queue, elements.shaped(out.shape())?, out)
}

/// Runs a reduction such as [`sum`](super::sum()) along one axis. `out` has the shape of `x` without that axis.
///
/// ```
/// use cl_runtime::{kernels::{max, views}, prelude::*};
///
/// let q = Queue::auto()?;
/// let (x, mut out) = (q.upload(&[1, 9, 4, 7, 2, 8])?, q.zeros(3)?);
/// views::reduce_axis(&q, x.shaped([2, 3])?, out.shaped_mut([3])?, 0, max)?;
/// assert_eq!(q.read(&out)?, [7, 9, 8]);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
pub fn reduce_axis<T: Element, U: Element, const N: usize, const M: usize>(
    queue: &Queue,
    x: Shaped<'_, T, N>,
    out: ShapedMut<'_, U, M>,
    axis: usize,
    reduction: impl FnOnce(&Queue, &Buffer<T>, &mut Buffer<U>, Over) -> Result<()>,
) -> Result<()> {
    let _name = queue.named("reduce_axis");
    let Some(&len) = x.shape().get(axis) else {
        return Err(Error::invalid_argument("reduce_axis", format!("the shape {:?} has no axis {axis}", x.shape())));
    };
    let others = Vec::from_iter((0..N).filter(|own| *own != axis));
    same_shape("reduce_axis", ("out", &out.shape()), &Vec::from_iter(others.iter().map(|own| x.shape()[*own])))?;
    let (x, over) = match axis {
        0 => (x, Over::Columns(len, out.len())),
        _ => (
            x.permuted_axes(std::array::from_fn(|at| others.get(at).copied().unwrap_or(axis)))?,
            Over::Rows(out.len(), len),
        ),
    };
    reading(queue, x, |x| updating(queue, out, |out| reduction(queue, x, out, over)))
}

/// `c = alpha a b + beta c`, as [`gemm`](super::gemm()). A transposed view is read where it lies.
#[cfg(feature = "dense")]
pub fn gemm<T: Float>(
    queue: &Queue,
    a: Shaped<'_, T, 2>,
    b: Shaped<'_, T, 2>,
    c: ShapedMut<'_, T, 2>,
    alpha: T,
    beta: T,
) -> Result<()> {
    let _name = queue.named("gemm");
    let ([m, k], [_, n]) = (a.shape(), b.shape());
    same_shape("gemm", ("b", &b.shape()), &[k, n])?;
    same_shape("gemm", ("c", &c.shape()), &[m, n])?;
    let [(a, a_layout), (b, b_layout)] = [a, b].map(|view| match (view.shape(), view.t().as_buffer()) {
        ([rows, cols], Some(_)) => (view.t(), MatrixLayout::new(cols, rows).transposed()),
        ([rows, cols], None) => (view, MatrixLayout::new(rows, cols)),
    });
    let multiply = |a: &_, b: &_, c: &mut _| {
        super::gemm_strided(queue, a, a_layout, b, b_layout, c, MatrixLayout::new(m, n), alpha, beta)
    };
    reading(queue, a, |a| reading(queue, b, |b| updating(queue, c, |c| multiply(a, b, c))))
}

/// [`fftn`](super::fftn()) along the last `axes` axes.
#[cfg(feature = "fft")]
pub fn fft<C: FftComplex, const N: usize>(
    queue: &Queue,
    x: Shaped<'_, C, N>,
    out: ShapedMut<'_, C, N>,
    axes: usize,
) -> Result<()> {
    let _name = queue.named("fft");
    same_shape("fft", ("x", &x.shape()), &out.shape())?;
    reading(queue, x, |elements| updating(queue, out, |out| super::fftn(queue, elements, out, &x.shape(), axes)))
}

/// The inverse of [`fft`].
#[cfg(feature = "fft")]
pub fn ifft<C: FftComplex, const N: usize>(
    queue: &Queue,
    x: Shaped<'_, C, N>,
    out: ShapedMut<'_, C, N>,
    axes: usize,
) -> Result<()> {
    let _name = queue.named("ifft");
    same_shape("ifft", ("x", &x.shape()), &out.shape())?;
    reading(queue, x, |elements| updating(queue, out, |out| super::ifftn(queue, elements, out, &x.shape(), axes)))
}
