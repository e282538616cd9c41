//! Cuts a matrix into tiles of about equal work, for the load-balanced product.

use std::sync::Mutex;

use bytemuck::{Pod, Zeroable};

use super::terms::QUAD;
use crate::Result;
use crate::prelude::*;

/// The most rows in a tile, and the most entries from its [`base`](Tile::base) if it has several rows.
pub(super) const TILE: usize = 1024;

/// The most entries in a tile of one row. Longer rows are cut into pieces of this length.
const PIECE: u32 = 2048;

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

/// A row in pieces, whose partial sums are `start..end`.
#[derive(Clone, Copy, ClType)]
#[repr(C)]
pub(super) struct SplitRow {
    pub row: u32,
    pub start: u32,
    pub end: u32,
}

// SAFETY: it is `repr(C)` with only `u32` fields, so it has no padding and any bits are valid.
unsafe impl Pod for Tile {}
// SAFETY: as above.
unsafe impl Zeroable for Tile {}
// SAFETY: as above.
unsafe impl Pod for SplitRow {}
// SAFETY: as above.
unsafe impl Zeroable for SplitRow {}

pub(super) struct Tiles<T: Float> {
    pub tiles: Buffer<Tile>,
    pub split_rows: Buffer<SplitRow>,
    /// Locked across the two launches of a product, so that no other thread's comes between them.
    pub partial_sums: Mutex<Buffer<T>>,
}

impl<T: Float> Tiles<T> {
    pub fn new(queue: &Queue, row_ptr: &[u32]) -> Result<Self> {
        let (mut tiles, mut pieces, mut split_rows) = (Vec::new(), Vec::new(), Vec::new());
        let mut row = 0;
        while row + 1 < row_ptr.len() {
            let (start, ends) = (row_ptr[row], &row_ptr[row + 1..]);
            let limit = start / QUAD * QUAD + TILE as u32;
            let rows = ends.iter().take(TILE).take_while(|&&end| end <= limit).count().max(1);
            let end = ends[rows - 1];
            if end - start <= PIECE {
                tiles.push(Tile { start, end, output: row as u32, rows: rows as u32 });
            } else {
                let first_piece = pieces.len() as u32;
                for start in (start..end).step_by(PIECE as usize) {
                    pieces.push(Tile { start, end: end.min(start + PIECE), output: pieces.len() as u32, rows: 0 });
                }
                split_rows.push(SplitRow { row: row as u32, start: first_piece, end: pieces.len() as u32 });
            }
            row += rows;
        }
        tiles.extend(&pieces);
        Ok(Self {
            tiles: queue.upload(&tiles)?,
            split_rows: queue.upload(&split_rows)?,
            partial_sums: Mutex::new(queue.zeros(pieces.len())?),
        })
    }
}
