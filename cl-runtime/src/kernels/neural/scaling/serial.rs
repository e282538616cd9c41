//! Rows that stay in a CPU's cache. A work-item takes one, with no barrier or local memory.

use super::fallback;
use super::layer::Layer;
use super::range::Range;
use super::statistic::{Statistic, Summary};
use crate::prelude::*;

/// Terms that are summed apart before they join the row's sum, which keeps rounding errors small.
const BLOCK: usize = 64;

#[cl_kernel(grid = y.len() / cols, link_late)]
pub(super) fn scale_rows_serially<T: Float, L: Layer>(x: &[T], a: &[T], b: &[T], y: &mut [T], cols: usize, eps: T) {
    let (start, inputs) = (global_id(0) * cols, [x, a, b]);
    let (x, y) = (&x[start..][..cols], &mut y[start..][..cols]);
    let (a, b) = (L::part_of(a, start, 0, cols), L::part_of(b, start, 0, cols));
    for at in 0..cols {
        y[at] = L::input(x, a, at);
    }
    let summary = scale_in_place::<T, L>(y, a, b, eps);
    if L::NEEDS_FALLBACK && !L::Statistic::is_sound(summary, eps) {
        fallback::scale_row::<T, L>(inputs, start, y, eps);
    }
}

/// Turns a row's inputs into its results, and gives the summary that it went by.
#[cl_fn]
pub(super) fn scale_in_place<T: Float, L: Layer>(row: &mut [T], a: &[T], b: &[T], eps: T) -> Summary<T> {
    let (count, pivot) = ((row.len() as u32).cast::<T>(), L::Statistic::pivot(row[0]));
    let (weight, mut center) = (count.recip(), L::Statistic::no_center::<T>());
    for at in 0..row.len() {
        center = L::Statistic::include(center, row[at] - pivot, weight);
    }
    center += pivot;
    let mut summary = Summary { center, count, sum: T::ZERO, squares: T::ZERO };
    for block in 0..row.len().div_ceil(BLOCK) {
        let (mut sum, mut squares) = (T::ZERO, T::ZERO);
        for at in block * BLOCK..row.len().min((block + 1) * BLOCK) {
            let term = L::Statistic::term(row[at], center);
            (row[at], sum, squares) = (term, sum + term, squares + term * term);
        }
        summary.sum += sum;
        summary.squares += squares;
    }
    let scaling = L::Statistic::scaling(summary, eps);
    for at in 0..row.len() {
        row[at] = L::output(scaling.of_term(row[at]), a, b, at);
    }
    summary
}
