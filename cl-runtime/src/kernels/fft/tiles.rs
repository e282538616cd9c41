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
fn padded(points: usize) -> usize {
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
    /// Reads, turns and transforms the work-item's butterflies. For the passes before, point `at` of the line is first
    /// turned by `at * part / whole` of a turn, unless `whole` is 0.
    fn transform<T: FftFloat, const RADIX: usize>(
        self,
        held: &mut [[T; 2]; MOST_HELD],
        (part, whole): (usize, usize),
        read: impl Fn(u32) -> [T; 2],
    ) {
        let butterflies = self.points / RADIX as u32;
        #[unroll]
        for turn in 0..const { EACH.div_ceil(RADIX) } {
            let own = self.item + turn as u32 * self.items;
            if own < butterflies {
                let mut points: [[T; 2]; RADIX] = array::from_fn(|at| read(own + at as u32 * butterflies));
                if whole > 0 {
                    let first = root(part * own as usize, whole);
                    twiddle(&mut points, root(part * butterflies as usize, whole));
                    points = points.map(|point| times(point, first));
                }
                if self.done > 1 {
                    twiddle(&mut points, root((own % self.done) as usize, self.done as usize * RADIX));
                }
                points = butterfly::<T, T, RADIX>(points);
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
                let first = (own - own % self.done) * RADIX as u32 + own % self.done;
                #[unroll]
                for at in 0..RADIX {
                    write(first + at as u32 * self.done, held[turn * RADIX + at]);
                }
            }
        }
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
            7 => $share.$method::<T, 7>($($argument),*),
            5 => $share.$method::<T, 5>($($argument),*),
            3 => $share.$method::<T, 3>($($argument),*),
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

/// The points from one line to the next in local memory. It is odd, so that lines start in different banks.
#[cl_fn]
fn pitch(points: usize) -> usize {
    padded(points) | 1
}

/// Each size gets a build of its own, in which the stages are unrolled and nothing divides.
#[cl_kernel(
    grid = (x.len() / pass.radix).div_ceil(1 << stages.log_lines) << (stages.log_items + stages.log_lines),
    group = 1usize << (stages.log_items + stages.log_lines),
    specialise = pass,
    specialise = stages,
    fast_math,
    link_late
)]
pub(super) fn transform_tiles<T: FftFloat>(g: Group, x: &[[T; 2]], out: &mut [[T; 2]], pass: Pass<T>, stages: Stages) {
    let tile = g.local_slice::<Vector<T, 2>>(pitch(pass.radix) << stages.log_lines);
    let (rank, first_line, lines) = (g.local_id(0) as u32, g.id(0) << stages.log_lines, x.len() / pass.radix);
    let mut share = Share { item: 0, items: 1 << stages.log_items, points: pass.radix as u32, done: 1 };
    #[unroll]
    for stage in 0..stages.count {
        let (radix, is_last) = (stages.radices[stage as usize % MOST_STAGES], stage + 1 == stages.count);
        let step = match stage {
            0 => pass.read_step(),
            _ if is_last => pass.write_step(),
            _ => 1,
        };
        let mut held = [[T::ZERO; 2]; MOST_HELD];
        let own_line;
        (own_line, share.item) = place(rank, stages, step);
        // Work-items past the last line repeat it, and write nothing.
        let (line, row) = (first_line + own_line as usize, own_line as usize * pitch(pass.radix));
        if stage == 0 {
            let (start, whole) =
                (pass.read_start(line.min(lines - 1)), if pass.done > 1 { pass.done * pass.radix } else { 0 });
            let read = |at: u32| scaled(x[start + at as usize * step], pass.before);
            by_radix!(radix, share.transform(&mut held, (pass.within(line), whole), read));
        } else {
            by_radix!(radix, share.transform(&mut held, (0, 0), |at| tile[row + padded(at as usize)].to_array()));
        }
        if !is_last {
            if stage > 0 {
                g.barrier();
            }
            by_radix!(
                radix,
                share.write(&held, |at, point| tile[row + padded(at as usize)] = Vector::from_array(point))
            );
            g.barrier();
        } else if line < lines {
            let (start, step) = (pass.write_start(line), pass.write_step());
            by_radix!(
                radix,
                share.write(&held, |at, point| out[start + at as usize * step] = scaled(point, pass.after))
            );
        }
        share.done *= u32::from(radix);
    }
}
