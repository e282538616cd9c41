//! Attention of many queries on a CPU. A *strip* is 16 queries, one in each lane of a vector, so each element of a key or
//! a value is loaded once for all of them.
//!
//! A work-item takes a few strips. As GEMM does, it copies the keys and then the values to a panel, where they are wide,
//! lie a constant distance apart and need no bounds checks, and passes over that panel with each strip.

#![expect(clippy::needless_range_loop, reason = "counted loops unroll, which keeps the arrays in registers")]

use std::array;

use super::config::Problem;
use super::fallback::{self, CPU_COLUMNS};
use crate::prelude::*;
use crate::{Device, NumElement};

const QUERIES: usize = 16;
const MOST_STRIPS: usize = 4;
/// Keys between two rescalings.
const BLOCK: usize = 60;
/// The keys, or the columns of the values, whose sums stay in registers together.
const TOGETHER: usize = 6;
/// The columns of a panel, and the length of its rows: a multiple of [`TOGETHER`] and of the vectors that fill it.
const SLAB: usize = 64;
const ROW: usize = 72;
const COPIED: usize = 8;

type Queries<F> = Vector<F, QUERIES>;
/// Flat, so that one loop clears it. A loop for each row would take the driver a second to build.
type Panel<F> = [F; BLOCK * ROW];

/// The strips for each work-item: as many as leave work for every core. It is 0 if local memory is too small for one.
pub(super) fn strips<F>(device: &Device, problem: &Problem<F>) -> usize {
    let fitting = device.local_memory() / 2 / problem.head_size.saturating_mul(2 * size_of::<Queries<F>>());
    let in_head = problem.query_len.div_ceil(QUERIES);
    (problem.heads * in_head / device.compute_units().max(1)).clamp(1, MOST_STRIPS).min(in_head).min(fitting)
}

/// What the softmax keeps for each query of a strip.
#[derive(Clone, Copy, ClType)]
struct Softmax<F: NumElement> {
    peaks: Queries<F>,
    totals: Queries<F>,
    /// What the sums of the earlier blocks are multiplied by.
    kept: Queries<F>,
    /// It turns NaN where a product is not finite, which may be an overflow that passes for a mask.
    doubts: Queries<F>,
}

#[cl_kernel(grid = problem.heads * problem.query_len.div_ceil(strips * QUERIES), group = 1, link_late)]
pub(super) fn attend_in_lanes<F: Float, T: NumElement<Wide = F>>(
    g: Group,
    query: &[T],
    key: &[T],
    value: &[T],
    key_lens: &[u32],
    out: &mut [T],
    problem: Problem<F>,
    strips: usize,
) {
    let queries = g.local_slice::<Queries<F>>(strips * problem.head_size);
    let sums = g.local_slice::<Queries<F>>(strips * problem.head_size);
    let (height, size) = (strips.min(MOST_STRIPS) * QUERIES, problem.head_size);
    // A head's work-items are neighbours, so its keys and values stay in the cache.
    let in_head = problem.query_len.div_ceil(height);
    let (head, top) = (g.id(0) / in_head, g.id(0) % in_head * height);
    let (problem, rows) = (problem.of_head(key_lens, head), (problem.query_len - top).min(height));
    let (keys, values) = (problem.keys(key, head), problem.values(value, head));
    for row in 0..rows {
        let line = &problem.queries(query, head)[(top + row) * problem.query.pitch..];
        for (vector, element) in queries[row / QUERIES * size..][..size].iter_mut().zip(line) {
            vector[row % QUERIES] = element.to_wide();
        }
    }

    let zero = Queries::<F>::splat(F::ZERO);
    let mut softmaxes = [Softmax { peaks: Vector::splat(F::MIN), totals: zero, kept: zero, doubts: zero }; MOST_STRIPS];
    let (mut panel, mut scores) = ([F::ZERO; BLOCK * ROW], [zero; MOST_STRIPS * BLOCK]);
    let (seen, used) = (problem.seen_by(top + rows - 1), rows.div_ceil(QUERIES).min(MOST_STRIPS));
    for first in (0..seen).step_by(BLOCK) {
        let count = (seen - first).min(BLOCK);
        let count_of = |strip: usize| problem.seen_by(top + (strip + 1) * QUERIES - 1).saturating_sub(first).min(count);
        for left in (0..size).step_by(SLAB) {
            let cols = (size - left).min(SLAB);
            pack(&mut panel, &keys[first * problem.key.pitch + left..], problem.key.pitch, count, cols);
            #[unroll(1)]
            for strip in 0..used {
                let queries = &queries[strip * size + left..][..cols];
                add_products(&mut scores[strip * BLOCK..], queries, &panel, count_of(strip), left == 0);
            }
        }
        #[unroll(1)]
        for strip in 0..used {
            let scores = &mut scores[strip * BLOCK..][..count_of(strip)];
            softmaxes[strip] = weigh(softmaxes[strip], scores, problem, top + strip * QUERIES, first);
        }
        for left in (0..size).step_by(SLAB) {
            let cols = (size - left).min(SLAB);
            pack(&mut panel, &values[first * problem.value.pitch + left..], problem.value.pitch, count, cols);
            #[unroll(1)]
            for strip in 0..used {
                let sums = &mut sums[strip * size + left..][..cols];
                add_values(sums, softmaxes[strip].kept, &scores[strip * BLOCK..][..count_of(strip)], &panel);
            }
        }
    }

    // A total of 0 gives NaN too.
    #[unroll(1)]
    for strip in 0..used {
        for sum in sums[strip * size..][..size].iter_mut() {
            *sum /= softmaxes[strip].totals;
            softmaxes[strip].doubts += *sum * F::ZERO;
        }
    }
    for row in 0..rows {
        let (line, strip, lane) =
            (&mut out[problem.out_start(head, top + row)..][..size], row / QUERIES, row % QUERIES);
        if softmaxes[strip].doubts[lane].is_nan() {
            fallback::attend_whole::<F, T, CPU_COLUMNS>([query, key, value], line, problem, (head, top + row));
            continue;
        }
        for (element, sum) in line.iter_mut().zip(&sums[strip * size..]) {
            *element = T::from_wide(sum[lane]);
        }
    }
}

