//! Dense matrix multiplication.

#![expect(clippy::needless_range_loop, reason = "counted loops unroll, which keeps the arrays in registers")]

mod edges;
mod panels;
mod plan;
#[cfg(test)]
mod tests;
mod tiles;

use crate::prelude::*;
use crate::{Error, Result};
use plan::{Limits, Plan};

/// `C = alpha A B + beta C`, for row-major `A` (`m` x `k`), `B` (`k` x `n`) and `C` (`m` x `n`).
///
/// Any size works, 0 included. As in BLAS, `C` is not read when `beta` is 0, nor `A` and `B` when `alpha` is 0, so a
/// NaN there does not reach the result. On one device, the same input gives the same bits.
///
/// # Errors
/// [`Error::InvalidArgument`] if a buffer's length is not the product of its matrix's sizes.
///
/// ```
/// use cl_runtime::{kernels::gemm, prelude::*};
///
/// let q = Queue::auto()?;
/// let a = q.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let b = q.upload(&[1.0, 0.0, -1.0])?;
/// let mut c = q.zeros(2)?;
/// gemm.launch(&q, &a, &b, &mut c, 2, 1, 3, 1.0, 0.0)?;
/// assert_eq!(q.read(&c)?, [-2.0, -2.0]);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[expect(clippy::too_many_arguments, reason = "those of BLAS")]
pub fn gemm<T: Float>(
    queue: &Queue,
    a: &Buffer<T>,
    b: &Buffer<T>,
    c: &mut Buffer<T>,
    m: usize,
    n: usize,
    k: usize,
    alpha: T,
    beta: T,
) -> Result<()> {
    check_length("a", a.len(), m, k)?;
    check_length("b", b.len(), k, n)?;
    check_length("c", c.len(), m, n)?;
    if c.is_empty() {
        return Ok(());
    }
    let (k, alpha) = if k == 0 || alpha == T::ZERO { (0, T::ZERO) } else { (k, alpha) };
    let plan = Plan::choose(&Limits::of(queue.device()), size_of::<T>(), m, n);
    plan.kernel(n, k)(queue, a, b, c, m, n, k, alpha, beta)
}

fn check_length(name: &str, len: usize, rows: usize, cols: usize) -> Result<()> {
    if rows.checked_mul(cols) == Some(len) {
        return Ok(());
    }
    Err(Error::invalid_argument("gemm", format!("`{name}` has {len} elements, but its matrix is {rows} x {cols}")))
}
