//! A pass of a large radix on a CPU. A work-item takes eight lines at a time, one in each lane of a vector.
//!
//! It transforms them in place, in *stages* that each cut the lines into shorter ones. That leaves the results in another
//! order, which a table undoes.

use std::array;

use super::butterfly::{FftFloat, butterfly, root, times};
use super::pass::{Pass, scaled};
use crate::Result;
use crate::prelude::*;

const LANES: usize = 8;
/// Longer lines would not stay in a core's cache.
const MOST_POINTS: usize = 4096;
/// Radix 16 would need more vector registers than most CPUs have.
const RADICES: [usize; 6] = [8, 4, 2, 7, 5, 3];
/// Enough for the threads to share, and few enough that setting up their local memory does not count.
const ITEMS_PER_CORE: usize = 4;
/// A factor between passes is the product of two roots: one of so many, and one for each so many points.
const FINE_ROOTS: usize = 32;

type Points<T> = [Vector<T, LANES>; 2];

/// The longest line that fits the device's local memory.
pub(super) fn most_points<T>(queue: &Queue) -> usize {
    MOST_POINTS.min(queue.device().local_memory() / 2 / (2 * LANES * size_of::<T>()))
}

pub(super) fn launch<T: FftFloat>(
    queue: &Queue,
    x: &Buffer<[T; 2]>,
    out: &mut Buffer<[T; 2]>,
    pass: Pass<T>,
) -> Result<()> {
    // `places[k]` is where the stages leave result `k`.
    let (mut radices, mut places, mut rest) = (Vec::new(), vec![0], pass.radix);
    while let Some(radix) = RADICES.into_iter().find(|radix| rest > 1 && rest.is_multiple_of(*radix)) {
        rest /= radix;
        places =
            Vec::from_iter((0..radix).flat_map(|part| places.iter().map(move |place| place + (part * rest) as u32)));
        radices.push(radix as u32);
    }
    let roots = queue.upload(&Vec::from_iter((0..pass.radix).map(|part| root::<T>(part, pass.radix))))?;
    let items = (x.len() / pass.radix).div_ceil(LANES).min(ITEMS_PER_CORE * queue.device().compute_units());
    transform_in_lanes(queue, items, x, out, pass, &queue.upload(&radices)?, &roots, &queue.upload(&places)?)
}

/// Cuts each run of `span` points into `RADIX` shorter transforms.
#[cl_fn]
#[allow(clippy::needless_range_loop, reason = "counted loops unroll, which keeps the arrays in registers")]
fn stage<T: FftFloat, const RADIX: usize>(lines: &mut [Points<T>], span: usize, roots: &[[T; 2]]) {
    let (step, runs) = (span / RADIX, roots.len() / span);
    for run in lines.chunks_exact_mut(span) {
        for first in 0..step {
            let mut points = butterfly::<T, Vector<T, LANES>, RADIX>(array::from_fn(|at| run[first + at * step]));
            if first > 0 {
                #[unroll]
                for at in 1..RADIX {
                    points[at] = times(points[at], roots[first * at * runs].map(Vector::splat));
                }
            }
            #[unroll]
            for at in 0..RADIX {
                run[first + at * step] = points[at];
            }
        }
    }
}

/// Multiplies each point by its factor from the passes before.
#[cl_fn]
fn turn<T: FftFloat>(lines: &mut [Points<T>], within: [usize; LANES], whole: usize) {
    let roots = |at: usize| -> Points<T> {
        let each = within.map(|within| root::<T>(within * at, whole));
        [Vector::from_array(each.map(|root| root[0])), Vector::from_array(each.map(|root| root[1]))]
    };
    let mut fine = [[Vector::splat(T::ZERO); 2]; FINE_ROOTS];
    for (at, fine) in fine.iter_mut().enumerate().take(lines.len()) {
        *fine = roots(at);
    }
    for (number, run) in lines.chunks_mut(FINE_ROOTS).enumerate() {
        let coarse = roots(number * FINE_ROOTS);
        for (point, fine) in run.iter_mut().zip(&fine) {
            *point = times(*point, times(coarse, *fine));
        }
    }
}

#[cl_kernel(group = 1, fast_math, link_late)]
fn transform_in_lanes<T: FftFloat>(
    g: Group,
    x: &[[T; 2]],
    out: &mut [[T; 2]],
    pass: Pass<T>,
    radices: &[u32],
    roots: &[[T; 2]],
    places: &[u32],
) {
    let points = g.local_slice::<Points<T>>(pass.radix);
    let (count, read_step, write_step) = (x.len() / pass.radix, pass.read_step(), pass.write_step());
    let share = count.div_ceil(LANES * g.count(0)) * LANES;
    for first in (g.id(0) * share..count.min((g.id(0) + 1) * share)).step_by(LANES) {
        // Lanes past the last line repeat it.
        let lines: [usize; LANES] = array::from_fn(|lane| (first + lane).min(count - 1));
        let starts = lines.map(|line| pass.read_start(line));
        for (at, point) in points.iter_mut().enumerate() {
            let each = starts.map(|start| x[start + at * read_step]);
            let parts =
                [Vector::from_array(each.map(|point| point[0])), Vector::from_array(each.map(|point| point[1]))];
            *point = scaled(parts, pass.before.map(Vector::splat));
        }
        if pass.done > 1 {
            turn(points, lines.map(|line| pass.within(line)), pass.done * pass.radix);
        }
        let mut span = pass.radix;
        for &radix in radices {
            match radix {
                8 => stage::<T, 8>(points, span, roots),
                7 => stage::<T, 7>(points, span, roots),
                5 => stage::<T, 5>(points, span, roots),
                4 => stage::<T, 4>(points, span, roots),
                3 => stage::<T, 3>(points, span, roots),
                _ => stage::<T, 2>(points, span, roots),
            }
            span /= radix as usize;
        }
        let starts = lines.map(|line| pass.write_start(line));
        for (at, &place) in places.iter().enumerate() {
            let [re, im] = scaled(points[place as usize], pass.after.map(Vector::splat)).map(Vector::to_array);
            #[unroll]
            for lane in 0..LANES {
                out[starts[lane] + at * write_step] = [re[lane], im[lane]];
            }
        }
    }
}
