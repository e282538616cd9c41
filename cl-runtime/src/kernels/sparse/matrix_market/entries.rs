//! Entries in the file's order, and their conversion to rows.

use std::collections::HashSet;

use super::banner::Symmetry;
use super::numbers::is_finite_as;
use crate::kernels::sparse::{HostCsr, MAX_COUNT};
use crate::prelude::*;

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

    fn with_mirrored(&self) -> impl DoubleEndedIterator<Item = (u32, u32, f64)> + Clone {
        self.listed.iter().flat_map(|&(row, col, value)| {
            let mirrored = match self.symmetry {
                Symmetry::Symmetric if row != col => Some((col, row, value)),
                Symmetry::Skew if row != col => Some((col, row, -value)),
                _ => None,
            };
            std::iter::once((row, col, value)).chain(mirrored)
        })
    }

    /// Sums duplicates in f64, in the file's order, and only then rounds to `T`.
    pub fn into_csr<T: Float>(self, rows: usize, cols: usize) -> Result<HostCsr<T>, String> {
        let mut listed = HostCsr::from_entries(rows, cols, self.with_mirrored());
        drop(self);
        listed.sort_rows();
        let (mut col_idx, mut values) = (Vec::with_capacity(listed.nnz()), Vec::with_capacity(listed.nnz()));
        for row in 0..rows {
            let entries = listed.arrays().entries_of(row);
            let mut remaining = &listed.values[entries.clone()];
            listed.row_ptr[row] = col_idx.len() as u32;
            for duplicates in listed.col_idx[entries].chunk_by(|a, b| a == b) {
                let (terms, rest) = remaining.split_at(duplicates.len());
                remaining = rest;
                let (col, sum) = (duplicates[0], terms.iter().sum::<f64>());
                if !is_finite_as::<T>(sum) && terms.iter().all(|term| term.is_finite()) {
                    let (row, col, name) = (row + 1, col + 1, std::any::type_name::<T>());
                    return Err(format!("the sum of the entries at ({row}, {col}) is out of the range of {name}"));
                }
                col_idx.push(col);
                values.push(sum.cast());
            }
        }
        listed.row_ptr[rows] = col_idx.len() as u32;
        Ok(HostCsr { cols, row_ptr: listed.row_ptr, col_idx, values })
    }
}
