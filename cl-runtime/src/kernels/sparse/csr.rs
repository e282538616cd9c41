//! The matrix type and the checks that its kernels rely on.

use std::fmt;
use std::path::Path;

use super::plan::{Plan, RowStats, SpmvVariant, Tuning};
use super::terms::QUAD;
use super::{MAX_COUNT, matrix_market};
use crate::Result;
use crate::prelude::*;

/// A sparse matrix in compressed sparse row form, validated once and kept on the device.
///
/// Like a [`Buffer`], it belongs to the queue that made it. [`spmv`](super::spmv()) multiplies it by a vector, from
/// any number of threads at once.
pub struct Csr<T: Float> {
    // Kernels index by these without checks, so nothing changes them after `validate`.
    cols: usize,
    nnz: usize,
    pub(super) row_ptr: Buffer<u32>,
    /// Like `values`, padded with zeros to whole quads.
    pub(super) col_idx: Buffer<u32>,
    pub(super) values: Buffer<T>,
    pub(super) plan: Plan<T>,
}

impl<T: Float> Csr<T> {
    /// Checks a matrix, uploads it and picks its [`SpmvVariant`].
    ///
    /// Row `r` holds the entries `row_ptr[r]..row_ptr[r + 1]` of `col_idx` and `values`. Columns count from 0 and may
    /// come in any order; entries that share a place add up.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if the arrays do not describe a `rows` x `cols`
    /// matrix, or if it has more than `i32::MAX` rows, columns or entries.
    pub fn new(
        queue: &Queue,
        rows: usize,
        cols: usize,
        row_ptr: &[u32],
        col_idx: &[u32],
        values: &[T],
    ) -> Result<Self> {
        validate(rows, cols, row_ptr, col_idx, values.len())
            .map_err(|reason| crate::Error::invalid_argument("Csr::new", reason))?;
        let tuning = Tuning::of(queue.device());
        let variant = tuning.pick(RowStats::of(row_ptr));
        Ok(Self {
            cols,
            nnz: values.len(),
            row_ptr: queue.upload(row_ptr)?,
            col_idx: upload_padded(queue, col_idx)?,
            values: upload_padded(queue, values)?,
            plan: Plan::new(queue, tuning, variant, row_ptr)?,
        })
    }

    /// Reads a Matrix Market file: coordinate or array; real, integer or pattern; general, symmetric or skew.
    ///
    /// Symmetric files are expanded, duplicates are summed and explicit zeros are kept.
    ///
    /// # Errors
    ///
    /// [`Error::Io`](crate::Error::Io) if the file cannot be read. [`Error::MatrixMarket`](crate::Error::MatrixMarket),
    /// with the line, if it is malformed, complex or cut short, if a value is too large for `T`, or if it has more
    /// than 2^25 rows or columns and also more than 16 of them for each entry.
    pub fn from_matrix_market(queue: &Queue, path: impl AsRef<Path>) -> Result<Self> {
        let read = matrix_market::read::<T>(path.as_ref())?;
        Self::new(queue, read.rows, read.cols, &read.row_ptr, &read.col_idx, &read.values)
    }

    /// The number of rows, and so the length of `y` in `y = A x`.
    pub fn rows(&self) -> usize {
        self.row_ptr.len() - 1
    }

    /// The number of columns, and so the length of `x` in `y = A x`.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The number of stored entries, explicit zeros included.
    pub fn nnz(&self) -> usize {
        self.nnz
    }

    /// How [`spmv`](super::spmv()) divides this matrix among work-items.
    pub fn variant(&self) -> SpmvVariant {
        self.plan.variant()
    }

    /// The same matrix, to be multiplied by `variant`. Every variant works for every matrix.
    ///
    /// This reads the row pointers back, so it waits for the queue.
    pub fn with_variant(self, queue: &Queue, variant: SpmvVariant) -> Result<Self> {
        self.planned(queue, Tuning::of(queue.device()), variant)
    }

    pub(super) fn planned(self, queue: &Queue, tuning: &Tuning, variant: SpmvVariant) -> Result<Self> {
        let plan = Plan::new(queue, tuning, variant, &queue.read(&self.row_ptr)?)?;
        Ok(Self { plan, ..self })
    }
}

impl<T: Float> fmt::Debug for Csr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Csr")
            .field("rows", &self.rows())
            .field("cols", &self.cols())
            .field("nnz", &self.nnz())
            .field("variant", &self.variant())
            .finish()
    }
}

/// Padding follows at least one entry, so the column 0 that it names exists.
fn upload_padded<T: Num>(queue: &Queue, entries: &[T]) -> Result<Buffer<T>> {
    match entries.len().next_multiple_of(QUAD as usize) - entries.len() {
        0 => queue.upload(entries),
        padding => queue.upload(&[entries, &vec![T::ZERO; padding]].concat()),
    }
}

fn validate(rows: usize, cols: usize, row_ptr: &[u32], col_idx: &[u32], nnz: usize) -> Result<(), String> {
    for (count, what) in [(rows, "rows"), (cols, "columns"), (nnz, "entries")] {
        if count > MAX_COUNT {
            return Err(format!("{count} {what} are more than the limit of {MAX_COUNT}"));
        }
    }
    if row_ptr.len() != rows + 1 {
        return Err(format!("row_ptr has {} elements, but {rows} rows need {}", row_ptr.len(), rows + 1));
    }
    if col_idx.len() != nnz {
        return Err(format!("col_idx has {} elements, but values has {nnz}", col_idx.len()));
    }
    if row_ptr[0] != 0 {
        return Err(format!("row_ptr must start at 0, not {}", row_ptr[0]));
    }
    if let Some(row) = row_ptr.windows(2).position(|ends| ends[0] > ends[1]) {
        return Err(format!("row_ptr falls from {} to {} at row {row}", row_ptr[row], row_ptr[row + 1]));
    }
    if row_ptr[rows] as usize != nnz {
        return Err(format!("row_ptr ends at {}, but there are {nnz} entries", row_ptr[rows]));
    }
    if let Some(entry) = col_idx.iter().position(|&col| col as usize >= cols) {
        let row = row_ptr.partition_point(|&start| start as usize <= entry) - 1;
        return Err(format!("col_idx[{entry}], in row {row}, is {}, but there are {cols} columns", col_idx[entry]));
    }
    Ok(())
}
