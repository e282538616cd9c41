//! Attention of a few queries on a GPU, in one launch. A group takes one query, and each *team* of 8 work-items some of its
//! keys. A team's work-item has 8 of each 64 columns.

use std::array;

use super::config::Problem;
use super::fallback;
use crate::NumElement;
use crate::prelude::*;

const TEAM: usize = 8;
pub(super) const RUN: usize = 8;
/// The most runs of a work-item.
const RUNS: usize = 2;
pub(super) const MOST_HEAD_SIZE: usize = RUNS * TEAM * RUN;
/// The keys that a team loads before it uses any.
const TOGETHER: usize = 4;
pub(super) const GROUP: usize = 512;
const SUBGROUPS: usize = GROUP / SUBGROUP_SIZE;

/// The work-item's runs of a row, with zeros past its end. Rounding `start` only shows that it is aligned.
#[cl_fn]
fn runs_of<F: Float, T: NumElement<Wide = F>>(
    all: &[T],
    start: usize,
    member: usize,
    size: usize,
) -> [Vector<F, RUN>; RUNS] {
    let row = &all[start / RUN * RUN..][..size];
    array::from_fn(|run| {
        let first = (run * TEAM + member) * RUN;
        Vector::from_array(array::from_fn(|at| if first < size { row[first + at].to_wide() } else { F::ZERO }))
    })
}

#[cl_kernel(grid = problem.heads * problem.query_len * GROUP, group = GROUP, specialise = size, link_late)]
pub(super) fn attend_by_teams<F: Float, T: NumElement<Wide = F>>(
    g: Group,
    query: &[T],
    key: &[T],
    value: &[T],
    key_lens: &[u32],
    out: &mut [T],
    problem: Problem<F>,
    size: usize,
) {
    // For each subgroup: its sums, and then its peak and its total.
    let parts = g.local::<[[F; MOST_HEAD_SIZE + 2]; SUBGROUPS]>();
    let (head, row) = (g.id(0) / problem.query_len, g.id(0) % problem.query_len);
    let (problem, team, member) = (problem.of_head(key_lens, head), g.local_id(0) / TEAM, g.local_id(0) % TEAM);
    let (seen, runs) = (problem.seen_by(row), size.div_ceil(TEAM * RUN));
    let own = runs_of(query, problem.start_of(problem.query, head, 1) + row * problem.query.pitch, member, size);
    let (keys, values) =
        (problem.start_of(problem.key, head, problem.sharing), problem.start_of(problem.value, head, problem.sharing));

    let (mut peak, mut total, mut sums) = (F::MIN, F::ZERO, [Vector::<F, RUN>::splat(F::ZERO); RUNS]);
    for turn in 0..seen.div_ceil(TOGETHER * GROUP / TEAM) {
        let number = |at: usize| (turn * TOGETHER + at) * (GROUP / TEAM) + team;
        let loaded: [_; TOGETHER] = array::from_fn(|at| {
            let line = number(at).min(seen - 1);
            (
                runs_of(key, keys + line * problem.key.pitch, member, size),
                runs_of(value, values + line * problem.value.pitch, member, size),
            )
        });
        let mut scores = [F::ZERO; TOGETHER];
        for at in 0..TOGETHER {
            let mut product: F = (0..runs).map(|run| (own[run] * loaded[at].0[run]).sum()).sum();
            for level in 0..3 {
                let other = g.shuffle_xor(product, 1 << level);
                product += other;
            }
            // An infinite product may be an overflow that passes for a mask.
            total += product * F::ZERO;
            scores[at] = if number(at) < seen { product * problem.scale } else { F::NEG_INFINITY };
        }
        let new_peak = scores.into_iter().fold(peak, |peak, score| peak.max(score));
        let (kept, weights) = ((peak - new_peak).exp2(), scores.map(|score| (score - new_peak).exp2()));
        (peak, total) = (new_peak, total * kept + weights.into_iter().sum::<F>());
        for run in 0..runs {
            sums[run] = (0..TOGETHER)
                .fold(sums[run] * kept, |sum, at| loaded[at].1[run].mul_add(Vector::splat(weights[at]), sum));
        }
    }

    // The teams of a subgroup join first.
    let shared_peak = g.subgroup_max(peak);
    let kept = (peak - shared_peak).exp2();
    let mut joined = (total * kept, sums.map(|sum| (sum * kept).to_array()));
    for level in 3..5 {
        let other_total = g.shuffle_xor(joined.0, 1 << level);
        joined.0 += other_total;
        for run in 0..runs {
            let other = g.shuffle_xor(joined.1[run], 1 << level);
            joined.1[run] = array::from_fn(|at| joined.1[run][at] + other[at]);
        }
    }
    if g.lane() < TEAM {
        for at in 0..runs * RUN {
            parts[g.subgroup_id()][(at / RUN * TEAM + member) * RUN + at % RUN] = joined.1[at / RUN][at % RUN];
        }
    }
    if g.lane() == 0 {
        (parts[g.subgroup_id()][MOST_HEAD_SIZE], parts[g.subgroup_id()][MOST_HEAD_SIZE + 1]) = (shared_peak, joined.0);
    }
    g.barrier();

    let col = g.local_id(0);
    if col < size {
        let peak = parts.iter().fold(F::MIN, |peak, part| peak.max(part[MOST_HEAD_SIZE]));
        let weighed = |at: usize| parts.iter().map(|part| part[at] * (part[MOST_HEAD_SIZE] - peak).exp2()).sum::<F>();
        // A total of 0 gives NaN too.
        let mut result = [weighed(col) / weighed(MOST_HEAD_SIZE + 1)];
        if !result[0].is_finite() {
            fallback::attend::<F, T, F, 1>([query, key, value], &mut result, problem, (head, row), col);
        }
        out[problem.out_start(head, row) + col] = T::from_wide(result[0]);
    }
}
