//! A pass of a large radix on a GPU. A group holds some lines in local memory, and transforms them there in *stages*.
//!
//! Each work-item has about 16 points. The first stage reads the buffer and the last writes it.

use std::array;

use super::butterfly::{FftFloat, butterfly, root, times, twiddle};
use super::pass::{Pass, scaled};
use crate::prelude::*;

pub(super) const EACH: usize = 16;
/// Whole butterflies of 7 make the most points.
const MOST_HELD: usize = 21;
/// Enough for the 3^7 that fit a group of 256.
pub(super) const MOST_STAGES: usize = 8;

#[derive(Clone, Copy, ClType)]
pub(super) struct Stages {
    /// Zeros follow the last.
    pub radices: [u8; MOST_STAGES],
    pub count: u32,
    /// The logarithms of the work-items for a line, and of the lines for a group.
    pub log_items: u32,
    pub log_lines: u32,
}

/// With a gap after each 16 points, which spreads a butterfly's stores over the banks.
#[cl_fn]
pub(super) fn padded(points: usize) -> usize {
    points + points / EACH
}

/// A work-item's share of one stage.
#[derive(Clone, Copy, ClType)]
struct Share {
    /// Its number among the line's work-items, and how many those are.
    item: u32,
    items: u32,
    /// The points of the line, and of the transforms that earlier stages have made.
    points: u32,
    done: u32,
}

#[cl_fn]
#[allow(clippy::needless_range_loop, reason = "counted loops unroll, which keeps the arrays in registers")]
impl Share {
    /// Reads, turns and transforms the work-item's butterflies.
    fn transform<T: FftFloat, const RADIX: usize>(self, held: &mut [[T; 2]; MOST_HELD], read: impl Fn(u32) -> [T; 2]) {
        let butterflies = self.points / RADIX as u32;
        #[unroll]
        for turn in 0..const { EACH.div_ceil(RADIX) } {
            let own = self.item + turn as u32 * self.items;
            if own < butterflies {
                let mut points: [[T; 2]; RADIX] = array::from_fn(|at| read(own + at as u32 * butterflies));
                if self.done > 1 {
                    twiddle(&mut points, root(self.within(own) as usize, self.done as usize * RADIX));
                }
                points = butterfly(points);
                #[unroll]
                for at in 0..RADIX {
                    held[turn * RADIX + at] = points[at];
                }
            }
        }
    }

    fn write<T: FftFloat, const RADIX: usize>(self, held: &[[T; 2]; MOST_HELD], mut write: impl FnMut(u32, [T; 2])) {
        #[unroll]
        for turn in 0..const { EACH.div_ceil(RADIX) } {
            let own = self.item + turn as u32 * self.items;
            if own < self.points / RADIX as u32 {
                let first = (own - self.within(own)) * RADIX as u32 + self.within(own);
                #[unroll]
                for at in 0..RADIX {
                    write(first + at as u32 * self.done, held[turn * RADIX + at]);
                }
            }
        }
    }

    /// A division takes as long as a small butterfly.
    fn within(self, own: u32) -> u32 {
        if self.done.is_power_of_two() { own & (self.done - 1) } else { own % self.done }
    }
}

/// Calls a method of `Share` with the radix as a constant.
#[cl_fn]
macro_rules! by_radix {
    ($radix:expr, $share:ident . $method:ident ($($argument:expr),*)) => {
        match $radix {
            16 => $share.$method::<T, 16>($($argument),*),
            8 => $share.$method::<T, 8>($($argument),*),
            4 => $share.$method::<T, 4>($($argument),*),
            2 => $share.$method::<T, 2>($($argument),*),
            7 if HAS_ODD => $share.$method::<T, 7>($($argument),*),
            5 if HAS_ODD => $share.$method::<T, 5>($($argument),*),
            3 if HAS_ODD => $share.$method::<T, 3>($($argument),*),
            _ => {}
        }
    };
}

/// A work-item's line in its group, and its number in that line. Neighbouring work-items take neighbours in memory:
/// the points of one line if those are `step` 1 apart, and else the same point of several lines.
#[cl_fn]
fn place(rank: u32, stages: Stages, step: usize) -> (u32, u32) {
    match step {
        1 => (rank >> stages.log_items, rank & ((1 << stages.log_items) - 1)),
        _ => (rank & ((1 << stages.log_lines) - 1), rank >> stages.log_lines),
    }
}

