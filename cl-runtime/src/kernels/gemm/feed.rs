//! The way of A and B from global to local memory, for any strides.
//!
//! A slab holds `DEPTH` lines, one for each `k`, whichever way the operands are stored. Each work-item moves
//! a few runs of four elements that are neighbours in global memory. The last slab goes first, element by element. The
//! others are whole and end before the operand does, so they need no test of their own.

use super::problem::Operand;
use super::schedule::Task;
use crate::kernels::clamped::element;
use crate::prelude::*;

pub(super) type Quad<T> = Vector<T, 4>;

/// The slabs before the last, for so much of `k`.
#[cl_fn]
pub(super) fn whole_slabs<const DEPTH: usize>(depth: usize) -> usize {
    depth.saturating_sub(1) / DEPTH
}

/// One work-item's runs in an operand. The `ITEMS` work-items fill a slab with `RUNS` runs each.
#[derive(Clone, Copy, ClType)]
pub(super) struct Feed<const ITEMS: usize, const RUNS: usize, const DEPTH: usize> {
    operand: Operand,
    item: usize,
    /// In the first slab.
    starts: [usize; RUNS],
}

#[cl_fn]
impl<const ITEMS: usize, const RUNS: usize, const DEPTH: usize> Feed<ITEMS, RUNS, DEPTH> {
    /// Its elements in a line of a slab.
    fn side() -> usize {
        4 * ITEMS * RUNS / DEPTH
    }

    /// Where a run starts, along the side and along `k`.
    fn place(along_depth: bool, item: usize, run: usize) -> (usize, usize) {
        let (first, side) = (4 * item, Self::side());
        if along_depth {
            (first / DEPTH + run * side / RUNS, first % DEPTH)
        } else {
            (first % side, first / side + run * DEPTH / RUNS)
        }
    }

    /// `corner` is where the tile starts along the side. Past the side's end other elements stand in, and those sums
    /// are not stored.
    pub fn new(operand: Operand, item: usize, task: Task, corner: usize) -> Self {
        let along_depth = operand.runs_along_depth();
        let last = if along_depth { operand.side - 1 } else { (operand.side - 1) & !3 };
        let mut starts = [0; RUNS];
        #[unroll]
        for run in 0..RUNS {
            let (side, depth) = Self::place(along_depth, item, run);
            starts[run] = operand.position(task.tile.batch, (corner + side).min(last), task.start + depth);
        }
        Self { operand, item, starts }
    }

    /// Whether each run of the first `slabs` slabs lies within `len` elements. Later runs start no earlier.
    pub fn is_within(self, len: usize, slabs: usize) -> bool {
        slabs == 0 || self.starts[RUNS - 1] + (slabs - 1) * DEPTH * self.operand.depth_stride + 4 <= len
    }

    /// With `aligned`, 4 must divide the operand's steps, or the share is of other elements.
    ///
    /// # Safety
    /// `self.is_within(elements.len(), index + 1)`.
    pub unsafe fn whole_share<T: Float>(self, elements: &[T], index: usize, aligned: bool) -> [Quad<T>; RUNS] {
        let (offset, mut share) = (index * (DEPTH * self.operand.depth_stride), [Quad::<T>::splat(T::ZERO); RUNS]);
        #[unroll]
        for run in 0..RUNS {
            if aligned {
                // SAFETY: the caller vouches for the run, and rounding down keeps it inside.
                share[run] = unsafe { Quad::<T>::load_unchecked(elements, (self.starts[run] & !3) + offset) };
            } else {
                #[unroll]
                for lane in 0..4 {
                    // SAFETY: the caller vouches for the run.
                    share[run][lane] = unsafe { *elements.get_unchecked(self.starts[run] + offset + lane) };
                }
            }
        }
        share
    }

    /// Has zeros past `depth`.
    pub fn last_share<T: Float>(self, elements: &[T], depth: usize) -> [Quad<T>; RUNS] {
        let (along_depth, top) = (self.operand.runs_along_depth(), whole_slabs::<DEPTH>(depth) * DEPTH);
        let mut share = [Quad::<T>::splat(T::ZERO); RUNS];
        #[unroll]
        for run in 0..RUNS {
            let at = self.starts[run] + top * self.operand.depth_stride;
            let lines = (depth - top).saturating_sub(Self::place(along_depth, self.item, run).1);
            let count = elements.len().saturating_sub(at).min(if along_depth { lines } else { 4 * lines }) as u32;
            #[unroll]
            for lane in 0..4 {
                if (lane as u32) < count {
                    share[run][lane] = element(elements, at + lane);
                }
            }
        }
        share
    }

    /// Puts a share in a slab, whose lines have this operand from `origin` on.
    pub fn stash<T: Float, const LINE: usize>(
        self,
        slab: &mut [[T; LINE]; DEPTH],
        origin: usize,
        share: [Quad<T>; RUNS],
    ) {
        if self.operand.runs_along_depth() {
            #[unroll]
            for run in 0..RUNS {
                let (side, depth) = Self::place(true, self.item, run);
                #[unroll]
                for lane in 0..4 {
                    slab[depth + lane][origin + side] = share[run][lane];
                }
            }
        } else {
            #[unroll]
            for run in 0..RUNS {
                let (side, depth) = Self::place(false, self.item, run);
                share[run].store(&mut slab[depth], origin + side);
            }
        }
    }
}
