//! Matrices of the `sprs` crate.

use sprs::{CsMatViewI, SpIndex};

use super::arrays::check_counts;
use super::{Csr, HostCsr};
use crate::prelude::*;
use crate::{Error, Result};

impl<T: Float> HostCsr<T> {
    /// Copies `matrix.view()`, which may be stored by rows or by columns, with any types of index.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] if it has more than `i32::MAX` rows, columns or entries.
    pub fn from_sprs<I: SpIndex, P: SpIndex>(matrix: CsMatViewI<T, I, P>) -> Result<Self> {
        let refuse = |reason: String| Error::invalid_argument("from_sprs", reason);
        let (rows, cols) = matrix.shape();
        check_counts(rows, cols, matrix.nnz()).map_err(refuse)?;
        let mut entries = Vec::with_capacity(matrix.nnz());
        for (outer, line) in matrix.outer_iterator().enumerate() {
            for (inner, &value) in line.iter() {
                let (row, col) = if matrix.is_csr() { (outer, inner) } else { (inner, outer) };
                // The kernels trust these, so they do not rest on another crate's checks.
                if row >= rows || col >= cols {
                    return Err(refuse(format!("({row}, {col}) is outside a matrix of {rows} x {cols}")));
                }
                entries.push((row as u32, col as u32, value));
            }
        }
        Ok(Self::from_entries(rows, cols, entries.iter().copied()))
    }
}

impl<T: Float> Csr<T> {
    /// Uploads what [`HostCsr::from_sprs`] takes.
    ///
    /// # Errors
    ///
    /// As [`HostCsr::from_sprs`].
    pub fn from_sprs<I: SpIndex, P: SpIndex>(queue: &Queue, matrix: CsMatViewI<T, I, P>) -> Result<Self> {
        HostCsr::from_sprs(matrix)?.upload(queue)
    }
}
