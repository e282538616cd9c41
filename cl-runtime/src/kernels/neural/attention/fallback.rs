//! Attention in extended range, for the results that the fast kernels cannot vouch for.
//!
//! Those kernels go wrong where a score or a sum overflows, and where a hidden value that is not finite meets its
//! weight of 0. That shows as a result which is not finite, or as a total weight of 0, with one exception: a dot
//! product that overflows may pass for a score of `-inf`. The kernels look for that with [`may_overflow`].

use super::config::Problem;
use crate::kernels::neural::extended::Extended;
use crate::prelude::*;

/// The greatest magnitude among the finite elements.
#[cl_fn]
pub(super) fn largest_finite<T: Float>(x: &[T]) -> T {
    let mut largest = T::ZERO;
    for at in 0..x.len() {
        if x[at].is_finite() {
            largest = largest.max(x[at].abs());
        }
    }
    largest
}

/// Whether a dot product could overflow, given the [`largest_finite`] of each side. If not, an infinite one comes from
/// an infinite element, such as a key of `-inf` that serves as a mask, and needs no fallback.
#[cl_fn]
pub(super) fn may_overflow<T: Float>(query: T, key: T, head_size: usize) -> bool {
    // Twice the bound leaves room for rounding.
    !(query * key * (2 * head_size).cast::<T>()).is_finite()
}

/// Fills `out`, of at most `N` elements, with the result of a head's query `row` from column `first_col` on.
#[cl_fn]
pub(super) fn attend<T: Float, const N: usize>(
    [query, key, value]: [&[T]; 3],
    out: &mut [T],
    problem: Problem<T>,
    (head, row): (usize, usize),
    first_col: usize,
) {
    let size = problem.head_size;
    let query = &problem.queries(query, head)[row * size..][..size];
    let (key, value) = (problem.keys(key, head), problem.keys(value, head));

    let mut peak = Extended::<T>::of(T::NEG_INFINITY);
    let (mut sums, mut total) = ([Extended::<T>::of(T::ZERO); N], T::ZERO);
    for at in 0..problem.seen_by(row) {
        let score = score(query, &key[at * size..][..size], problem);
        if score.significand == T::NEG_INFINITY {
            continue;
        }
        if !score.significand.is_finite() {
            out.fill(T::NAN);
            return;
        }
        let lead = score.minus(peak).narrow();
        let lesser = (-lead.abs()).exp2();
        let (kept, weight) = if lead > T::ZERO { (lesser, T::ONE) } else { (T::ONE, lesser) };
        if lead > T::ZERO {
            peak = score;
        }
        total = total * kept + weight;
        let (kept, weight) = (Extended::<T>::of(kept), Extended::<T>::of(weight));
        for col in 0..out.len() {
            let term = weight.times(Extended::<T>::of(value[at * size + first_col + col]));
            sums[col] = sums[col].times(kept).plus(term);
        }
    }
    for col in 0..out.len() {
        let mean = Extended::<T>::new(sums[col].significand / total, sums[col].exponent);
        out[col] = if total == T::ZERO { T::ZERO } else { mean.narrow_mean() };
    }
}

#[cl_fn]
fn score<T: Float>(query: &[T], key: &[T], problem: Problem<T>) -> Extended<T> {
    let mut plain = T::ZERO;
    for at in 0..query.len() {
        plain += query[at] * key[at];
    }
    plain *= problem.scale;
    if plain.is_finite() {
        return Extended::<T>::of(plain);
    }
    let mut dot = Extended::<T>::of(T::ZERO);
    for at in 0..query.len() {
        dot = dot.plus(Extended::<T>::of(query[at]).times(Extended::<T>::of(key[at])));
    }
    dot.times(problem.extended_scale)
}
