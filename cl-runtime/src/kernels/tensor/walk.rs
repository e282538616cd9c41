//! The order in which groups make the tiles of C. A group stays for many, so it loads for the next during the last.

use crate::prelude::*;

/// Tile rows that are made side by side, so that the groups that run together share rows of A and columns of B.
const BAND: usize = 8;

#[derive(Clone, Copy, ClType)]
pub(in crate::kernels) struct Tiling {
    pub rows: usize,
    pub cols: usize,
    pub depth: usize,
    pub down: usize,
    pub across: usize,
    pub slabs: usize,
}

impl Tiling {
    /// For tiles of `rows` x `cols`, and slabs that cover `depth` of `k`.
    pub fn new([m, n, k]: [usize; 3], [rows, cols, depth]: [usize; 3]) -> Self {
        Self { rows, cols, depth, down: m.div_ceil(rows), across: n.div_ceil(cols), slabs: k.div_ceil(depth) }
    }

    pub fn tiles(self) -> usize {
        self.down * self.across
    }
}

#[cl_fn]
impl Tiling {
    /// A tile's first row and column. Past the last tile, they are outside C.
    pub fn corner(self, tile: usize) -> (usize, usize) {
        let first_row = tile / (BAND * self.across) * BAND;
        if tile >= self.down * self.across {
            return (self.down * self.rows, self.across * self.cols);
        }
        let (height, within) = (BAND.min(self.down - first_row), tile - first_row * self.across);
        ((first_row + within % height) * self.rows, within / height * self.cols)
    }
}

/// The next slab that a group loads, and the stage that it goes to.
#[derive(Clone, Copy, ClType)]
pub(in crate::kernels) struct Cursor {
    pub top: usize,
    pub left: usize,
    /// Along `k`.
    pub start: usize,
    pub stage: usize,
    tile: usize,
}

#[cl_fn]
impl Cursor {
    pub fn new(tiling: Tiling, tile: usize) -> Self {
        let (top, left) = tiling.corner(tile);
        Self { top, left, start: 0, stage: 0, tile }
    }

    pub fn next<const STAGES: usize>(self, tiling: Tiling, groups: usize) -> Self {
        let (start, stage) = (self.start + tiling.depth, next_stage::<STAGES>(self.stage));
        if start < tiling.slabs * tiling.depth {
            Self { start, stage, ..self }
        } else {
            Self { stage, ..Self::new(tiling, self.tile + groups) }
        }
    }
}

#[cl_fn]
pub(in crate::kernels) fn next_stage<const STAGES: usize>(stage: usize) -> usize {
    if stage >= STAGES - 1 { 0 } else { stage + 1 }
}
