//! Attention for CPUs and the host, with no barrier or local memory. A work-item makes one query's result.

use super::config::Problem;
use super::fallback::{self, largest_finite, may_overflow};
use crate::prelude::*;

/// Keys between two rescalings.
const BLOCK: usize = 64;
const LANES: usize = 8;
/// The columns that the fallback makes from one pass over the keys.
const FALLBACK_COLS: usize = 32;

#[cl_kernel(grid = problem.heads * problem.query_len, link_late)]
pub(super) fn attend_serially<T: Float>(query: &[T], key: &[T], value: &[T], out: &mut [T], problem: Problem<T>) {
    let (head, row, size) = (global_id(0) / problem.query_len, global_id(0) % problem.query_len, problem.head_size);
    let inputs = [query, key, value];
    let query = &problem.queries(query, head)[row * size..][..size];
    let (key, value) = (problem.keys(key, head), problem.keys(value, head));
    let out = &mut out[global_id(0) * size..][..size];
    out.fill(T::ZERO);

    let (seen, mut peak, mut total) = (problem.seen_by(row), T::MIN, T::ZERO);
    for block in 0..seen.div_ceil(BLOCK) {
        let (first, old_peak) = (block * BLOCK, peak);
        let count = (seen - first).min(BLOCK);
        let mut scores = [T::ZERO; BLOCK];
        for i in 0..count {
            let key = &key[(first + i) * size..][..size];
            let product = dot(query, key);
            if product.is_infinite() && may_overflow(largest_finite(query), largest_finite(key), size) {
                total = T::NAN;
            }
            scores[i] = product * problem.scale;
            peak = peak.max(scores[i]);
        }
        let (kept, mut block_total) = ((old_peak - peak).exp2(), T::ZERO);
        for sum in out.iter_mut() {
            *sum *= kept;
        }
        for i in 0..count {
            let weight = (scores[i] - peak).exp2();
            block_total += weight;
            add_scaled(out, &value[(first + i) * size..][..size], weight);
        }
        total = total * kept + block_total;
    }
    // A total of 0 gives NaN too.
    let mut is_finite = true;
    for sum in out.iter_mut() {
        *sum /= total;
        is_finite &= sum.is_finite();
    }
    if !is_finite {
        for (block, part) in out.chunks_mut(FALLBACK_COLS).enumerate() {
            fallback::attend::<T, FALLBACK_COLS>(inputs, part, problem, (head, row), block * FALLBACK_COLS);
        }
    }
}

#[cl_fn]
fn dot<T: Float>(a: &[T], b: &[T]) -> T {
    let mut sums = Vector::<T, LANES>::splat(T::ZERO);
    for i in 0..a.len() / LANES {
        sums += Vector::<T, LANES>::load(a, i * LANES) * Vector::<T, LANES>::load(b, i * LANES);
    }
    let mut sum = sums.sum();
    for i in a.len() / LANES * LANES..a.len() {
        sum += a[i] * b[i];
    }
    sum
}

#[cl_fn]
fn add_scaled<T: Float>(sums: &mut [T], x: &[T], factor: T) {
    for i in 0..x.len() / LANES {
        (Vector::<T, LANES>::load(sums, i * LANES) + Vector::<T, LANES>::load(x, i * LANES) * factor)
            .store(sums, i * LANES);
    }
    for i in x.len() / LANES * LANES..x.len() {
        sums[i] += x[i] * factor;
    }
}
