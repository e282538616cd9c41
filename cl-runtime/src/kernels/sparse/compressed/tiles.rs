//! Cuts a matrix into tiles of about equal work, for the load-balanced product.

use std::ops::Range;

use crate::Result;
use crate::kernels::sparse::pick::Tuning;
use crate::kernels::sparse::split_rows::{Pieces, SplitRows};
use crate::kernels::sparse::terms::QUAD;
use crate::prelude::*;

/// The most rows in a tile, and the most entries from its [`base`](Tile::base) if it has several rows.
pub(super) const TILE: usize = 1024;

/// The same where one work-item takes a tile, which then has no scratch array to fit and is costly to start.
const TILE_FOR_ONE: usize = 8192;

/// The most entries in a tile of one row. Longer rows are cut into pieces of this length.
fn piece_len(tuning: Tuning) -> u32 {
    if tuning.cooperative { 2048 } else { TILE_FOR_ONE as u32 }
}

/// The entries `start..end`: either whole rows, or one piece of a long row.
#[derive(Clone, Copy, ClType)]
#[repr(C)]
pub(super) struct Tile {
    pub start: u32,
    pub end: u32,
    /// The first row, or for a piece the index of its partial sum.
    pub output: u32,
    /// 0 for a piece.
    pub rows: u32,
}

#[cl_fn]
impl Tile {
    /// Where its first aligned load begins.
    pub fn base(self) -> u32 {
        self.start / QUAD * QUAD
    }
}

pub(super) struct Tiles<T: Float> {
    pub tiles: Buffer<Tile>,
    pub split_rows: SplitRows<T>,
    /// Whether a group takes each tile, or one work-item.
    pub cooperative: bool,
}

impl<T: Float> Tiles<T> {
    pub fn covering(queue: &Queue, tuning: Tuning, row_ptr: &[u32]) -> Result<Self> {
        let (mut tiles, mut long_rows) = (Vec::new(), Vec::new());
        let (mut row, most) = (0, if tuning.cooperative { TILE } else { TILE_FOR_ONE });
        while row + 1 < row_ptr.len() {
            let (start, ends) = (row_ptr[row], &row_ptr[row + 1..]);
            let limit = start / QUAD * QUAD + most as u32;
            let rows = ends.iter().take(most).take_while(|&&end| end <= limit).count().max(1);
            let end = ends[rows - 1];
            if rows > 1 || end - start <= piece_len(tuning) {
                tiles.push(Tile { start, end, output: row as u32, rows: rows as u32 });
            } else {
                long_rows.push((row as u32, start..end));
            }
            row += rows;
        }
        Self::new(queue, tuning, tiles, long_rows)
    }

    /// Every row in pieces, with the sum of row `r` going to `places[r]`.
    pub fn of_pieces(queue: &Queue, tuning: Tuning, row_ptr: &[u32], places: &[u32]) -> Result<Self> {
        let long_rows = places.iter().zip(row_ptr.windows(2)).map(|(&row, ends)| (row, ends[0]..ends[1]));
        Self::new(queue, tuning, Vec::new(), long_rows.collect())
    }

    fn new(queue: &Queue, tuning: Tuning, mut tiles: Vec<Tile>, long_rows: Vec<(u32, Range<u32>)>) -> Result<Self> {
        let (mut pieces, len) = (Pieces::default(), piece_len(tuning));
        for (row, entries) in long_rows {
            for start in entries.clone().step_by(len as usize) {
                tiles.push(Tile { start, end: entries.end.min(start + len), output: pieces.add(row), rows: 0 });
            }
        }
        let cooperative = tuning.cooperative;
        // A CPU's driver gives each core a long run of tiles, so the cheaper pieces must not all come last.
        if !cooperative {
            tiles.sort_by_key(|tile| tile.start);
        }
        Ok(Self { tiles: queue.upload(&tiles)?, split_rows: pieces.upload(queue, cooperative)?, cooperative })
    }
}
