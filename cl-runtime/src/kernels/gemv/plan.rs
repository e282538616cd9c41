//! How the rows' sums are shared out, from the matrix's shape and the device.

use super::{groups, lines};
use crate::kernels::MatrixLayout;
use crate::prelude::*;
use crate::{Error, Result};

/// Groups that keep one compute unit busy.
const GROUPS_PER_UNIT: usize = 8;
/// The fewest elements that are worth a group, and the fewest in a group that are worth a second launch.
const LEAST_PART: usize = 8192;
const LEAST_CUT: usize = 1 << 16;
/// Work-items that read neighbouring elements, for full use of the memory's bandwidth.
const COALESCED: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::kernels) enum Style {
    Groups,
    Lines,
}

impl Style {
    /// For groups of at most so many work-items.
    pub fn within(items: usize) -> Self {
        if items >= groups::ITEMS { Self::Groups } else { Self::Lines }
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
    /// A power of two, for [`Style::Groups`].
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
    /// With `may_cut`, the columns are cut into parts if the rows alone cannot fill `compute_units`.
    pub fn plan(style: Style, layouts: [MatrixLayout; 3], compute_units: usize, may_cut: bool) -> Result<Self> {
        let [a, x, y] = layouts.map(MatrixLayout::tidy);
        let (rows, cols, count) = (a.rows(), a.cols(), y.count());
        let block = match style {
            Style::Groups => groups::ROWS * groups::ITEMS / sharers(a, count, compute_units),
            Style::Lines if a.col_stride() == 1 => (LEAST_PART / cols.max(1)).clamp(1, lines::BLOCK),
            Style::Lines => lines::BLOCK,
        };
        let blocks = rows.div_ceil(block);
        if blocks * count > u32::MAX as usize {
            return Err(Error::invalid_argument("gemv", format!("it needs more than {} groups", u32::MAX)));
        }
        let room = compute_units * GROUPS_PER_UNIT / (blocks * count);
        let elements = cols * block.min(rows);
        let wanted = if may_cut && elements > LEAST_CUT { room.clamp(1, elements / LEAST_PART) } else { 1 };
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

/// How many of a group's work-items share each row: a power of two.
fn sharers(a: MatrixLayout, count: usize, compute_units: usize) -> usize {
    let taking = |cols_each: usize, most: usize| (a.cols() / cols_each).clamp(1, most).next_power_of_two();
    // Few, so that each has enough columns to pay for its start. But neighbours must read neighbouring elements.
    let (usual, most) = if a.col_stride() == 1 {
        (taking(2 * groups::ROUND, COALESCED).max(taking(8 * groups::ROUND, groups::ITEMS)), groups::ITEMS)
    } else {
        (taking(8 * groups::ROUND, groups::ITEMS / COALESCED), 4 * groups::ITEMS / COALESCED)
    };
    let spanning = |rows: usize| groups::ITEMS / rows.div_ceil(groups::ROWS).min(groups::ITEMS).next_power_of_two();
    let to_fill_device = spanning(a.rows() * count / compute_units.max(1)).min(taking(groups::ROUND, most));
    usual.max(to_fill_device).max(spanning(a.rows()))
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
