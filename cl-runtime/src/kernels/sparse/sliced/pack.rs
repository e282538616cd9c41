//! Turns rows into slices, and back.

use std::collections::HashMap;
use std::ops::Range;

use super::{BATCH, LANES, Slice, Step};
use crate::kernels::sparse::arrays::Arrays;
use crate::kernels::sparse::parts::map_parts;
use crate::prelude::*;

/// The rows that one thread packs at a time.
const PART: usize = 512 * LANES as usize;

/// The entries of each row of a slice.
type Rows = [Range<usize>; LANES as usize];

#[derive(Default)]
pub(super) struct Packed<T> {
    pub slices: Vec<Slice>,
    pub steps: Vec<u64>,
    pub offsets: Vec<u16>,
    pub values: Vec<T>,
}

impl<T: Float> Packed<T> {
    /// Parts whose slices index the arrays of all of them, end to end. Leaves out the rows of more than `longest` entries.
    pub fn in_parts(matrix: Arrays<T>, longest: usize) -> Vec<Self> {
        let mut parts = map_parts(matrix.rows().div_ceil(PART), |part| {
            let (mut packed, mut known_steps) = (Self::default(), HashMap::new());
            let rows = part * PART..matrix.rows().min((part + 1) * PART);
            packed.values.reserve((matrix.row_ptr[rows.end] - matrix.row_ptr[rows.start]) as usize);
            for first_row in rows.clone().step_by(LANES as usize) {
                let kept = |row| rows.contains(&row).then(|| matrix.entries_of(row)).filter(|row| row.len() <= longest);
                let slice = std::array::from_fn(|lane| kept(first_row + lane).unwrap_or_default());
                packed.push_slice(matrix, first_row as u32, slice, &mut known_steps);
            }
            packed
        });
        let (mut steps, mut values, mut offsets) = (0, 0, 0);
        for part in &mut parts {
            for slice in &mut part.slices {
                slice.first_step += steps;
                slice.first_value += values;
                slice.first_offset += offsets;
            }
            steps += part.steps.len() as u32;
            values += part.values.len() as u32;
            offsets += part.offsets.len() as u32;
        }
        parts
    }

    fn push_slice(&mut self, matrix: Arrays<T>, first_row: u32, mut rows: Rows, known: &mut HashMap<Vec<u64>, u32>) {
        let width = rows.iter().map(Range::len).max().unwrap_or(0);
        let (steps, offset_words) = match along_diagonals(matrix.col_idx, first_row, rows.clone(), width + width / 2) {
            Some(steps) => (steps, 0),
            None => in_turn(matrix.col_idx, first_row, &rows, width),
        };
        let mut bits: Vec<u64> = steps.iter().map(|step| step.to_bits()).collect();
        bits.resize(steps.len().next_multiple_of(BATCH), 0);
        let first_step = *known.entry(bits).or_insert_with_key(|bits| {
            self.steps.extend(bits);
            (self.steps.len() - bits.len()) as u32
        });
        let (first_value, first_offset) = (self.values.len() as u32, self.offsets.len() as u32);
        self.slices.push(Slice { first_step, first_value, first_offset, steps: steps.len() as u16, offset_words });
        for step in steps {
            let words = if step.continues { 0 } else { offset_words };
            for entry in lanes_of(step).filter_map(|lane| rows[lane as usize].next()) {
                self.values.push(matrix.values[entry]);
                let offset = matrix.col_idx[entry].wrapping_sub(step.column(first_row, 0));
                self.offsets.extend((0..words).map(|word| (offset >> (16 * word)) as u16));
            }
        }
    }

    /// As `(row, column, value)`, with those of a row in their first order.
    pub fn entries(&self) -> Vec<(u32, u32, T)> {
        let mut entries = Vec::with_capacity(self.values.len());
        for (slice, first_row) in self.slices.iter().zip((0..).step_by(LANES as usize)) {
            let mut offsets = self.offsets[slice.first_offset as usize..].iter().map(|&word| u32::from(word));
            let mut cols = [0; LANES as usize];
            for step in
                self.steps[slice.first_step as usize..][..slice.steps.into()].iter().map(|&bits| Step::from_bits(bits))
            {
                for lane in lanes_of(step) {
                    let col = &mut cols[lane as usize];
                    *col = if step.continues {
                        *col + 1
                    } else {
                        let offset =
                            offsets.by_ref().take(slice.offset_words.into()).reduce(|low, high| high << 16 | low);
                        step.column(first_row, offset.unwrap_or(lane))
                    };
                    entries.push((first_row + lane, *col, self.values[entries.len()]));
                }
            }
        }
        entries
    }
}

fn lanes_of(step: Step) -> impl Iterator<Item = u32> {
    (0..LANES).filter(move |lane| step.rows >> lane & 1 == 1)
}

/// Each step takes the leftmost diagonal that is next in any row. `None` if that needs more than `most` steps.
fn along_diagonals(col_idx: &[u32], first_row: u32, mut rows: Rows, most: usize) -> Option<Vec<Step>> {
    const ENDED: i64 = i64::MAX;
    let mut next_diagonal =
        |lane: usize| rows[lane].next().map_or(ENDED, |entry| i64::from(col_idx[entry]) - lane as i64);
    let mut diagonals: [i64; LANES as usize] = std::array::from_fn(&mut next_diagonal);
    let mut steps = Vec::new();
    while let Some(leftmost) = diagonals.into_iter().min().filter(|&diagonal| diagonal != ENDED) {
        if steps.len() == most {
            return None;
        }
        let mut step = Step { base: (leftmost as u32).wrapping_sub(first_row), continues: false, rows: 0 };
        for (lane, diagonal) in diagonals.iter_mut().enumerate().filter(|(_, diagonal)| **diagonal == leftmost) {
            step.rows |= 1 << lane;
            *diagonal = next_diagonal(lane);
        }
        steps.push(step);
    }
    Some(steps)
}

/// Step `n` takes entry `n` of every row that has one. Also gives the words that an offset then needs.
fn in_turn(col_idx: &[u32], first_row: u32, rows: &Rows, width: usize) -> (Vec<Step>, u16) {
    let mut widest = 0;
    let steps = (0..width).map(|n| {
        let (mut least, mut most, mut present, mut continues) = (u32::MAX, 0, 0, n > 0);
        for (lane, row) in rows.iter().enumerate().filter(|(_, row)| n < row.len()) {
            let col = col_idx[row.start + n];
            (least, most, present) = (least.min(col), most.max(col), present | 1 << lane);
            continues = continues && col == col_idx[row.start + n - 1] + 1;
        }
        widest = widest.max(if continues { 0 } else { most - least });
        Step { base: least.wrapping_sub(first_row), continues, rows: present }
    });
    let steps = steps.collect();
    (steps, if widest <= u16::MAX.into() { 1 } else { 2 })
}
