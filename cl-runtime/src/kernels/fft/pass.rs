//! One pass of Stockham's algorithm, which needs no reordering, and its kernel without groups.

use std::array;

use super::butterfly::{FftFloat, Part, butterfly, root, twiddle};
use crate::prelude::*;

/// Joins transforms of `done` points into ones of `done * radix`, along an axis of `len` whose points are `stride` apart.
///
/// A *line* is the `radix` points that are transformed together. Neighbouring lines are neighbours in memory, unless the
/// points of a line are.
#[derive(Clone, Copy, ClType)]
pub(super) struct Pass<T> {
    pub len: usize,
    pub stride: usize,
    pub done: usize,
    pub radix: usize,
    /// The factors for the real and the imaginary part of each point, before and after. They conjugate and scale.
    pub before: [T; 2],
    pub after: [T; 2],
}

#[cl_fn]
impl<T: FftFloat> Pass<T> {
    /// The distance between a line's points as they are read.
    pub(super) fn read_step(self) -> usize {
        self.len / self.radix * self.stride
    }

    pub(super) fn write_step(self) -> usize {
        self.done * self.stride
    }

    /// Where a line's first point is read, and where it is written.
    pub(super) fn read_start(self, line: usize) -> usize {
        line / self.read_step() * self.read_step() * (self.radix - 1) + line
    }

    pub(super) fn write_start(self, line: usize) -> usize {
        line / self.write_step() * self.write_step() * (self.radix - 1) + line
    }

    /// A line's place within the transforms that are done.
    pub(super) fn within(self, line: usize) -> usize {
        line / self.stride % self.done
    }
}

#[cl_fn]
pub(super) fn scaled<V: Part>(point: [V; 2], factors: [V; 2]) -> [V; 2] {
    [point[0] * factors[0], point[1] * factors[1]]
}

/// A work-item takes a line.
#[cl_kernel(grid = x.len() / pass.radix, fast_math, link_late)]
pub(super) fn transform_lines<T: FftFloat>(x: &[[T; 2]], out: &mut [[T; 2]], pass: Pass<T>) {
    match pass.radix {
        16 => transform_line::<T, 16>(x, out, pass),
        8 => transform_line::<T, 8>(x, out, pass),
        7 => transform_line::<T, 7>(x, out, pass),
        5 => transform_line::<T, 5>(x, out, pass),
        4 => transform_line::<T, 4>(x, out, pass),
        3 => transform_line::<T, 3>(x, out, pass),
        2 => transform_line::<T, 2>(x, out, pass),
        _ => out[global_id(0)] = scaled(scaled(x[global_id(0)], pass.before), pass.after),
    }
}

#[cl_fn]
fn transform_line<T: FftFloat, const RADIX: usize>(x: &[[T; 2]], out: &mut [[T; 2]], pass: Pass<T>) {
    let line = global_id(0);
    let (start, step) = (pass.read_start(line), pass.read_step());
    let mut points: [[T; 2]; RADIX] = array::from_fn(|at| scaled(x[start + at * step], pass.before));
    if pass.done > 1 {
        twiddle(&mut points, root(pass.within(line), pass.done * RADIX));
    }
    let (start, step) = (pass.write_start(line), pass.write_step());
    for (at, point) in butterfly::<T, T, RADIX>(points).into_iter().enumerate() {
        out[start + at * step] = scaled(point, pass.after);
    }
}