/// Without `HAS_ODD`, the radix is a power of two and the kernel needs fewer registers.
#[cl_kernel(
    grid = (x.len() / pass.radix).div_ceil(1 << stages.log_lines) << (stages.log_items + stages.log_lines),
    group = 1usize << (stages.log_items + stages.log_lines),
    fast_math,
    link_late
)]
pub(super) fn transform_tiles<T: FftFloat, const HAS_ODD: bool>(
    g: Group,
    x: &[[T; 2]],
    out: &mut [[T; 2]],
    pass: Pass<T>,
    stages: Stages,
    plan: Steps,
) {
    let tile = g.local_slice::<Vector<T, 2>>(plan.pitch << stages.log_lines);
    let (rank, first_line) = (g.local_id(0) as u32, g.id(0) << stages.log_lines);
    let mut share = Share { item: 0, items: 1 << stages.log_items, points: pass.radix as u32, done: 1 };
    let mut held = [[T::ZERO; 2]; MOST_HELD];
    for stage in 0..stages.count {
        let (radix, is_last) = (stages.radices[stage as usize % MOST_STAGES], stage + 1 == stages.count);
        let step = if stage == 0 {
            plan.read
        } else if is_last {
            plan.write
        } else {
            1
        };
        let own_line;
        (own_line, share.item) = place(rank, stages, step);
        let (line, row) = (first_line + own_line as usize, own_line as usize * plan.pitch);
        if line < plan.lines && stage == 0 {
            let (start, within) = (
                if plan.read == 1 { line * pass.radix } else { pass.read_start(line) },
                if pass.done > 1 { pass.within(line) } else { 0 },
            );
            by_radix!(
                radix,
                share.transform(&mut held, |at| {
                    let point = scaled(x[start + at as usize * plan.read], pass.before);
                    if pass.done > 1 { times(point, root(within * at as usize, pass.done * pass.radix)) } else { point }
                })
            );
        } else if line < plan.lines {
            by_radix!(radix, share.transform(&mut held, |at| tile[row + padded(at as usize)].to_array()));
        }
        if is_last {
            if line < plan.lines {
                let start = if plan.write == 1 { line * pass.radix } else { pass.write_start(line) };
                by_radix!(
                    radix,
                    share.write(&held, |at, point| out[start + at as usize * plan.write] = scaled(point, pass.after))
                );
            }
        } else {
            g.barrier();
            by_radix!(
                radix,
                share.write(&held, |at, point| tile[row + padded(at as usize)] = Vector::from_array(point))
            );
            g.barrier();
        }
        share.done *= u32::from(radix);
    }
}

/// What the host has worked out of a pass, so that no work-item divides for it.
#[derive(Clone, Copy, ClType)]
pub(super) struct Steps {
    pub read: usize,
    pub write: usize,
    pub lines: usize,
    /// The points from one line to the next in local memory. It is odd, so that lines start in different banks.
    pub pitch: usize,
}

/// The work-items of a group of [`transform_rows`].
pub(super) const fn row_group(len: usize) -> usize {
    if len / EACH > 64 { len / EACH } else { 64 }
}

/// Whole rows of a power of two from 256 to 4096 points: two stages of 16, and one of `LAST` unless that is 1. With every
/// size a constant, this needs half the registers of [`transform_tiles`].
#[cl_kernel(
    grid = x.len() / EACH,
    group = const { row_group(256 * LAST) },
    fast_math,
    link_late
)]
pub(super) fn transform_rows<T: FftFloat, const LAST: usize, const TILE: usize>(
    g: Group,
    x: &[[T; 2]],
    out: &mut [[T; 2]],
    pass: Pass<T>,
) {
    let tile = g.local::<[Vector<T, 2>; TILE]>();
    let (points, items) = (256 * LAST, 256 * LAST / EACH);
    let share = Share { item: (g.local_id(0) % items) as u32, items: items as u32, points: points as u32, done: 1 };
    // Work-items past the last row repeat it, and write nothing.
    let (line, row) = (global_id(0) / items, g.local_id(0) / items * padded(points));
    let (start, mut held) = ((line * points).min(x.len() - points), [[T::ZERO; 2]; MOST_HELD]);
    share.transform::<T, 16>(&mut held, |at| scaled(x[start + at as usize], pass.before));
    share.write::<T, 16>(&held, |at, point| tile[row + padded(at as usize)] = Vector::from_array(point));
    g.barrier();
    let share = Share { done: 16, ..share };
    share.transform::<T, 16>(&mut held, |at| tile[row + padded(at as usize)].to_array());
    if LAST > 1 {
        g.barrier();
        share.write::<T, 16>(&held, |at, point| tile[row + padded(at as usize)] = Vector::from_array(point));
        g.barrier();
        Share { done: 256, ..share }.transform::<T, LAST>(&mut held, |at| tile[row + padded(at as usize)].to_array());
    }
    if line * points < x.len() {
        let write = |at: u32, point: [T; 2]| out[start + at as usize] = scaled(point, pass.after);
        if LAST > 1 {
            Share { done: 256, ..share }.write::<T, LAST>(&held, write)
        } else {
            share.write::<T, 16>(&held, write)
        }
    }
}
