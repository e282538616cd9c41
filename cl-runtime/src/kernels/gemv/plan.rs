//! How the rows' sums are shared out, from the matrix's shape and the device.

use super::{groups, lines};
use crate::kernels::MatrixLayout;
use crate::prelude::*;
use crate::{Device, DeviceKind, Error, Result};

/// Groups that keep one compute unit busy.
const GROUPS_PER_UNIT: usize = 8;
/// The fewest elements that are worth a group and a second launch.
const LEAST_PART: usize = 8192;
/// Work-items that read neighbouring elements, for full use of the memory's bandwidth.
const COALESCED: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::kernels) enum Style {
    Groups,
    Lines,
}

impl Style {
    pub fn of(device: &Device) -> Self {
        let is_cpu = matches!(device.kind(), DeviceKind::Cpu | DeviceKind::Host);
        let fits = device.max_group_size() >= groups::ITEMS && device.local_memory() > groups::ITEMS * size_of::<f64>();
        if fits && !is_cpu { Self::Groups } else { Self::Lines }
    }
}

/// A group sums `block` rows over one part of their columns. The result has a vector for each matrix and part.
#[derive(Clone, Copy, ClType)]
pub(super) struct Sums {
    pub rows: usize,
    pub cols: usize,
    pub count: usize,
    pub row_stride: usize,
    pub col_stride: usize,
    pub batch_stride: usize,
    pub x_stride: usize,
    pub x_batch_stride: usize,
    pub y_stride: usize,
    pub y_batch_stride: usize,
    /// A power of two.
    pub block: usize,
    pub blocks: usize,
    pub part_cols: usize,
    pub parts: usize,
}

/// One group's rows and columns, by where they start in A, x and y.
#[derive(Clone, Copy, ClType)]
pub(super) struct Task {
    pub rows: usize,
    pub cols: usize,
    pub in_a: usize,
    pub in_x: usize,
    pub in_y: usize,
}

impl Sums {
    /// The columns are cut into parts if the rows alone cannot fill `compute_units`.
    pub fn plan(style: Style, layouts: [MatrixLayout; 3], compute_units: usize) -> Result<Self> {
        let [a, x, y] = layouts.map(MatrixLayout::tidy);
        let (rows, cols, count) = (a.rows(), a.cols(), y.count());
        let block = block_rows(style, rows, cols, a.col_stride() == 1);
        let blocks = rows.div_ceil(block);
        if blocks * count > u32::MAX as usize {
            return Err(Error::invalid_argument("gemv", format!("it needs more than {} groups", u32::MAX)));
        }
        let room = compute_units * GROUPS_PER_UNIT / (blocks * count);
        let wanted = room.min(cols * block.min(rows) / LEAST_PART).max(1);
        let part_cols = cols.div_ceil(wanted).next_multiple_of(COALESCED).max(1);
        let parts = cols.div_ceil(part_cols).max(1);
        Ok(Self {
            rows,
            cols,
            count,
            row_stride: a.row_stride(),
            col_stride: a.col_stride(),
            batch_stride: a.batch_stride(),
            x_stride: x.row_stride(),
            x_batch_stride: x.batch_stride(),
            y_stride: y.row_stride(),
            y_batch_stride: y.batch_stride(),
            block,
            blocks,
            part_cols,
            parts,
        })
    }

    pub fn groups(&self) -> usize {
        self.blocks * self.parts * self.count
    }
}

fn block_rows(style: Style, rows: usize, cols: usize, rows_are_contiguous: bool) -> usize {
    // As many work-items share a row as can each keep a full round of loads in flight.
    let sharers = (cols / groups::LOADS).clamp(1, groups::ITEMS).next_power_of_two();
    let block = match style {
        Style::Groups if rows_are_contiguous => groups::ITEMS / sharers,
        Style::Groups => (groups::ITEMS / sharers).max(COALESCED),
        Style::Lines if rows_are_contiguous => (LEAST_PART / cols.max(1)).clamp(1, lines::BLOCK).next_power_of_two(),
        Style::Lines => lines::BLOCK,
    };
    block.min(rows.next_power_of_two())
}

#[cl_fn]
impl Sums {
    pub fn task(self, group: u32) -> Task {
        let (vector, top) = (group / self.blocks as u32, (group % self.blocks as u32) as usize * self.block);
        let (batch, part) = ((vector / self.parts as u32) as usize, (vector % self.parts as u32) as usize);
        let left = part * self.part_cols;
        Task {
            rows: (self.rows - top).min(self.block),
            cols: (self.cols - left).min(self.part_cols),
            in_a: batch * self.batch_stride + top * self.row_stride + left * self.col_stride,
            in_x: batch * self.x_batch_stride + left * self.x_stride,
            in_y: vector as usize * self.y_batch_stride + top * self.y_stride,
        }
    }
}

/// Sets `place` to `term + beta place`.
#[cl_fn]
pub(super) fn update<T: Float>(place: &mut T, term: T, beta: T) {
    *place = if beta == T::ZERO { term } else { term + beta * *place };
}
