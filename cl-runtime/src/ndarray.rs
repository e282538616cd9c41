//! ndarray's arrays in and out, in any layout. A buffer holds their elements in row-major order.

use ndarray::{Array, ArrayRef, ArrayRef2, ArrayView, Dimension, IntoDimension};

use crate::kernels::{MatrixLayout, gemm_strided, views};
use crate::{Buffer, Element, Error, Float, Queue, Result, Shaped};

/// A buffer with the array's elements.
pub fn upload<T: Element, D: Dimension>(queue: &Queue, array: &ArrayRef<T, D>) -> Result<Buffer<T>> {
    queue.upload(array.as_standard_layout().as_slice().expect("the standard layout is one slice"))
}

/// The buffer as an array of this shape.
///
/// # Errors
/// As [`Queue::read`], and [`Error::InvalidArgument`] if the shape has another number of elements.
pub fn read<T: Element, S: IntoDimension>(queue: &Queue, buffer: &Buffer<T>, shape: S) -> Result<Array<T, S::Dim>> {
    let shape = shape.into_dimension();
    let refusal = || {
        let reason = format!("`buffer` has {} elements, but the shape is {:?}", buffer.len(), shape.slice());
        Error::invalid_argument("ndarray::read", reason)
    };
    if shape.size_checked() != Some(buffer.len()) {
        return Err(refusal());
    }
    Array::from_shape_vec(shape.clone(), queue.read(buffer)?).map_err(|_| refusal())
}

/// The elements of a shaped view, as an array of its shape.
pub fn read_shaped<T: Element, const N: usize>(
    queue: &Queue,
    view: Shaped<'_, T, N>,
) -> Result<Array<T, <[usize; N] as IntoDimension>::Dim>>
where
    [usize; N]: IntoDimension,
{
    views::reading(queue, view, |elements| read(queue, elements, view.shape()))
}

/// As [`read`], into an array or a view. After an error it is as it was.
pub fn read_into<T: Element, D: Dimension>(
    queue: &Queue,
    buffer: &Buffer<T>,
    array: &mut ArrayRef<T, D>,
) -> Result<()> {
    read(queue, buffer, array.raw_dim()).map(|elements| array.assign(&elements))
}

/// `c = alpha a b + beta c` on the device, as [`kernels::gemm`](crate::kernels::gemm()) computes it.
///
/// It uploads its operands for each call. To multiply a matrix many times, [`upload`] it once.
///
/// # Errors
/// [`Error::InvalidArgument`] if the sizes do not agree.
pub fn gemm<T: Float>(
    queue: &Queue,
    a: &ArrayRef2<T>,
    b: &ArrayRef2<T>,
    c: &mut ArrayRef2<T>,
    alpha: T,
    beta: T,
) -> Result<()> {
    if (a.ncols(), (a.nrows(), b.ncols())) != (b.nrows(), c.dim()) {
        let [a, b, c] = [a, b, c].map(|matrix| format!("{} x {}", matrix.nrows(), matrix.ncols()));
        let reason = format!("the sizes do not agree: `a` is {a}, `b` is {b} and `c` is {c}");
        return Err(Error::invalid_argument("ndarray::gemm", reason));
    }
    let ((a, a_layout), (b, b_layout)) = (upload_as_stored(queue, a.view())?, upload_as_stored(queue, b.view())?);
    let mut product = if beta == T::ZERO { queue.zeros(c.len())? } else { upload(queue, c)? };
    let c_layout = MatrixLayout::new(c.nrows(), c.ncols());
    gemm_strided(queue, &a, a_layout, &b, b_layout, &mut product, c_layout, alpha, beta)?;
    read_into(queue, &product, c)
}

/// A column-major matrix is not reordered on the host.
fn upload_as_stored<T: Element>(
    queue: &Queue,
    matrix: ArrayView<T, ndarray::Ix2>,
) -> Result<(Buffer<T>, MatrixLayout)> {
    let (rows, cols) = matrix.dim();
    Ok(match matrix.t().is_standard_layout() {
        true => (upload(queue, &matrix.t())?, MatrixLayout::new(cols, rows).transposed()),
        false => (upload(queue, &matrix)?, MatrixLayout::new(rows, cols)),
    })
}
