//! Orders a block's entries into steps.

use super::partition::Segment;
use super::{BATCH, Output, Place, STEP};
use crate::kernels::sparse::arrays::Arrays;
use crate::prelude::*;

/// A block's entries, step by step in whole batches, and an output for each of its segments.
#[derive(Default)]
pub(super) struct Schedule<T> {
    /// The column of each step's first entry.
    pub bases: Vec<u32>,
    pub places: Vec<u32>,
    pub values: Vec<T>,
    pub outputs: Vec<u64>,
}

impl<T: Float> Schedule<T> {
    /// From left to right, each entry takes the first step that has room, reaches its column and comes after its slot's last.
    pub fn new(matrix: Arrays<T>, segments: &[Segment], slot_length: usize) -> Self {
        let (mut schedule, mut slot_count) = (Self::default(), 0);
        let mut entries = Vec::with_capacity(segments.iter().map(|segment| segment.entries.len()).sum());
        for segment in segments {
            let slots = slot_count..slot_count + segment.entries.len().div_ceil(slot_length) as u16;
            schedule
                .outputs
                .push(Output { index: segment.index, first_slot: slots.start, end_slot: slots.end }.to_bits());
            slot_count = slots.end;
            // The slots take turns, so that each one's entries lie far apart.
            let dealt = segment.entries.clone().map(|entry| entry as usize).zip(slots.cycle());
            entries.extend(dealt.map(|(entry, slot)| (matrix.col_idx[entry], slot, matrix.values[entry])));
        }
        entries.sort_by_key(|&(col, ..)| col);

        let (mut filled, mut first_open) = (Vec::new(), 0);
        let mut earliest = vec![0; slot_count.into()];
        schedule.places.reserve(entries.len() + entries.len() / 4);
        schedule.values.reserve(entries.len() + entries.len() / 4);
        for (col, slot, value) in entries {
            let is_closed = |&step: &usize| filled[step] == STEP || col - schedule.bases[step] > Place::MAX_OFFSET;
            let open_from = |first: usize| first + (first..filled.len()).take_while(is_closed).count();
            first_open = open_from(first_open);
            let step = open_from(earliest[usize::from(slot)].max(first_open));
            if step == filled.len() {
                filled.push(0);
                schedule.push_step(col);
            }
            let at = step * STEP + filled[step];
            (schedule.places[at], schedule.values[at]) = (Place::new(slot, col - schedule.bases[step]).0, value);
            filled[step] += 1;
            earliest[usize::from(slot)] = step + 1;
        }
        while !schedule.bases.len().is_multiple_of(BATCH) {
            schedule.push_step(0);
        }
        schedule
    }

    fn push_step(&mut self, base: u32) {
        self.bases.push(base);
        self.places.resize(self.bases.len() * STEP, Place::PADDING.0);
        self.values.resize(self.bases.len() * STEP, T::ZERO);
    }
}
