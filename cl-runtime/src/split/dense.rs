//! GEMM by blocks of rows.

use super::{Split, SplitBuffer};
use crate::{Error, Float, Result, kernels};

/// [`kernels::gemm`](kernels::gemm()) on several devices, each with the same `rows` of `A` and `C` and all of `B`.
///
/// Make `a` from `rows.times(k)`, `c` from `rows.times(n)`, and `b` by [`Split::replicate`]. No data moves.
///
/// # Errors
/// [`Error::InvalidArgument`], before any launch, if a part has another length.
#[expect(clippy::too_many_arguments, reason = "those of BLAS")]
pub fn gemm<T: Float>(
    rows: &Split,
    a: &SplitBuffer<T>,
    b: &SplitBuffer<T>,
    c: &mut SplitBuffer<T>,
    n: usize,
    k: usize,
    alpha: T,
    beta: T,
) -> Result<()> {
    a.check("split::gemm", "a", &rows.times(k)?.lengths())?;
    let overflow = || Error::invalid_argument("split::gemm", format!("{k} x {n} overflows a `usize`"));
    b.check("split::gemm", "b", &vec![k.checked_mul(n).ok_or_else(overflow)?; rows.queues.len()])?;
    c.check("split::gemm", "c", &rows.times(n)?.lengths())?;
    rows.launch(|queue, i| kernels::gemm(queue, &a[i], &b[i], &mut c[i], rows.range(i).len(), n, k, alpha, beta))
}