/// Copies `rows` x `cols` elements. The rest of the panel keeps older ones, of which no result is used.
#[cl_fn]
fn pack<F: Float, T: NumElement<Wide = F>>(panel: &mut Panel<F>, from: &[T], pitch: usize, rows: usize, cols: usize) {
    #[unroll(1)]
    for row in 0..rows {
        let line = &from[row * pitch..][..cols];
        #[unroll(1)]
        for run in 0..cols / COPIED {
            Vector::<T, COPIED>::load(line, run * COPIED).to_wide().store(panel, row * ROW + run * COPIED);
        }
        #[unroll(1)]
        for col in cols / COPIED * COPIED..cols {
            panel[row * ROW + col] = line[col].to_wide();
        }
    }
}

/// Adds a slab's part to the dot products with the first `count` keys.
#[cl_fn]
fn add_products<F: Float>(
    scores: &mut [Queries<F>],
    queries: &[Queries<F>],
    keys: &Panel<F>,
    count: usize,
    is_first: bool,
) {
    #[unroll(1)]
    for pass in 0..count.min(BLOCK).div_ceil(TOGETHER) {
        let mut products = [Queries::<F>::splat(F::ZERO); TOGETHER];
        #[unroll(1)]
        for col in 0..queries.len().min(SLAB) {
            let column = queries[col];
            #[unroll]
            for at in 0..TOGETHER {
                products[at] = column.mul_add(Vector::splat(keys[(pass * TOGETHER + at) * ROW + col]), products[at]);
            }
        }
        #[unroll]
        for at in 0..TOGETHER {
            let score = &mut scores[pass * TOGETHER + at];
            *score = if is_first { products[at] } else { *score + products[at] };
        }
    }
}

/// Turns the dot products of the queries from `top` on with the keys from `first` on into weights.
#[cl_fn]
fn weigh<F: Float>(
    old: Softmax<F>,
    scores: &mut [Queries<F>],
    problem: Problem<F>,
    top: usize,
    first: usize,
) -> Softmax<F> {
    let (zero, Softmax { mut peaks, mut doubts, .. }) = (Queries::<F>::splat(F::ZERO), old);
    let seen_by_all = problem.seen_by(top).saturating_sub(first).min(scores.len());
    for score in &mut scores[..seen_by_all] {
        doubts = score.mul_add(zero, doubts);
        *score *= problem.scale;
        peaks = Vector::select(score.lanes_gt(peaks), *score, peaks);
    }
    for at in seen_by_all..scores.len() {
        let blind = problem.first_to_see(first + at) - top;
        let is_seen: [bool; QUERIES] = array::from_fn(|lane| lane as u32 >= blind as u32);
        doubts = Vector::select(is_seen, scores[at], zero).mul_add(zero, doubts);
        let score = Vector::select(is_seen, scores[at] * problem.scale, Vector::splat(F::NEG_INFINITY));
        (scores[at], peaks) = (score, Vector::select(score.lanes_gt(peaks), score, peaks));
    }
    let (kept, mut total) = ((old.peaks - peaks).exp2(), zero);
    for score in scores {
        *score = (*score - peaks).exp2();
        total += *score;
    }
    Softmax { peaks, totals: old.totals.mul_add(kept, total), kept, doubts }
}

/// Multiplies a slab's `sums` by `kept`, and adds a value for each of the `weights`.
#[cl_fn]
fn add_values<F: Float>(sums: &mut [Queries<F>], kept: Queries<F>, weights: &[Queries<F>], values: &Panel<F>) {
    #[unroll(1)]
    for pass in 0..sums.len().min(SLAB).div_ceil(TOGETHER) {
        let mut own = [Queries::<F>::splat(F::ZERO); TOGETHER];
        #[unroll(1)]
        for key in 0..weights.len().min(BLOCK) {
            let weight = weights[key];
            #[unroll]
            for at in 0..TOGETHER {
                own[at] = weight.mul_add(Vector::splat(values[key * ROW + pass * TOGETHER + at]), own[at]);
            }
        }
        #[unroll]
        for at in 0..TOGETHER {
            if let Some(sum) = sums.get_mut(pass * TOGETHER + at) {
                *sum = sum.mul_add(kept, own[at]);
            }
        }
    }
}
