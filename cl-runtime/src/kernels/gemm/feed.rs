//! The way of A and B from global to local memory, for any strides.
//!
//! A slab holds `depth` lines of an operand, one for each `k`, whichever way the operand is stored. Each work-item moves
//! a few runs of four elements that are neighbours in global memory.

use super::edges::load_or_zeros;
use super::problem::Operand;
use crate::prelude::*;

/// Elements added to each line of a slab, so that transposing stores fall in different banks.
pub(super) const PADDING: usize = 4;
/// The most runs that a work-item moves for one slab.
const MOST_RUNS: usize = 4;

pub(super) type Quad<T> = Vector<T, 4>;
/// A work-item's part of a slab, on its way.
pub(super) type Share<T> = [Quad<T>; MOST_RUNS];

/// The constant sizes of one operand's slab, and the work-items that fill it.
#[derive(Clone, Copy, ClType)]
pub(super) struct Slab {
    pub side: usize,
    pub depth: usize,
    pub items: usize,
}

/// A work-item's place in an operand.
#[derive(Clone, Copy, ClType)]
pub(super) struct Feed {
    operand: Operand,
    at: [usize; MOST_RUNS],
}

#[cl_fn]
impl Slab {
    pub fn line(self) -> usize {
        self.side + PADDING
    }

    fn runs(self) -> usize {
        self.side * self.depth / 4 / self.items
    }

    /// Where a run starts, along the side and along `k`.
    fn place(self, along_depth: bool, item: usize, run: usize) -> (usize, usize) {
        let first = 4 * item;
        if along_depth {
            (first / self.depth + run * 4 * self.items / self.depth, first % self.depth)
        } else {
            (first % self.side, first / self.side + run * 4 * self.items / self.side)
        }
    }
}

#[cl_fn]
impl Feed {
    /// Past the operand's side its last elements stand in, and those sums are not stored.
    pub fn new(operand: Operand, slab: Slab, item: usize, batch: usize, corner: (usize, usize)) -> Self {
        let along_depth = operand.runs_along_depth();
        let last = if along_depth { operand.side - 1 } else { (operand.side - 1) & !3 };
        let mut at = [0; MOST_RUNS];
        #[unroll]
        for run in 0..slab.runs() {
            let (side, depth) = slab.place(along_depth, item, run);
            at[run] = operand.position(batch, (corner.0 + side).min(last), corner.1 + depth);
        }
        Self { operand, at }
    }

    /// The next share of a whole slab of an aligned operand.
    pub fn fetch_wide<T: Float>(self, elements: &[T], slab: Slab) -> Share<T> {
        let mut share = [Quad::<T>::splat(T::ZERO); MOST_RUNS];
        #[unroll]
        for run in 0..slab.runs() {
            share[run] = load_or_zeros(elements, self.at[run] & !3);
        }
        share
    }

    /// The next share of any slab, with zeros after `depth_left` lines.
    pub fn fetch<T: Float>(self, elements: &[T], slab: Slab, item: usize, depth_left: usize) -> Share<T> {
        let (along_depth, mut share) = (self.operand.runs_along_depth(), [Quad::<T>::splat(T::ZERO); MOST_RUNS]);
        #[unroll]
        for run in 0..slab.runs() {
            let lines = (depth_left.min(slab.depth) as u32).saturating_sub(slab.place(along_depth, item, run).1 as u32);
            let wanted = if along_depth { lines } else { 4 * lines };
            let count = (elements.len().saturating_sub(self.at[run]).min(4) as u32).min(wanted);
            #[unroll]
            for lane in 0..4 {
                if (lane as u32) < count {
                    // SAFETY: `count` is at most the elements from `self.at[run]` to the end.
                    share[run][lane] = unsafe { *elements.get_unchecked(self.at[run] + lane) };
                }
            }
        }
        share
    }

    pub fn advanced(self, slab: Slab) -> Self {
        let mut at = self.at;
        #[unroll]
        for run in 0..slab.runs() {
            at[run] += slab.depth * self.operand.depth_stride;
        }
        Self { operand: self.operand, at }
    }

    /// Puts a share in the slab that starts at `origin`.
    pub fn stash<T: Float>(self, local: &mut [T], origin: usize, slab: Slab, item: usize, share: Share<T>) {
        if self.operand.runs_along_depth() {
            #[unroll]
            for run in 0..slab.runs() {
                let (side, depth) = slab.place(true, item, run);
                #[unroll]
                for lane in 0..4 {
                    local[origin + (depth + lane) * slab.line() + side] = share[run][lane];
                }
            }
        } else {
            #[unroll]
            for run in 0..slab.runs() {
                let (side, depth) = slab.place(false, item, run);
                share[run].store(local, 4 * ((origin + depth * slab.line() + side) / 4));
            }
        }
    }
}
