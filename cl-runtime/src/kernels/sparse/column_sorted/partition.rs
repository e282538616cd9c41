//! Decides which entries each block gets.

use std::ops::Range;

use super::{BATCH, SLOTS, STEP};
use crate::kernels::sparse::arrays::Arrays;
use crate::kernels::sparse::split_rows::Pieces;

/// The most entries in a segment. Longer rows are cut into pieces.
const LONGEST_SEGMENT: usize = 512;

/// Long rows are also cut where this many ranges of columns meet, so that a block of pieces reads little of `x`.
const PANELS: usize = 16;

/// A row that is not empty, or a piece of a long one.
pub(super) struct Segment {
    pub entries: Range<u32>,
    /// The row, or the index of the partial sum.
    pub index: u32,
    pub is_piece: bool,
}

pub(super) struct Partition {
    /// The whole rows in order, and then the pieces from left to right.
    pub segments: Vec<Segment>,
    /// The segments of each block. None has both rows and pieces.
    pub blocks: Vec<Range<usize>>,
    /// The most entries that add up in one slot. A segment with more has several slots.
    pub slot_length: usize,
    pub pieces: Pieces,
}

impl Partition {
    /// Aims for blocks of equal work that fill the device a whole number of times: as few as their slots allow, since a
    /// larger block has more entries for each line of `x`. The matrix's rows must be sorted.
    pub fn new<T: Copy>(matrix: Arrays<T>, resident: usize) -> Self {
        let (segments, pieces) = segments(matrix);
        let total: usize = segments.iter().map(Segment::work).sum();
        let mut wanted = segments.len().div_ceil(SLOTS).max(1).next_multiple_of(resident);
        loop {
            // A slot takes one entry in a step, so with nearly as many entries as steps it would hold up the block.
            let slot_length = (matrix.nnz() / wanted / STEP / 3).max(BATCH);
            // Blocks that run out of slots leave more work for the others.
            for percent in [101, 110, 125, 150] {
                let blocks = cut(&segments, (total / wanted * percent / 100).max(10 * BATCH * STEP), slot_length);
                if blocks.len() <= wanted {
                    return Self { segments, blocks, slot_length, pieces };
                }
            }
            wanted += resident;
        }
    }
}

impl Segment {
    /// In tenths of the time of a row's entry. A piece's entries find `x` in the cache, and an output costs like one.
    fn work(&self) -> usize {
        10 + self.entries.len() * if self.is_piece { 7 } else { 10 }
    }
}

fn segments<T>(matrix: Arrays<T>) -> (Vec<Segment>, Pieces) {
    let (mut whole_rows, mut of_long_rows, mut pieces) = (Vec::new(), Vec::new(), Pieces::default());
    let panel_width = matrix.cols.div_ceil(PANELS) as u32;
    for (row, ends) in (0..).zip(matrix.row_ptr.windows(2)).filter(|(_, ends)| ends[0] < ends[1]) {
        let (mut start, end) = (ends[0], ends[1]);
        if (end - start) as usize <= LONGEST_SEGMENT {
            whole_rows.push(Segment { entries: start..end, index: row, is_piece: false });
            continue;
        }
        while start < end {
            let cols = &matrix.col_idx[start as usize..(end as usize).min(start as usize + LONGEST_SEGMENT)];
            let panel = cols[0] / panel_width;
            let length = cols.partition_point(|col| col / panel_width == panel) as u32;
            of_long_rows.push(Segment { entries: start..start + length, index: pieces.add(row), is_piece: true });
            start += length;
        }
    }
    of_long_rows.sort_by_cached_key(|piece| matrix.col_idx[piece.entries.start as usize] / panel_width);
    whole_rows.append(&mut of_long_rows);
    (whole_rows, pieces)
}

/// Ends each block once it has `share` of work, or before it would have too many slots.
fn cut(segments: &[Segment], share: usize, slot_length: usize) -> Vec<Range<usize>> {
    let mut blocks: Vec<Range<usize>> = Vec::new();
    let (mut work, mut slots) = (0, 0);
    for (index, segment) in segments.iter().enumerate() {
        let needed = segment.entries.len().div_ceil(slot_length);
        match blocks.last_mut() {
            Some(block)
                if work < share && slots + needed <= SLOTS && segments[block.start].is_piece == segment.is_piece =>
            {
                block.end += 1;
            }
            _ => {
                blocks.push(index..index + 1);
                (work, slots) = (0, 0);
            }
        }
        work += segment.work();
        slots += needed;
    }
    blocks
}
