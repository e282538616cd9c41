//! Slices of 32 rows, whose entries are interleaved so that neighbouring work-items load neighbouring values.
//!
//! A slice is a list of *steps*. In each, any of its rows has one entry, and a mask says which do, so there is no
//! padding. A column is the step's base plus an offset of 32 or 16 bits, or none where the entries lie on a diagonal
//! or each follows its row's last.
//! Rows so long that they would hold up their slice are kept apart and multiplied in pieces.

mod kernel;
mod pack;

use self::pack::Packed;
use super::HostCsr;
use super::arrays::Arrays;
use super::compressed::Compressed;
use super::parts::upload_joined;
use super::pick::Tuning;
use super::scaling::Scaling;
use crate::Result;
use crate::prelude::*;

/// Rows in a slice.
pub(super) const LANES: u32 = 32;

/// Steps whose loads are in flight at once. A slice's steps are followed by empty ones up to a multiple of this.
const BATCH: usize = 6;

#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct Slice {
    first_step: u32,
    first_value: u32,
    first_offset: u32,
    steps: u16,
    /// The 16-bit words in an entry's offset. With 0, the offset is the row's place in the slice.
    offset_words: u16,
}

/// Stored as a `u64`, which a device loads at once.
#[derive(Clone, Copy, ClType)]
struct Step {
    /// From the slice's first row, modulo 2^31. So the slices of a stencil have equal steps, and share them.
    base: u32,
    /// Whether each entry's column is the one after its row's last, as in a dense block. Then no offsets are stored.
    continues: bool,
    /// A bit for each row that has an entry.
    rows: u32,
}

const COLUMN_MASK: u32 = u32::MAX >> 1;

#[cl_fn]
impl Step {
    fn from_bits(bits: u64) -> Self {
        Self { base: bits as u32, continues: bits as u32 > COLUMN_MASK, rows: (bits >> 32) as u32 }
    }

    fn to_bits(self) -> u64 {
        u64::from(self.rows) << 32 | (self.continues as u64) << 31 | u64::from(self.base & COLUMN_MASK)
    }

    fn column(self, first_row: u32, offset: u32) -> u32 {
        first_row.wrapping_add(self.base).wrapping_add(offset) & COLUMN_MASK
    }
}

pub(super) struct Sliced<T: Float> {
    slices: Buffer<Slice>,
    steps: Buffer<u64>,
    offsets: Buffer<u16>,
    values: Buffer<T>,
    /// Where the long rows belong, and their entries. In the slices they are empty.
    long_rows: Option<(Vec<u32>, Compressed<T>)>,
}

/// The most entries in a row that stays in its slice.
pub(super) fn longest_in_slice<T>(matrix: Arrays<T>) -> usize {
    (4 * matrix.mean_length()).clamp(64, 1024)
}

impl<T: Float> Sliced<T> {
    pub fn new(queue: &Queue, tuning: Tuning, matrix: Arrays<T>) -> Result<Self> {
        let longest = longest_in_slice(matrix);
        let parts = Packed::in_parts(matrix, longest);
        let places: Vec<u32> =
            (0..matrix.rows() as u32).filter(|&row| matrix.entries_of(row as usize).len() > longest).collect();
        let long_rows = if places.is_empty() {
            None
        } else {
            let rows = HostCsr::from_rows(matrix, places.iter().map(|&row| row as usize));
            let rows = Compressed::long_rows(queue, tuning, rows.arrays(), &places)?;
            Some((places, rows))
        };
        Ok(Self {
            slices: upload_joined(queue, &parts, 0, |part| &part.slices)?,
            steps: upload_joined(queue, &parts, 0, |part| &part.steps)?,
            // With spare ones for the rows that load past the last.
            offsets: upload_joined(queue, &parts, 2 * LANES as usize, |part| &part.offsets)?,
            values: upload_joined(queue, &parts, 1, |part| &part.values)?,
            long_rows,
        })
    }

    pub fn multiply(&self, queue: &Queue, x: &Buffer<T>, y: &mut Buffer<T>, scaling: Scaling<T>) -> Result<()> {
        kernel::spmv_sliced(queue, &self.slices, &self.steps, &self.offsets, &self.values, x, y, scaling)?;
        self.long_rows.as_ref().map_or(Ok(()), |(_, rows)| rows.multiply(queue, x, y, scaling.after_beta()))
    }

    pub fn read(&self, queue: &Queue, rows: usize, cols: usize) -> Result<HostCsr<T>> {
        let mut entries = Packed {
            slices: queue.read(&self.slices)?,
            steps: queue.read(&self.steps)?,
            offsets: queue.read(&self.offsets)?,
            values: queue.read(&self.values)?,
        }
        .entries();
        if let Some((places, long_rows)) = &self.long_rows {
            let long_rows = long_rows.read(queue, cols)?;
            for (index, &row) in places.iter().enumerate() {
                let (col_idx, values) = long_rows.row(index);
                entries.extend(col_idx.iter().zip(values).map(|(&col, &value)| (row, col, value)));
            }
        }
        Ok(HostCsr::from_entries(rows, cols, entries.iter().copied()))
    }
}
