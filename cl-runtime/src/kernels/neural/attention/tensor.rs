//! Attention of halves and its gradients, on tensor cores. All four *passes* have one shape: a group keeps a tile of its
//! own rows, goes through the other side's rows a block at a time, and makes two or three products for each block.
//!
//! | Pass | Own rows | Block | Weights | Sums |
//! |---|---|---|---|---|
//! | `FORWARD` | Q | K, V | P = softmax(Q K^T) | P V |
//! | `QUERIES` | Q, dO | K, V | dS = P (dO V^T - D) | dS K |
//! | `KEYS` | K, V | Q, dO | dS^T | dS^T Q |
//! | `VALUES` | K | Q, dO | P^T | P^T dO |
//!
//! dO is the gradient of the result O, and D is each query's dot product of the two. The first two passes keep each query's
//! greatest score so far, and rescale when that grows. `QUERIES` leaves the logarithm of each total for the last two.

use super::config::{Problem, Rows};
use super::fallback;
use crate::kernels::wide::as_type;
use crate::prelude::*;
use crate::{Accumulator, MatrixElement, NumElement, Result, RowValues, Tile, Window, combine_rows};

pub(super) const FORWARD: u8 = 0;
pub(super) const QUERIES: u8 = 1;
pub(super) const KEYS: u8 = 2;
pub(super) const VALUES: u8 = 3;

/// The rows of a block.
const BLOCK: usize = 64;
/// The own rows of a group on a GPU. With fewer, the cache could not deliver the blocks fast enough.
pub(super) const ROWS: usize = 128;
pub(super) const HEAD_SIZES: [usize; 2] = [64, 128];

/// For each query: the logarithm of its total to base 2, and D. After `FORWARD`, the first is NaN if the result is unsound.
pub(super) type Notes = [f32; 2];

/// The length of a head's notes, which has room for whole tiles.
#[cl_fn]
pub(super) fn notes_per_head(query_len: usize) -> usize {
    query_len.next_multiple_of(ROWS)
}

/// What a pass reads: the queries, the keys, the values and the result's gradient; and the lengths.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a, T> {
    pub matrices: [&'a Buffer<T>; 4],
    pub grad_rows: Rows,
    pub key_lens: &'a Buffer<u32>,
}

/// `problem.out` is where the pass's sums go.
pub(super) fn launch<F: Float, T: NumElement<Wide = F>, const OWN: usize, const PASS: u8, const PAIR: usize>(
    queue: &Queue,
    Inputs { matrices, grad_rows, key_lens }: Inputs<T>,
    notes: &mut Buffer<Notes>,
    out: &mut Buffer<T>,
    problem: Problem<F>,
) -> Result<()> {
    let [query, key, value, grad] = matrices.map(|matrix| as_type::<T, T::Factor>(matrix).expect("it holds halves"));
    let tiles = match PASS < KEYS {
        true => problem.heads * problem.query_len.div_ceil(OWN),
        false => problem.heads / problem.sharing * problem.key_len.div_ceil(OWN),
    };
    let kernel =
        if problem.head_size == 64 { pass::<F, T, OWN, 64, PASS, PAIR> } else { pass::<F, T, OWN, 128, PASS, PAIR> };
    kernel(queue, tiles * 2 * OWN, query, key, value, grad, key_lens, notes, out, problem, grad_rows)
}

pub(super) fn forward<F: Float, T: NumElement<Wide = F>, const OWN: usize>(
    queue: &Queue,
    [query, key, value]: [&Buffer<T>; 3],
    key_lens: &Buffer<u32>,
    out: &mut Buffer<T>,
    problem: Problem<F>,
) -> Result<()> {
    let mut notes = queue.zeros(problem.heads * notes_per_head(problem.query_len))?;
    let inputs = Inputs { matrices: [query, key, value, query], grad_rows: problem.query, key_lens };
    launch::<F, T, OWN, FORWARD, 1>(queue, inputs, &mut notes, out, problem)?;
    repair(queue, [problem.query_len, problem.heads], query, key, value, key_lens, &notes, out, problem)
}

#[cl_kernel(group = [64, 1], link_late)]
fn repair<F: Float, T: NumElement<Wide = F>>(
    query: &[T],
    key: &[T],
    value: &[T],
    key_lens: &[u32],
    notes: &[Notes],
    out: &mut [T],
    problem: Problem<F>,
) {
    let (row, head) = (global_id(0), global_id(1));
    if notes[head * notes_per_head(problem.query_len) + row][0].is_nan() {
        let line = &mut out[problem.out_start(head, row)..][..problem.head_size];
        fallback::attend_whole::<F, T, 32>([query, key, value], line, problem.of_head(key_lens, head), (head, row));
    }
}

