//! The product's entry point.

use super::Csr;
use super::csr::Layout;
use super::scaling::{Scaling, spmv_scale_only};
use crate::kernels::output::write_scaled;
use crate::prelude::*;
use crate::{Error, Result};

/// `y = A x`, by the matrix's [`variant`](Csr::variant). What `y` held before is never read.
///
/// The same matrix, variant, device and `x` always give the same bits.
///
/// ```
/// use cl_runtime::kernels::{Csr, spmv};
/// use cl_runtime::prelude::*;
///
/// let q = Queue::auto()?;
/// // 1 0 2
/// // 0 3 0
/// let a = Csr::new(&q, 2, 3, &[0, 2, 3], &[0, 2, 1], &[1.0f32, 2.0, 3.0])?;
/// let x = q.upload(&[1.0, 10.0, 100.0])?;
/// let mut y = q.zeros(2)?;
/// spmv.launch(&q, &a, &x, &mut y)?;
/// assert_eq!(q.read(&y)?, [201.0, 30.0]);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::InvalidArgument`] unless `x` has `a.cols()` elements and `y` has `a.rows()`.
pub fn spmv<T: Float>(queue: &Queue, a: &Csr<T>, x: &Buffer<T>, y: &mut Buffer<T>) -> Result<()> {
    let _name = queue.named("spmv");
    multiply("spmv", queue, a, x, y, Scaling { alpha: T::ONE, beta: T::ZERO })
}

/// `y = alpha A x + beta y`, and otherwise as [`spmv`].
///
/// As in BLAS, `y` is not read when `beta` is 0, nor `A` and `x` when `alpha` is 0, so a NaN there does not reach the
/// result.
///
/// # Errors
///
/// As [`spmv`].
pub fn spmv_scaled<T: Float>(
    queue: &Queue,
    a: &Csr<T>,
    x: &Buffer<T>,
    y: &mut Buffer<T>,
    alpha: T,
    beta: T,
) -> Result<()> {
    let _name = queue.named("spmv_scaled");
    multiply("spmv_scaled", queue, a, x, y, Scaling { alpha, beta })
}

fn multiply<T: Float>(
    call: &'static str,
    queue: &Queue,
    a: &Csr<T>,
    x: &Buffer<T>,
    y: &mut Buffer<T>,
    scaling: Scaling<T>,
) -> Result<()> {
    for (name, len, needed) in [("x", x.len(), a.cols()), ("y", y.len(), a.rows())] {
        if len != needed {
            let reason = format!("{name} has {len} elements, but a {} x {} matrix needs {needed}", a.rows(), a.cols());
            return Err(Error::invalid_argument(call, reason));
        }
    }
    write_scaled(queue, y, scaling.beta, |y| {
        if scaling.alpha == T::ZERO {
            return spmv_scale_only(queue, y, scaling.beta);
        }
        match &a.layout {
            Layout::Compressed(layout) => layout.multiply(queue, x, y, scaling),
            Layout::Sliced(layout) => layout.multiply(queue, x, y, scaling),
            Layout::ColumnSorted(layout) => layout.multiply(queue, x, y, scaling),
        }
    })
}
