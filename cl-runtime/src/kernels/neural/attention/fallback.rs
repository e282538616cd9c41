//! Attention in extended range, for the results that the fast kernels cannot vouch for.
//!
//! Those kernels go wrong where a score or a sum overflows, and where a hidden value that is not finite meets its
//! weight of 0. That shows as a result which is not finite, or as a total weight of 0, with one exception: a dot
//! product that overflows may pass for a score of `-inf`. The kernels look for that with [`may_overflow`].

use super::config::Problem;
use crate::NumElement;
use crate::kernels::neural::extended::Extended;
use crate::prelude::*;

/// The greatest magnitude among the finite elements.
#[cl_fn]
pub(super) fn largest_finite<T: Float, S: NumElement<Wide = T>>(x: &[S]) -> T {
    x.iter().map(|x| x.to_wide().abs()).filter(|x| x.is_finite()).fold(T::ZERO, |largest, x| largest.max(x))
}

/// Whether a dot product could overflow, given the [`largest_finite`] of each side. If not, an infinite one comes from
/// an infinite element, such as a key of `-inf` that serves as a mask, and needs no fallback.
#[cl_fn]
pub(super) fn may_overflow<T: Float>(query: T, key: T, head_size: usize) -> bool {
    // Twice the bound leaves room for rounding.
    !(query * key * (2 * head_size).cast::<T>()).is_finite()
}

/// The columns that a CPU makes from one pass over the keys: too many to unroll, which would double the time to build.
pub(super) const CPU_COLUMNS: usize = 256;

/// Fills `out` with the whole result of a head's query `row`, `COLUMNS` from each pass over the keys.
#[cl_fn]
pub(super) fn attend_whole<T: Float, S: NumElement<Wide = T>, const COLUMNS: usize>(
    inputs: [&[S]; 3],
    out: &mut [S],
    problem: Problem<T>,
    place: (usize, usize),
) {
    for (block, part) in out.chunks_mut(COLUMNS).enumerate() {
        attend::<T, S, S, COLUMNS>(inputs, part, problem, place, block * COLUMNS);
    }
}

/// Fills `out`, of at most `N` elements, with the result of a head's query `row` from column `first_col` on.
#[cl_fn]
pub(super) fn attend<T: Float, S: NumElement<Wide = T>, O: NumElement<Wide = T>, const N: usize>(
    [query, key, value]: [&[S]; 3],
    out: &mut [O],
    problem: Problem<T>,
    (head, row): (usize, usize),
    first_col: usize,
) {
    let size = problem.head_size;
    let query = &problem.queries(query, head)[row * problem.query.pitch..][..size];
    let (key, value) = (problem.keys(key, head), problem.values(value, head));

    let mut peak = Extended::<T>::of(T::NEG_INFINITY);
    let (mut sums, mut total) = ([Extended::<T>::of(T::ZERO); N], T::ZERO);
    for at in 0..problem.seen_by(row) {
        let score = score(query, &key[at * problem.key.pitch..][..size], problem);
        if score.significand == T::NEG_INFINITY {
            continue;
        }
        if !score.significand.is_finite() {
            out.fill(O::from_wide(T::NAN));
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
            let term = weight.times(Extended::<T>::of(value[at * problem.value.pitch + first_col + col].to_wide()));
            sums[col] = sums[col].times(kept).plus(term);
        }
    }
    for col in 0..out.len() {
        let mean = Extended::<T>::new(sums[col].significand / total, sums[col].exponent);
        out[col] = O::from_wide(if total == T::ZERO { T::ZERO } else { mean.narrow_mean() });
    }
}

#[cl_fn]
fn score<T: Float, S: NumElement<Wide = T>>(query: &[S], key: &[S], problem: Problem<T>) -> Extended<T> {
    let mut plain = T::ZERO;
    for at in 0..query.len() {
        plain += query[at].to_wide() * key[at].to_wide();
    }
    plain *= problem.scale;
    if plain.is_finite() {
        return Extended::<T>::of(plain);
    }
    let mut dot = Extended::<T>::of(T::ZERO);
    for at in 0..query.len() {
        dot = dot.plus(Extended::<T>::of(query[at].to_wide()).times(Extended::<T>::of(key[at].to_wide())));
    }
    dot.times(problem.extended_scale)
}