/// A weight below the least normal number may be 0, which is one instruction on NVIDIA instead of four.
#[cl_fn(unsafe(ptx = "ex2.approx.ftz.f32 $return, $exponent;"))]
fn power(exponent: f32) -> f32 {
    exponent.exp2()
}

/// Starts to load a head's rows from `top` on, with zeros from `len` on.
#[cl_fn]
fn load<H: MatrixElement, const HEIGHT: usize, const SIZE: usize, const N: usize>(
    g: Group,
    tiles: &mut [Tile<H, HEIGHT, SIZE>; N],
    which: usize,
    all: &[H],
    (start, pitch): (usize, usize),
    (top, len): (usize, usize),
) {
    g.load_tile(&mut tiles[which % N], &all[start.min(all.len())..], Window::new(len, SIZE).stride(pitch).at(top, 0));
}

/// `PAIR` is 2 for the passes that have two kinds of own rows, and else 1.
#[cl_kernel(group = 2 * OWN, link_late)]
fn pass<F: Float, T: NumElement<Wide = F>, const OWN: usize, const SIZE: usize, const PASS: u8, const PAIR: usize>(
    g: Group,
    query: &[T::Factor],
    key: &[T::Factor],
    value: &[T::Factor],
    grad: &[T::Factor],
    key_lens: &[u32],
    notes: &mut [Notes],
    out: &mut [T],
    problem: Problem<F>,
    grad_rows: Rows,
) {
    let own = g.local::<[Tile<T::Factor, OWN, SIZE>; PAIR]>();
    // Two stages, each with a block of both kinds.
    let blocks = g.local::<[Tile<T::Factor, BLOCK, SIZE>; 4]>();
    let weights = g.local::<Tile<T::Factor, OWN, BLOCK>>();
    let block_notes = g.local::<[[Notes; BLOCK]; 2]>();
    let (owns_queries, rank, scale) = (PASS < KEYS, g.rank(), problem.scale.cast::<f32>());

    // A head's tiles run together, to share its blocks in the cache. Under a mask, those with most to do go first.
    let own_len = if owns_queries { problem.query_len } else { problem.key_len };
    let (tiles, sharing) = (own_len.div_ceil(OWN), if owns_queries { 1 } else { problem.sharing });
    let (head, tile) = (g.id(0) / tiles * sharing, g.id(0) % tiles);
    let top = if owns_queries { tiles - 1 - tile } else { tile } * OWN;
    let problem = problem.of_head(key_lens, head);
    let of_queries = |rows: Rows, head: usize| (problem.start_of(rows, head, 1), rows.pitch);
    let of_keys = |rows: Rows| (problem.start_of(rows, head, problem.sharing), rows.pitch);
    let (keys, values, first_note) =
        (of_keys(problem.key), of_keys(problem.value), head * notes_per_head(problem.query_len));
    let seen =
        problem.seen_by(if owns_queries { (top + OWN).min(own_len) } else { problem.query_len }.saturating_sub(1));
    let (first_block, end_block) = match owns_queries {
        true => (0, seen.div_ceil(BLOCK)),
        false if top >= seen => (0, 0),
        false => (problem.first_to_see(top) / BLOCK, problem.query_len.div_ceil(BLOCK)),
    };
    if owns_queries {
        load(g, own, 0, query, of_queries(problem.query, head), (top, own_len));
    } else {
        load(g, own, 0, key, keys, (top, seen));
    }
    if PASS == QUERIES {
        load(g, own, 1, grad, of_queries(grad_rows, head), (top, own_len));
    } else if PASS == KEYS {
        load(g, own, 1, value, values, (top, seen));
    }

    let mut sums = Accumulator::<OWN, SIZE>::zeros();
    let (mut peaks, mut totals) = (RowValues::splat(f32::MIN), RowValues::splat(0.0));
    let dots = RowValues::from_fn(rank, |row| if PASS == QUERIES { notes[first_note + top + row][1] } else { 0.0 });
    // The block that is loaded next, and the one before it, which is worked on.
    let (mut next_head, mut next_block, mut block) = (head, first_block, first_block);
    let turns = (end_block - first_block) * sharing;
    for turn in 0..turns + 1 {
        g.barrier();
        let (arriving, stage) = (turn % 2, 1 - turn % 2);
        if turn < turns && owns_queries {
            load(g, blocks, 2 * arriving, key, keys, (next_block * BLOCK, seen));
            load(g, blocks, 2 * arriving + 1, value, values, (next_block * BLOCK, seen));
        } else if turn < turns {
            let range = (next_block * BLOCK, problem.query_len);
            load(g, blocks, 2 * arriving, query, of_queries(problem.query, next_head), range);
            load(g, blocks, 2 * arriving + 1, grad, of_queries(grad_rows, next_head), range);
            if rank < BLOCK / 2 {
                let first = next_head * notes_per_head(problem.query_len) + next_block * BLOCK;
                copy_async::<Notes, 2>(&mut block_notes[arriving], 2 * rank, notes, first + 2 * rank);
            }
        }
        let left = block * BLOCK;
        block = next_block;
        (next_head, next_block) =
            if next_block + 1 < end_block { (next_head, next_block + 1) } else { (next_head + 1, first_block) };
        if turn == 0 {
            continue;
        }

        let (mut scores, mut slopes) = (Accumulator::<OWN, BLOCK>::zeros(), Accumulator::<OWN, BLOCK>::zeros());
        g.multiply_add_transposed(&mut scores, &own[0], &blocks[2 * stage]);
        if PAIR == 2 {
            g.multiply_add_transposed(&mut slopes, &own[PAIR - 1], &blocks[2 * stage + 1]);
        }
        g.update_sums(&mut scores, |product, _, _| product * scale);
        // The first query sees the fewest keys, and each later one sees one more.
        let (first_query, first_key, key_count) = if owns_queries { (top, left, BLOCK) } else { (left, top, OWN) };
        if problem.seen_by(first_query) < first_key + key_count {
            let limit = |count: isize| (count - first_key as isize).clamp(-1024, 1024) as i32;
            let (diagonal, end) = (limit(problem.first_sees + first_query as isize), limit(problem.key_len as isize));
            g.update_sums(&mut scores, |score, row, col| {
                let (query, key) = if owns_queries { (row as i32, col as i32) } else { (col as i32, row as i32) };
                if key < (diagonal + query).min(end) { score } else { f32::NEG_INFINITY }
            });
        }
        if owns_queries {
            let mut own_peaks = peaks;
            g.update_sums(&mut scores, |score, row, _| {
                own_peaks.update(row, |peak| peak.max(score));
                score
            });
            let new_peaks = combine_rows(g, own_peaks, |a, b| a.max(b));
            let kept = peaks.zip(new_peaks, |old, new| power(old - new));
            (peaks, totals) = (new_peaks, totals.zip(kept, |total, kept| total * kept));
            g.update_sums(&mut sums, |sum, row, _| sum * kept.get(row));
            g.update_sums(&mut scores, |score, row, _| {
                let weight = power(score - peaks.get(row));
                totals.update(row, |total| total + weight);
                weight
            });
        } else {
            g.update_sums(&mut scores, |score, _, col| power(score - block_notes[stage][col % BLOCK][0]));
        }
        if PAIR == 2 {
            g.zip_sums(&mut scores, &slopes, |weight, slope, row, col| {
                weight * (slope - if owns_queries { dots.get(row) } else { block_notes[stage][col % BLOCK][1] })
            });
        }
        g.store_tile(&scores, weights);
        g.barrier_with_lag::<1, 0>();
        g.multiply_add(&mut sums, weights, &blocks[2 * stage + 2 - PAIR]);
    }

    let mut factors = RowValues::splat(if PAIR == 2 { scale * std::f32::consts::LN_2 } else { 1.0 });
    if owns_queries {
        totals = combine_rows(g, totals, |a, b| a + b);
        // A total of 0 makes a result NaN, which is then repaired.
        factors =
            factors.zip(totals, |factor, total| if PASS == QUERIES && total == 0.0 { 0.0 } else { factor / total });
    }
    let mut doubts = RowValues::splat(0.0);
    g.update_sums(&mut sums, |sum, row, _| {
        let result = sum * factors.get(row);
        doubts.update(row, |doubt| result.mul_add(0.0, doubt));
        result
    });
    if owns_queries {
        let logarithms =
            peaks.zip(totals, |peak, total| if total == 0.0 { f32::INFINITY } else { peak + total.log2() });
        let doubts = combine_rows(g, doubts, |a, b| a + b);
        let noted = if PASS == FORWARD { doubts } else { logarithms };
        noted.for_each(rank, |row, note| notes[first_note + top + row][0] = note);
    }
    let start = problem.start_of(problem.out, head, sharing).min(out.len());
    let window = Window::new(own_len, SIZE).stride(problem.out.pitch).at(top, 0);
    g.store_sums(&sums, &mut out[start..], window, |sum| T::from_wide(sum.cast()));
}
