//! The product's entry point.

use std::sync::PoisonError;

use super::plan::Plan;
use super::{Csr, balanced, by_row};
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
    for (name, len, needed) in [("x", x.len(), a.cols()), ("y", y.len(), a.rows())] {
        if len != needed {
            let reason = format!("{name} has {len} elements, but a {} x {} matrix needs {needed}", a.rows(), a.cols());
            return Err(Error::invalid_argument("spmv", reason));
        }
    }
    let Csr { row_ptr, col_idx, values, plan, .. } = a;
    match plan {
        Plan::RowPerItem => by_row::spmv_row_per_item(queue, row_ptr, col_idx, values, x, y),
        Plan::RowPerGroup => by_row::spmv_row_per_group(queue, row_ptr, col_idx, values, x, y),
        Plan::Vectorized => by_row::spmv_vectorized(queue, row_ptr, col_idx, values, x, y),
        Plan::FourLanes => by_row::spmv_vectorized_lanes::<T, 4>(queue, row_ptr, col_idx, values, x, y),
        Plan::SixteenLanes => by_row::spmv_vectorized_lanes::<T, 16>(queue, row_ptr, col_idx, values, x, y),
        Plan::Balanced { tiles, cooperative } => {
            // Every partial sum is written before it is read, so one left by a panic does no harm.
            let sums = &mut *tiles.partial_sums.lock().unwrap_or_else(PoisonError::into_inner);
            if *cooperative {
                balanced::spmv_tile_per_group(queue, &tiles.tiles, row_ptr, col_idx, values, x, y, sums)?;
            } else {
                balanced::spmv_tile_per_item(queue, &tiles.tiles, row_ptr, col_idx, values, x, y, sums)?;
            }
            match (tiles.split_rows.is_empty(), cooperative) {
                (true, _) => Ok(()),
                (false, true) => balanced::spmv_join_per_group(queue, &tiles.split_rows, sums, y),
                (false, false) => balanced::spmv_join_per_item(queue, &tiles.split_rows, sums, y),
            }
        }
    }
}
