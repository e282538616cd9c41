//! Blocks of thousands of rows, each multiplied by one group in the order of its columns.
//!
//! Where columns are scattered, a GPU's time goes into fetching a cache line of `x` for every entry. In column order,
//! neighbouring work-items share those lines, and it is the rows that are scattered: their sums are *slots* in local
//! memory. The group takes one *step* of entries between barriers, and no two entries of a step have the same slot. So
//! there are no atomics, and each sum has a fixed order.

mod kernel;
mod partition;
mod schedule;

use self::partition::Partition;
use self::schedule::Schedule;
use super::HostCsr;
use super::arrays::Arrays;
use super::parts::{map_parts, upload_joined};
use super::scaling::{Scaling, spmv_scale_only};
use super::split_rows::SplitRows;
use crate::prelude::*;
use crate::{Device, Result};

/// Entries in a step, and work-items in a group.
const STEP: usize = 512;

/// Steps whose loads are in flight at once. A block has whole batches.
const BATCH: usize = 4;

/// The most slots in a block. In `f64` they fit 48 KiB.
const SLOTS: usize = 6000;

/// An entry's slot in the low 14 bits, and above them its column's offset from the base of its step.
#[derive(Clone, Copy, PartialEq, ClType)]
struct Place(u32);

impl Place {
    const MAX_OFFSET: u32 = u32::MAX >> 14;
    /// Of an entry that only fills its step: it has no slot.
    const PADDING: Self = Self::new((1 << 14) - 1, 0);

    const fn new(slot: u16, offset: u32) -> Self {
        Self(offset << 14 | slot as u32)
    }
}

#[cl_fn]
impl Place {
    fn slot(self) -> u32 {
        self.0 % (1 << 14)
    }

    fn offset(self) -> u32 {
        self.0 >> 14
    }
}

#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct Block {
    first_batch: u32,
    end_batch: u32,
    first_output: u32,
    end_output: u32,
    /// 1 if its outputs are partial sums, 0 if they are rows of `y`.
    has_pieces: u32,
}

/// The sum of the slots `first_slot..end_slot` belongs at `index`. Stored as a `u64`, which a device loads at once.
#[derive(Clone, Copy, ClType)]
struct Output {
    index: u32,
    first_slot: u16,
    end_slot: u16,
}

#[cl_fn]
impl Output {
    fn from_bits(bits: u64) -> Self {
        Self { index: bits as u32, first_slot: (bits >> 32) as u16, end_slot: (bits >> 48) as u16 }
    }

    fn to_bits(self) -> u64 {
        u64::from(self.end_slot) << 48 | u64::from(self.first_slot) << 32 | u64::from(self.index)
    }
}

pub(super) struct ColumnSorted<T: Float> {
    blocks: Buffer<Block>,
    bases: Buffer<u32>,
    places: Buffer<u32>,
    values: Buffer<T>,
    outputs: Buffer<u64>,
    split_rows: SplitRows<T>,
    /// No block has these, so another launch scales them.
    has_empty_rows: bool,
}

/// How many blocks the device runs at once, if it can run any with `items` work-items in a group.
pub(super) fn resident_blocks(device: &Device, items: usize) -> Option<usize> {
    let fits = items >= STEP && device.local_memory() >= 48 << 10;
    fits.then(|| 2 * device.compute_units())
}

impl<T: Float> ColumnSorted<T> {
    pub fn new(queue: &Queue, resident: usize, matrix: Arrays<T>) -> Result<Self> {
        if !(0..matrix.rows()).all(|row| matrix.col_idx[matrix.entries_of(row)].is_sorted()) {
            let mut sorted = HostCsr::from_rows(matrix, 0..matrix.rows());
            sorted.sort_rows();
            return Self::new(queue, resident, sorted.arrays());
        }

        let partition = Partition::new(matrix, resident);
        let schedules = map_parts(partition.blocks.len(), |block| {
            Schedule::new(matrix, &partition.segments[partition.blocks[block].clone()], partition.slot_length)
        });
        let (mut blocks, mut first_batch) = (Vec::new(), 0);
        for (segments, schedule) in partition.blocks.iter().zip(&schedules) {
            let end_batch = first_batch + (schedule.bases.len() / BATCH) as u32;
            let (first_output, end_output) = (segments.start as u32, segments.end as u32);
            let has_pieces = partition.segments[segments.start].is_piece.into();
            blocks.push(Block { first_batch, end_batch, first_output, end_output, has_pieces });
            first_batch = end_batch;
        }
        Ok(Self {
            blocks: queue.upload(&blocks)?,
            bases: upload_joined(queue, &schedules, 0, |schedule| &schedule.bases)?,
            places: upload_joined(queue, &schedules, 0, |schedule| &schedule.places)?,
            values: upload_joined(queue, &schedules, 0, |schedule| &schedule.values)?,
            outputs: upload_joined(queue, &schedules, 0, |schedule| &schedule.outputs)?,
            split_rows: partition.pieces.upload(queue, true)?,
            has_empty_rows: matrix.row_ptr.windows(2).any(|ends| ends[0] == ends[1]),
        })
    }

    pub fn multiply(&self, queue: &Queue, x: &Buffer<T>, y: &mut Buffer<T>, mut scaling: Scaling<T>) -> Result<()> {
        if self.has_empty_rows && scaling.beta != T::ONE {
            spmv_scale_only(queue, y, scaling.beta)?;
            scaling = scaling.after_beta();
        }
        let Self { blocks, bases, places, values, outputs, .. } = self;
        self.split_rows.join_after(queue, y, scaling, |y, partial_sums| {
            kernel::spmv_column_sorted(queue, blocks, bases, places, values, outputs, x, y, partial_sums, scaling)
        })
    }

    /// Each row comes back in the order of its columns.
    pub fn read(&self, queue: &Queue, rows: usize, cols: usize) -> Result<HostCsr<T>> {
        let (bases, places, values) = (queue.read(&self.bases)?, queue.read(&self.places)?, queue.read(&self.values)?);
        let (outputs, row_of_piece) = (queue.read(&self.outputs)?, self.split_rows.read(queue)?);
        let mut entries = Vec::with_capacity(values.len());
        for block in queue.read(&self.blocks)? {
            let mut row_of_slot = Vec::new();
            for &bits in &outputs[block.first_output as usize..block.end_output as usize] {
                let output = Output::from_bits(bits);
                let row = if block.has_pieces == 1 { row_of_piece[output.index as usize] } else { output.index };
                row_of_slot.resize(output.end_slot.into(), row);
            }
            let own = block.first_batch as usize * BATCH * STEP..block.end_batch as usize * BATCH * STEP;
            for (entry, place) in
                own.map(|entry| (entry, Place(places[entry]))).filter(|&(_, place)| place != Place::PADDING)
            {
                entries.push((row_of_slot[place.slot() as usize], bases[entry / STEP] + place.offset(), values[entry]));
            }
        }
        let mut matrix = HostCsr::from_entries(rows, cols, entries.iter().copied());
        matrix.sort_rows();
        Ok(matrix)
    }
}
