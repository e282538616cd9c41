//! Rows that stay in a CPU's cache. A work-item takes one, with no barrier or local memory.

use super::layer::Layer;
use super::statistic::{Statistic, Summary};
use crate::prelude::*;

/// Terms that are summed apart before they join the row's sum, which keeps rounding errors small.
const BLOCK: usize = 64;

#[cl_kernel(grid = y.len() / cols)]
pub(super) fn scale_rows_serially<T: Float, L: Layer>(x: &[T], a: &[T], b: &[T], y: &mut [T], cols: usize, eps: T) {
    let start = global_id(0) * cols;
    let (x, y) = (&x[start..][..cols], &mut y[start..][..cols]);
    let (a, b) = (L::row_of(a, start, cols), L::row_of(b, start, cols));
    let (count, pivot) = (cols.cast::<T>(), L::Statistic::pivot(L::input(x, a, 0)));
    let mut center = L::Statistic::no_center::<T>();
    for at in 0..cols {
        y[at] = L::input(x, a, at);
        center = L::Statistic::include(center, y[at] - pivot, count.recip());
    }
    center += pivot;
    let mut summary = Summary { center, count, sum: T::ZERO, squares: T::ZERO };
    for block in y.chunks_mut(BLOCK) {
        let (mut sum, mut squares) = (T::ZERO, T::ZERO);
        for element in block {
            let term = L::Statistic::term(*element, center);
            (*element, sum, squares) = (term, sum + term, squares + term * term);
        }
        summary.sum += sum;
        summary.squares += squares;
    }
    let scaling = L::Statistic::scaling(summary, eps);
    for at in 0..cols {
        y[at] = L::output(scaling.of_term(y[at]), a, b, at);
    }
}
