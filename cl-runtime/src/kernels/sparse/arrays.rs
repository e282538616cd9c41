//! A matrix's arrays in host memory, and the checks that every kernel relies on.

use std::ops::Range;

use super::MAX_COUNT;
use crate::{Error, Result};

/// The arrays of a matrix that has passed [`Arrays::checked`], or was built by the same rules.
#[derive(Clone, Copy)]
pub(super) struct Arrays<'a, T> {
    pub cols: usize,
    pub row_ptr: &'a [u32],
    pub col_idx: &'a [u32],
    pub values: &'a [T],
}

impl<T> Arrays<'_, T> {
    /// The error names `call`.
    pub fn checked(self, call: &'static str, rows: usize) -> Result<Self> {
        validate(rows, self.cols, self.row_ptr, self.col_idx, self.nnz())
            .map_err(|reason| Error::invalid_argument(call, reason))?;
        Ok(self)
    }

    pub fn rows(&self) -> usize {
        self.row_ptr.len() - 1
    }

    pub fn nnz(&self) -> usize {
        self.values.len()
    }

    pub fn entries_of(&self, row: usize) -> Range<usize> {
        self.row_ptr[row] as usize..self.row_ptr[row + 1] as usize
    }

    /// The mean length of a row, rounded up.
    pub fn mean_length(&self) -> usize {
        self.nnz().div_ceil(self.rows().max(1))
    }
}

pub(super) fn check_counts(rows: usize, cols: usize, nnz: usize) -> Result<(), String> {
    for (count, what) in [(rows, "rows"), (cols, "columns"), (nnz, "entries")] {
        if count > MAX_COUNT {
            return Err(format!("{count} {what} are more than the limit of {MAX_COUNT}"));
        }
    }
    Ok(())
}

fn validate(rows: usize, cols: usize, row_ptr: &[u32], col_idx: &[u32], nnz: usize) -> Result<(), String> {
    check_counts(rows, cols, nnz)?;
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
