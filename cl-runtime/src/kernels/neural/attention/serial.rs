//! Attention with no barrier or local memory, for a few queries on a CPU. A work-item makes one query's result.

use super::config::Problem;
use super::fallback::{self, CPU_COLUMNS, largest_finite, may_overflow};
use crate::NumElement;
use crate::prelude::*;

/// Keys between two rescalings.
const BLOCK: usize = 64;
const LANES: usize = 8;
/// The columns that are made from one pass over the keys.
const BAND: usize = 128;

#[cl_kernel(grid = problem.heads * problem.query_len, link_late)]
pub(super) fn attend_serially<T: Float, S: NumElement<Wide = T>>(
    query: &[S],
    key: &[S],
    value: &[S],
    key_lens: &[u32],
    out: &mut [S],
    problem: Problem<T>,
) {
    let (head, row, size) = (global_id(0) / problem.query_len, global_id(0) % problem.query_len, problem.head_size);
    let (inputs, problem) = ([query, key, value], problem.of_head(key_lens, head));
    let query = &problem.queries(query, head)[row * problem.query.pitch..][..size];
    let (key, value) = (problem.keys(key, head), problem.values(value, head));
    let (out, seen, mut is_finite) = (&mut out[problem.out_start(head, row)..][..size], problem.seen_by(row), true);

    for left in (0..size).step_by(BAND) {
        let (mut band, mut peak, mut total) = ([T::ZERO; BAND], T::MIN, T::ZERO);
        let sums = &mut band[..BAND.min(size - left)];
        for first in (0..seen).step_by(BLOCK) {
            let (count, old_peak, mut scores) = ((seen - first).min(BLOCK), peak, [T::ZERO; BLOCK]);
            for i in 0..count {
                let key = &key[(first + i) * problem.key.pitch..][..size];
                let product = dot(query, key);
                if product.is_infinite() && may_overflow(largest_finite(query), largest_finite(key), size) {
                    total = T::NAN;
                }
                scores[i] = product * problem.scale;
                peak = peak.max(scores[i]);
            }
            let (kept, mut block_total) = ((old_peak - peak).exp2(), T::ZERO);
            for sum in sums.iter_mut() {
                *sum *= kept;
            }
            for i in 0..count {
                let weight = (scores[i] - peak).exp2();
                block_total += weight;
                for (sum, element) in sums.iter_mut().zip(&value[(first + i) * problem.value.pitch + left..]) {
                    *sum += element.to_wide() * weight;
                }
            }
            total = total * kept + block_total;
        }
        // A total of 0 gives NaN too.
        for (element, sum) in out[left..].iter_mut().zip(sums.iter()) {
            is_finite &= (*sum / total).is_finite();
            *element = S::from_wide(*sum / total);
        }
    }
    if !is_finite {
        fallback::attend_whole::<T, S, CPU_COLUMNS>(inputs, out, problem, (head, row));
    }
}

#[cl_fn]
fn dot<T: Float, S: NumElement<Wide = T>>(a: &[S], b: &[S]) -> T {
    let mut sums = Vector::<T, LANES>::splat(T::ZERO);
    for i in 0..a.len() / LANES {
        sums += Vector::<S, LANES>::load(a, i * LANES).to_wide() * Vector::<S, LANES>::load(b, i * LANES).to_wide();
    }
    let mut sum = sums.sum();
    for i in a.len() / LANES * LANES..a.len() {
        sum += a[i].to_wide() * b[i].to_wide();
    }
    sum
}
