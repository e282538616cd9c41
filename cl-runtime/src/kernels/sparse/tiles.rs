//! Cuts a matrix into tiles of about equal work, for the load-balanced product.

use std::sync::Mutex;

use crate::Result;
use crate::prelude::*;

/// The most entries, and the most rows, in a tile.
pub(super) const TILE: usize = 1024;

/// A tile is either whole rows, or one piece of a row too long for a tile.
pub(super) struct Tiles<T: Float> {
    /// Four numbers a tile: first entry, end entry, first row and number of rows.
    /// A piece has no rows, and in place of the first the index of its partial sum.
    pub tiles: Buffer<u32>,
    /// Three numbers a row that is in pieces: the row, its first partial sum and the end of them.
    pub split_rows: Buffer<u32>,
    /// Locked across the two launches of a product, so that no other thread's comes between them.
    pub partial_sums: Mutex<Buffer<T>>,
}

impl<T: Float> Tiles<T> {
    pub fn new(queue: &Queue, row_ptr: &[u32]) -> Result<Self> {
        let (mut tiles, mut split_rows) = (Vec::new(), Vec::new());
        let (mut row, mut pieces) = (0, 0);
        while row + 1 < row_ptr.len() {
            let (start, ends) = (row_ptr[row], &row_ptr[row + 1..]);
            let rows = ends[..ends.len().min(TILE)].partition_point(|&end| end - start <= TILE as u32);
            if rows > 0 {
                tiles.push([start, ends[rows - 1], row as u32, rows as u32]);
            } else {
                let first_piece = pieces;
                for piece_start in (start..ends[0]).step_by(TILE) {
                    tiles.push([piece_start, ends[0].min(piece_start + TILE as u32), pieces, 0]);
                    pieces += 1;
                }
                split_rows.push([row as u32, first_piece, pieces]);
            }
            row += rows.max(1);
        }
        Ok(Self {
            tiles: queue.upload(tiles.as_flattened())?,
            split_rows: queue.upload(split_rows.as_flattened())?,
            partial_sums: Mutex::new(queue.zeros(pieces as usize)?),
        })
    }
}
