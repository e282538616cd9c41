//! The matrix in host memory.

use std::fmt;
use std::path::Path;

use super::arrays::Arrays;
use super::{Csr, SpmvVariant, matrix_market};
use crate::Result;
use crate::prelude::*;

/// A validated sparse matrix in host memory, for a program that looks at the entries before it uploads them.
#[derive(Clone, PartialEq)]
pub struct HostCsr<T> {
    // These always keep the rules of `Arrays::checked`.
    pub(super) cols: usize,
    pub(super) row_ptr: Vec<u32>,
    pub(super) col_idx: Vec<u32>,
    pub(super) values: Vec<T>,
}

impl<T: Float> HostCsr<T> {
    /// Takes the arrays that [`Csr::new`] does.
    ///
    /// # Errors
    ///
    /// As [`Csr::new`].
    pub fn new(rows: usize, cols: usize, row_ptr: Vec<u32>, col_idx: Vec<u32>, values: Vec<T>) -> Result<Self> {
        let matrix = Self { cols, row_ptr, col_idx, values };
        matrix.arrays().checked("HostCsr::new", rows)?;
        Ok(matrix)
    }

    /// Reads the files that [`Csr::from_matrix_market`] does. Each row's columns come out ascending and distinct.
    ///
    /// # Errors
    ///
    /// As [`Csr::from_matrix_market`].
    pub fn from_matrix_market(path: impl AsRef<Path>) -> Result<Self> {
        matrix_market::read(path.as_ref())
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.row_ptr.len() - 1
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The number of stored entries, explicit zeros included.
    pub fn nnz(&self) -> usize {
        self.values.len()
    }

    /// The columns and the values of a row's entries.
    ///
    /// # Panics
    ///
    /// If there is no such row.
    pub fn row(&self, row: usize) -> (&[u32], &[T]) {
        assert!(row < self.rows(), "there is no row {row} in a matrix of {} rows", self.rows());
        let entries = self.arrays().entries_of(row);
        (&self.col_idx[entries.clone()], &self.values[entries])
    }

    /// Puts the matrix on the queue's device, in the variant that suits both.
    pub fn upload(&self, queue: &Queue) -> Result<Csr<T>> {
        Csr::picked(queue, self.arrays())
    }

    /// Puts the matrix on the queue's device in the given variant. Every variant works for every matrix.
    pub fn upload_as(&self, queue: &Queue, variant: SpmvVariant) -> Result<Csr<T>> {
        Csr::fitted(queue, self.arrays(), Some(variant))
    }

    pub(super) fn arrays(&self) -> Arrays<'_, T> {
        Arrays { cols: self.cols, row_ptr: &self.row_ptr, col_idx: &self.col_idx, values: &self.values }
    }

    /// A copy of some rows, each named once.
    pub(super) fn from_rows(matrix: Arrays<T>, rows: impl Iterator<Item = usize>) -> Self {
        let mut copy = Self { cols: matrix.cols, row_ptr: vec![0], col_idx: Vec::new(), values: Vec::new() };
        for entries in rows.map(|row| matrix.entries_of(row)) {
            copy.col_idx.extend(&matrix.col_idx[entries.clone()]);
            copy.values.extend(&matrix.values[entries]);
            copy.row_ptr.push(copy.values.len() as u32);
        }
        copy
    }

    /// From `(row, column, value)`, all within the matrix. The entries of a row keep their order.
    pub(super) fn from_entries(
        rows: usize,
        cols: usize,
        entries: impl DoubleEndedIterator<Item = (u32, u32, T)> + Clone,
    ) -> Self {
        let mut row_ptr = vec![0u32; rows + 1];
        for (row, ..) in entries.clone() {
            row_ptr[row as usize] += 1;
        }
        for row in 0..rows {
            row_ptr[row + 1] += row_ptr[row];
        }
        let nnz = row_ptr[rows] as usize;
        let (mut col_idx, mut values) = (vec![0; nnz], vec![T::ZERO; nnz]);
        // Filling each row from its end leaves its pointer at its start.
        for (row, col, value) in entries.rev() {
            row_ptr[row as usize] -= 1;
            let entry = row_ptr[row as usize] as usize;
            (col_idx[entry], values[entry]) = (col, value);
        }
        Self { cols, row_ptr, col_idx, values }
    }

    /// Orders each row by column. Entries that share a place keep their order.
    pub(super) fn sort_rows(&mut self) {
        let mut pairs = Vec::new();
        for row in 0..self.rows() {
            let entries = self.arrays().entries_of(row);
            let (cols, values) = (&mut self.col_idx[entries.clone()], &mut self.values[entries]);
            if !cols.is_sorted() {
                pairs.extend(cols.iter().copied().zip(values.iter().copied()));
                pairs.sort_by_key(|&(col, _)| col);
                for (entry, pair) in pairs.drain(..).enumerate() {
                    (cols[entry], values[entry]) = pair;
                }
            }
        }
    }
}

impl<T: Float> fmt::Debug for HostCsr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HostCsr of {} x {} with {} entries", self.rows(), self.cols, self.nnz())
    }
}
