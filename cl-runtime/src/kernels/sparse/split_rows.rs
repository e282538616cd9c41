//! Long rows are multiplied in pieces, and a second launch adds each row's partial sums in a fixed order.

use std::sync::{Mutex, PoisonError};

use super::scaling::Scaling;
use super::terms::{GROUP, group_sum};
use crate::Result;
use crate::prelude::*;

/// A row in pieces, whose partial sums are `start..end`.
#[derive(Clone, Copy, ClType)]
#[repr(C)]
struct SplitRow {
    row: u32,
    start: u32,
    end: u32,
}

/// Numbers the pieces, which must come row by row.
#[derive(Default)]
pub(super) struct Pieces {
    rows: Vec<SplitRow>,
    count: u32,
}

impl Pieces {
    /// The index of a new partial sum of `row`.
    pub fn add(&mut self, row: u32) -> u32 {
        let piece = self.count;
        self.count += 1;
        match self.rows.last_mut() {
            Some(last) if last.row == row => last.end = self.count,
            _ => self.rows.push(SplitRow { row, start: piece, end: self.count }),
        }
        piece
    }

    pub fn upload<T: Float>(&self, queue: &Queue, cooperative: bool) -> Result<SplitRows<T>> {
        let partial_sums = Mutex::new(queue.zeros(self.count as usize)?);
        Ok(SplitRows { rows: queue.upload(&self.rows)?, partial_sums, cooperative })
    }
}

pub(super) struct SplitRows<T: Float> {
    rows: Buffer<SplitRow>,
    /// Locked across the two launches of a product, so that no other thread's comes between them.
    partial_sums: Mutex<Buffer<T>>,
    cooperative: bool,
}

impl<T: Float> SplitRows<T> {
    /// `multiply` gets `y` and the partial sums, all of which it must write.
    pub fn join_after(
        &self,
        queue: &Queue,
        y: &mut Buffer<T>,
        scaling: Scaling<T>,
        multiply: impl FnOnce(&mut Buffer<T>, &mut Buffer<T>) -> Result<()>,
    ) -> Result<()> {
        // Every partial sum is written before it is read, so one left by a panic does no harm.
        let partial_sums = &mut *self.partial_sums.lock().unwrap_or_else(PoisonError::into_inner);
        queue.overwrite_with(partial_sums, |partial_sums| multiply(y, partial_sums))?;
        match (self.rows.is_empty(), self.cooperative) {
            (true, _) => Ok(()),
            (false, true) => spmv_join_per_group(queue, &self.rows, partial_sums, y, scaling),
            (false, false) => spmv_join_per_item(queue, &self.rows, partial_sums, y, scaling),
        }
    }

    /// The row of each piece.
    pub fn read(&self, queue: &Queue) -> Result<Vec<u32>> {
        Ok(queue.read(&self.rows)?.iter().flat_map(|split| (split.start..split.end).map(|_| split.row)).collect())
    }
}

#[cl_kernel(grid = rows.len() * GROUP, group = GROUP, link_late)]
fn spmv_join_per_group<T: Float>(g: Group, rows: &[SplitRow], partial_sums: &[T], y: &mut [T], scaling: Scaling<T>) {
    let (split, item) = (rows[g.id(0)], g.local_id(0) as u32);
    let (mut share, mut piece) = (T::ZERO, split.start + item);
    while piece < split.end {
        share += partial_sums[piece as usize];
        piece += GROUP as u32;
    }
    let sum = group_sum(g, share);
    if item == 0 {
        scaling.update(&mut y[split.row as usize], sum);
    }
}

#[cl_kernel(grid = rows.len(), link_late)]
fn spmv_join_per_item<T: Float>(rows: &[SplitRow], partial_sums: &[T], y: &mut [T], scaling: Scaling<T>) {
    let split = rows[global_id(0)];
    let mut sum = T::ZERO;
    for piece in split.start..split.end {
        sum += partial_sums[piece as usize];
    }
    scaling.update(&mut y[split.row as usize], sum);
}
