//! Attention of many queries on a CPU. A work-item takes 16 queries, one in each lane of a vector, so each element of a
//! key or a value is loaded once for all of them.

use std::array;

use super::config::Problem;
use super::fallback;
use crate::NumElement;
use crate::prelude::*;

pub(super) const QUERIES: usize = 16;
/// Keys between two rescalings.
const BLOCK: usize = 60;
/// The keys, or the columns of the values, whose sums stay in registers together.
const TOGETHER: usize = 6;

type Queries<F> = Vector<F, QUERIES>;

/// The local memory for heads of this size.
pub(super) fn local_bytes<F>(head_size: usize) -> usize {
    head_size.saturating_mul(2 * QUERIES * size_of::<F>())
}

#[cl_kernel(grid = problem.heads * problem.query_len.div_ceil(QUERIES), group = 1, link_late)]
pub(super) fn attend_in_lanes<F: Float, T: NumElement<Wide = F>>(
    g: Group,
    query: &[T],
    key: &[T],
    value: &[T],
    key_lens: &[u32],
    out: &mut [T],
    problem: Problem<F>,
) {
    let queries = g.local_slice::<Queries<F>>(problem.head_size);
    let sums = g.local_slice::<Queries<F>>(problem.head_size);
    let (head, top, size) = (g.id(0) % problem.heads, g.id(0) / problem.heads * QUERIES, problem.head_size);
    let (problem, rows) = (problem.of_head(key_lens, head), (problem.query_len - top).min(QUERIES));
    let (keys, values) = (problem.keys(key, head), problem.values(value, head));
    for lane in 0..rows {
        for (vector, element) in
            queries.iter_mut().zip(&problem.queries(query, head)[(top + lane) * problem.query.pitch..])
        {
            vector[lane] = element.to_wide();
        }
    }

    let zero = Queries::<F>::splat(F::ZERO);
    let (mut peaks, mut totals, mut scores) = (Queries::<F>::splat(F::MIN), zero, [zero; BLOCK]);
    // It turns NaN where a product is not finite, which may be an overflow that passes for a mask.
    let mut doubts = zero;
    let (seen_by_all, seen) = (problem.seen_by(top), problem.seen_by(top + rows - 1));
    for first in (0..seen).step_by(BLOCK) {
        let (count, old_peaks) = ((seen - first).min(BLOCK), peaks);
        for run in (0..count).step_by(TOGETHER) {
            let lines: [&[T]; TOGETHER] =
                array::from_fn(|at| &keys[(first + (run + at).min(count - 1)) * problem.key.pitch..][..size]);
            let mut products = [zero; TOGETHER];
            for col in 0..size {
                products =
                    array::from_fn(|at| queries[col].mul_add(Vector::splat(lines[at][col].to_wide()), products[at]));
            }
            scores[run..run + TOGETHER].copy_from_slice(&products);
        }
        for (at, score) in scores[..count].iter_mut().enumerate() {
            let mut doubt = *score * F::ZERO;
            *score *= problem.scale;
            if first + at >= seen_by_all {
                let is_seen: [bool; QUERIES] = array::from_fn(|lane| first + at < problem.seen_by(top + lane));
                doubt = Vector::select(is_seen, doubt, zero);
                *score = Vector::select(is_seen, *score, Vector::splat(F::NEG_INFINITY));
            }
            doubts += doubt;
            peaks = Vector::select(score.lanes_gt(peaks), *score, peaks);
        }
        let (kept, mut block_total) = ((old_peaks - peaks).exp2(), zero);
        for score in &mut scores[..count] {
            *score = (*score - peaks).exp2();
            block_total += *score;
        }
        totals = totals.mul_add(kept, block_total);
        for left in (0..size).step_by(TOGETHER) {
            let cols: [usize; TOGETHER] = array::from_fn(|at| (left + at).min(size - 1));
            let mut own = [zero; TOGETHER];
            for (at, weights) in scores[..count].iter().enumerate() {
                let line = &values[(first + at) * problem.value.pitch..][..size];
                own = array::from_fn(|at| weights.mul_add(Vector::splat(line[cols[at]].to_wide()), own[at]));
            }
            #[unroll]
            for at in 0..TOGETHER {
                if left + at < size {
                    sums[left + at] = sums[left + at].mul_add(kept, own[at]);
                }
            }
        }
    }

    // A total of 0 gives NaN too.
    for sum in sums.iter_mut() {
        *sum /= totals;
        doubts += *sum * F::ZERO;
    }
    for lane in 0..rows {
        let line = &mut out[problem.out_start(head, top + lane)..][..size];
        if doubts[lane].is_nan() {
            fallback::attend_whole([query, key, value], line, problem, (head, top + lane));
            continue;
        }
        for (element, sum) in line.iter_mut().zip(sums.iter()) {
            *element = T::from_wide(sum[lane]);
        }
    }
}
