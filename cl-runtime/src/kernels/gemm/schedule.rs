//! Which group works on which tile of C, and on which part of `k`.
//!
//! Tiles that would leave the device partly idle, the last ones or all of them, are cut along `k`. The first part of such
//! a tile goes to C and the others to a scratch buffer, which [`add_parts`] adds in a fixed order.

use super::edges::{load_or_zeros, update};
use super::problem::Problem;
use crate::prelude::*;

/// Rows of tiles that are worked through together, column by column, so that running groups share lines of the cache.
const BAND: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, ClType)]
pub(super) struct Schedule {
    pub tile_rows: usize,
    pub tile_cols: usize,
    /// The length along `k` of each part of a cut tile but the last.
    pub part_depth: usize,
    pub parts: usize,
    /// The tiles of one matrix.
    pub down: u32,
    pub across: u32,
    /// The tiles of the whole batch that one group makes alone. They come first.
    pub whole: u32,
    pub cut: u32,
}

/// Where in C a tile starts, and how much of it lies inside.
#[derive(Clone, Copy, ClType)]
pub(super) struct Tile {
    pub batch: usize,
    pub top: usize,
    pub left: usize,
    pub rows: usize,
    pub cols: usize,
}

/// One group's work.
#[derive(Clone, Copy, ClType)]
pub(super) struct Task {
    pub tile: Tile,
    /// Along `k`.
    pub start: usize,
    pub depth: usize,
    /// Where the first sum goes: in C if `start` is 0, else in the scratch buffer.
    pub origin: usize,
    pub row_stride: usize,
}

impl Schedule {
    pub fn groups(&self) -> usize {
        self.whole as usize + self.cut as usize * self.parts
    }

    pub fn scratch_len(&self) -> usize {
        self.cut as usize * (self.parts - 1) * self.tile_rows * self.tile_cols
    }
}

#[cl_fn]
impl Schedule {
    fn tile(self, problem: Problem, index: u32) -> Tile {
        let (batch, index) = (index / (self.down * self.across), index % (self.down * self.across));
        let band_top = index / self.across / BAND * BAND;
        let (in_band, height) = (index - band_top * self.across, (self.down - band_top).min(BAND));
        let top = (band_top + in_band % height) as usize * self.tile_rows;
        let left = (in_band / height) as usize * self.tile_cols;
        let (rows, cols) = ((problem.a.side - top).min(self.tile_rows), (problem.b.side - left).min(self.tile_cols));
        Tile { batch: batch as usize, top, left, rows, cols }
    }

    /// All first parts come before all second ones, so the short last parts fill what the others leave idle.
    pub fn task(self, problem: Problem, group: u32) -> Task {
        let is_cut = group >= self.whole;
        let part = if is_cut { (group - self.whole) / self.cut } else { 0 };
        let tile = self.tile(problem, group - part * self.cut);
        let start = part as usize * self.part_depth;
        let depth = if is_cut { (problem.k - start).min(self.part_depth) } else { problem.k };
        let (origin, row_stride) = if part == 0 {
            (tile.origin(problem), problem.c_row_stride)
        } else {
            ((group - self.whole - self.cut) as usize * self.tile_rows * self.tile_cols, self.tile_cols)
        };
        Task { tile, start, depth, origin, row_stride }
    }
}

#[cl_fn]
impl Tile {
    fn origin(self, problem: Problem) -> usize {
        self.batch * problem.c_batch_stride + self.top * problem.c_row_stride + self.left
    }
}

/// Adds the later parts of the cut tiles to C, four columns in each work-item.
#[cl_kernel(grid = [schedule.tile_cols / 4, schedule.tile_rows, schedule.cut as usize], group = [8, 8], link_late)]
pub(super) fn add_parts<T: Float>(scratch: &[T], c: &mut [T], problem: Problem, schedule: Schedule) {
    let (col, row, index) = (4 * global_id(0), global_id(1), global_id(2));
    let tile = schedule.tile(problem, schedule.whole + index as u32);
    if row < tile.rows && col < tile.cols {
        let tile_len = schedule.tile_rows * schedule.tile_cols;
        let (first, step) = (index * tile_len + row * schedule.tile_cols + col, schedule.cut as usize * tile_len);
        let mut sum = Vector::<T, 4>::splat(T::ZERO);
        #[unroll(8)]
        for part in 0..schedule.parts - 1 {
            sum += load_or_zeros::<T, 4>(scratch, (first + part * step) & !3);
        }
        update(&mut c[tile.origin(problem) + row * problem.c_row_stride..][..tile.cols], col, sum, T::ONE);
    }
}

/// The work-items in a group of [`add_parts`].
pub(super) const ADDING_ITEMS: usize = 64;
