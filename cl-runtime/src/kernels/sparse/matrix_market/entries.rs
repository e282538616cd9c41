//! Entries in the file's order, and their conversion to rows.

use std::collections::HashSet;

use super::banner::Symmetry;
use super::numbers::is_finite_as;
use crate::kernels::sparse::MAX_COUNT;
use crate::prelude::*;

/// A matrix in host memory, with each row's columns ascending and distinct.
pub(in crate::kernels::sparse) struct HostCsr<T> {
    pub rows: usize,
    pub cols: usize,
    pub row_ptr: Vec<u32>,
    pub col_idx: Vec<u32>,
    pub values: Vec<T>,
}

pub(super) struct Entries {
    symmetry: Symmetry,
    listed: Vec<(u32, u32, f64)>,
    /// How many entries there are with the mirrored ones.
    expanded: usize,
    any_below: bool,
    any_above: bool,
    /// The listed places, kept only once a symmetric file has used both triangles.
    places: HashSet<(u32, u32)>,
}

impl Entries {
    pub fn new(symmetry: Symmetry) -> Self {
        Self { symmetry, listed: Vec::new(), expanded: 0, any_below: false, any_above: false, places: HashSet::new() }
    }

    pub fn push(&mut self, row: u32, col: u32, value: f64) -> Result<(), String> {
        if self.symmetry == Symmetry::Skew && row == col && value != 0.0 {
            return Err(format!("a skew-symmetric matrix has zeros on its diagonal, not {value}"));
        }
        if self.symmetry != Symmetry::General && row != col {
            self.refuse_listed_mirror(row, col)?;
            self.expanded += 1;
        }
        self.expanded += 1;
        if self.expanded > MAX_COUNT {
            return Err(format!("the matrix has more entries than the limit of {MAX_COUNT}"));
        }
        self.listed.push((row, col, value));
        Ok(())
    }

    /// A whole matrix saved under a symmetric banner would otherwise come out doubled.
    fn refuse_listed_mirror(&mut self, row: u32, col: u32) -> Result<(), String> {
        self.any_below |= row > col;
        self.any_above |= row < col;
        if !(self.any_below && self.any_above) {
            return Ok(());
        }
        if self.places.is_empty() {
            self.places.extend(self.listed.iter().map(|&(row, col, _)| (row, col)));
        }
        self.places.insert((row, col));
        if self.places.contains(&(col, row)) {
            let (row, col) = (row + 1, col + 1);
            return Err(format!(
                "({row}, {col}) and its mirror image ({col}, {row}) are both listed; \
                 list one of them, or say `general` in the banner"
            ));
        }
        Ok(())
    }

    fn with_mirrored(&self) -> impl DoubleEndedIterator<Item = (u32, u32, f64)> {
        self.listed.iter().flat_map(|&(row, col, value)| {
            let mirrored = match self.symmetry {
                Symmetry::Symmetric if row != col => Some((col, row, value)),
                Symmetry::Skew if row != col => Some((col, row, -value)),
                _ => None,
            };
            std::iter::once((row, col, value)).chain(mirrored)
        })
    }

    /// A stable counting sort: where each row starts, and the columns and values.
    fn grouped_by_row(self, rows: usize) -> (Vec<u32>, Vec<(u32, f64)>) {
        let mut row_ptr = vec![0u32; rows + 1];
        for (row, ..) in self.with_mirrored() {
            row_ptr[row as usize] += 1;
        }
        for row in 0..rows {
            row_ptr[row + 1] += row_ptr[row];
        }
        // Filling each row from its end leaves its pointer at its start.
        let mut grouped = vec![(0, 0.0); self.expanded];
        for (row, col, value) in self.with_mirrored().rev() {
            row_ptr[row as usize] -= 1;
            grouped[row_ptr[row as usize] as usize] = (col, value);
        }
        (row_ptr, grouped)
    }

    /// Sums duplicates in f64, in the file's order, and only then rounds to `T`.
    pub fn into_csr<T: Float>(self, rows: usize, cols: usize) -> Result<HostCsr<T>, String> {
        let (mut row_ptr, mut grouped) = self.grouped_by_row(rows);
        let (mut col_idx, mut values) = (Vec::with_capacity(grouped.len()), Vec::with_capacity(grouped.len()));
        for row in 0..rows {
            let entries = &mut grouped[row_ptr[row] as usize..row_ptr[row + 1] as usize];
            row_ptr[row] = col_idx.len() as u32;
            entries.sort_by_key(|&(col, _)| col);
            for duplicates in entries.chunk_by(|a, b| a.0 == b.0) {
                let (col, terms) = (duplicates[0].0, duplicates.iter().map(|&(_, value)| value));
                let sum: f64 = terms.clone().sum();
                if !is_finite_as::<T>(sum) && terms.clone().all(f64::is_finite) {
                    let (row, col, name) = (row + 1, col + 1, std::any::type_name::<T>());
                    return Err(format!("the sum of the entries at ({row}, {col}) is out of the range of {name}"));
                }
                col_idx.push(col);
                values.push(sum.cast());
            }
        }
        row_ptr[rows] = col_idx.len() as u32;
        Ok(HostCsr { rows, cols, row_ptr, col_idx, values })
    }
}
