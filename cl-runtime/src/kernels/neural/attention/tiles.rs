//! Attention for GPUs. A group takes a run of queries, and passes over the keys a tile at a time: one matrix product
//! makes the tile's scores, their powers go to local memory, and a second product adds the values that they weigh.
//!
//! Queries pass through local memory in slabs as keys and values do, so no head is too large for it. A group makes as
//! many columns of the result as a tile has keys; a larger head takes several groups, which each make the scores.

use super::config::Problem;
use super::fallback::{self, largest_finite, may_overflow};
use super::slabs::{DEPTH, PADDING, Quad, Slab, add_products, read, run_start, write};
use super::slabs::{fetch_rows, fetch_values, rows_to_fetch, stash_transposed, stash_values, value_position};
use super::splits::{self, Norm};
use super::weights::{combine, largest_score, mask, powers, raise_peaks, rescale, store};
use crate::Result;
use crate::prelude::*;

/// The work-items of a group, if each has `quads` runs of 4 queries and `runs` runs of 4 columns.
#[cl_fn]
pub(super) const fn items(quads: usize, runs: usize, height: usize, width: usize) -> usize {
    height / (4 * quads) * (width / (4 * runs))
}

pub(super) const fn local_elements(height: usize, width: usize) -> usize {
    (width + PADDING) * (height + PADDING) + 2 * DEPTH * (height + width + 2 * PADDING)
}

pub(super) fn groups<T>(problem: &Problem<T>, height: usize, width: usize) -> usize {
    problem.query_len.div_ceil(height) * problem.head_size.div_ceil(width) * problem.heads
}

/// `LEFT` and `RIGHT` are a tile's queries and keys, each with the padding. `ALIGNED` promises that every row starts and ends
/// at a multiple of 4.
///
/// `COLUMNS` is `4 * RUNS`. One run is for GPUs with few registers, so there the loops over a slab are not unrolled either.
pub(super) fn launch<
    T: Float,
    const QUADS: usize,
    const RUNS: usize,
    const COLUMNS: usize,
    const LEFT: usize,
    const RIGHT: usize,
    const ALIGNED: bool,
>(
    queue: &Queue,
    query: &Buffer<T>,
    key: &Buffer<T>,
    value: &Buffer<T>,
    key_lens: &Buffer<u32>,
    out: &mut Buffer<T>,
    problem: Problem<T>,
) -> Result<()> {
    let (height, width, slabs) = (LEFT - PADDING, RIGHT - PADDING, problem.head_size.div_ceil(DEPTH));
    let groups = groups(&problem, height, width);
    let splits = if QUADS == 1 {
        splits::count(queue.device(), groups, problem.seen_by(problem.query_len - 1).div_ceil(width))
    } else {
        1
    };
    let grid = [groups * items(QUADS, RUNS, height, width), splits];
    splits::run(queue, [query, key, value], key_lens, out, problem, splits, |out, norms| {
        attend_in_tiles::<T, QUADS, RUNS, COLUMNS, LEFT, RIGHT, ALIGNED>(
            queue, grid, query, key, value, key_lens, out, norms, problem, slabs,
        )
    })
}

/// The groups along dimension 1 split the keys among them, and each has its own part of `out` and of `norms`.
#[cl_kernel(group = items(QUADS, RUNS, LEFT - PADDING, RIGHT - PADDING), link_late)]
pub(super) fn attend_in_tiles<
    T: Float,
    const QUADS: usize,
    const RUNS: usize,
    const COLUMNS: usize,
    const LEFT: usize,
    const RIGHT: usize,
    const ALIGNED: bool,
>(
    g: Group,
    query: &[T],
    key: &[T],
    value: &[T],
    key_lens: &[u32],
    out: &mut [T],
    norms: &mut [Norm<T>],
    problem: Problem<T>,
    slabs: usize,
) {
    let left = g.local::<[Slab<T, LEFT>; 2]>();
    let right = g.local::<[Slab<T, RIGHT>; 2]>();
    let weights = g.local::<[[T; LEFT]; RIGHT]>();
    let (height, width, size) = (LEFT - PADDING, RIGHT - PADDING, problem.head_size);
    let (item, items, across) = (g.local_id(0), items(QUADS, RUNS, height, width), width / (4 * RUNS));
    // Neighbours in both directions are close in id, so they read the same addresses, which is one access.
    let (x, y) = (item / 16 % (across / 8) * 8 + item / 2 % 8, item / (2 * across) * 2 + item % 2);

    // The last queries go first, since under a mask they have most to do.
    let (head, part, bands) = (g.id(0) % problem.heads, g.id(0) / problem.heads, size.div_ceil(width));
    let (top, first_col) = ((problem.query_len.div_ceil(height) - 1 - part / bands) * height, part % bands * width);
    let problem = problem.of_head(key_lens, head);
    let tiles = problem.seen_by((top + height).min(problem.query_len) - 1).div_ceil(width);
    let (split, splits) = if QUADS == 1 { (g.id(1), g.count(1)) } else { (0, 1) };
    let tiles = tiles * split / splits..tiles * (split + 1) / splits;
    let queries = rows_to_fetch::<T, ALIGNED>(
        problem.queries(query, head),
        (problem.query_len, size, problem.query.pitch),
        top,
        (item, items),
    );
    let inputs = [query, key, value];
    let (key, value) = (problem.keys(key, head), problem.values(value, head));
    let pitch = problem.value.pitch;
    let (value_row, value_col) = value_position::<RIGHT>(0, (item, items));
    let mut value_at = (tiles.start * width + value_row) * pitch + first_col + value_col;

    let zeros = [Quad::<T>::splat(T::ZERO); QUADS];
    let (mut sums, mut totals, mut peaks) = ([zeros; COLUMNS], zeros, [Quad::<T>::splat(T::MIN); QUADS]);
    let mut largest_product = T::ZERO;
    for tile in tiles.start..tiles.end {
        let keys =
            rows_to_fetch::<T, ALIGNED>(key, (problem.key_len, size, problem.key.pitch), tile * width, (item, items));
        stash_transposed(&mut left[0], fetch_rows::<T, ALIGNED>(queries, 0, item), (item, items));
        stash_transposed(&mut right[0], fetch_rows::<T, ALIGNED>(keys, 0, item), (item, items));
        g.barrier();

        // Loads from global memory are issued a slab ahead, and a slab's last products hide the wait after its barrier.
        let mut scores = [zeros; COLUMNS];
        let mut factors = (read::<T, QUADS, LEFT>(&left[0][0], y), read::<T, RUNS, RIGHT>(&right[0][0], x));
        for slab in 0..slabs {
            let (now, next) = (slab % 2, 1 - slab % 2);
            let shares =
                (fetch_rows::<T, ALIGNED>(queries, slab + 1, item), fetch_rows::<T, ALIGNED>(keys, slab + 1, item));
            if RUNS == 1 {
                #[unroll(1)]
                for line in 1..DEPTH {
                    add_products(&mut scores, factors.0, factors.1);
                    factors =
                        (read::<T, QUADS, LEFT>(&left[now][line], y), read::<T, RUNS, RIGHT>(&right[now][line], x));
                }
            } else {
                #[unroll]
                for step in 1..DEPTH {
                    add_products(&mut scores, factors.0, factors.1);
                    factors =
                        (read::<T, QUADS, LEFT>(&left[now][step], y), read::<T, RUNS, RIGHT>(&right[now][step], x));
                }
            }
            stash_transposed(&mut left[next], shares.0, (item, items));
            stash_transposed(&mut right[next], shares.1, (item, items));
            g.barrier();
            let ahead = (read::<T, QUADS, LEFT>(&left[next][0], y), read::<T, RUNS, RIGHT>(&right[next][0], x));
            add_products(&mut scores, factors.0, factors.1);
            factors = ahead;
        }

        let share = fetch_values::<T, RIGHT, ALIGNED>(value, value_at, pitch, items);
        largest_product = largest_score(largest_product, &scores);
        rescale(&mut scores, [Quad::<T>::splat(problem.scale); QUADS]);
        if problem.seen_by(top) < (tile + 1) * width {
            #[unroll]
            for i in 0..4 * QUADS {
                let seen = problem.seen_by(top + run_start::<QUADS, LEFT>(y, i / 4) + i % 4);
                mask::<T, QUADS, RUNS, COLUMNS, RIGHT>(
                    &mut scores,
                    i,
                    seen.saturating_sub(tile * width).min(width) as u32,
                    x,
                );
            }
        }
        g.barrier();
        write(&mut left[x % 2][x / 2], y, raise_peaks(peaks, &scores));
        stash_values(&mut right[0], share, (item, items));
        g.barrier();

        let new_peaks = combine::<T, QUADS, LEFT, true>(left, across, y);
        let kept = powers(peaks, new_peaks);
        peaks = new_peaks;
        rescale(&mut sums, kept);
        let mut tile_totals = zeros;
        #[unroll]
        for col in 0..COLUMNS {
            let column = powers(scores[col], peaks);
            write(&mut weights[run_start::<RUNS, RIGHT>(x, col / 4) + col % 4], y, column);
            #[unroll]
            for quad in 0..QUADS {
                tile_totals[quad] += column[quad];
            }
        }
        #[unroll]
        for quad in 0..QUADS {
            totals[quad] = totals[quad].mul_add(kept[quad], tile_totals[quad]);
        }
        g.barrier();

        let mut factors = (read::<T, QUADS, LEFT>(&weights[0], y), read::<T, RUNS, RIGHT>(&right[0][0], x));
        #[unroll(1)]
        for slab in 0..(RIGHT - PADDING) / DEPTH {
            let (now, next) = (slab % 2, 1 - slab % 2);
            value_at += DEPTH * pitch;
            let share = fetch_values::<T, RIGHT, ALIGNED>(value, value_at, pitch, items);
            if RUNS == 1 {
                #[unroll(1)]
                for line in 1..DEPTH {
                    add_products(&mut sums, factors.0, factors.1);
                    factors = (
                        read::<T, QUADS, LEFT>(&weights[slab * DEPTH + line], y),
                        read::<T, RUNS, RIGHT>(&right[now][line], x),
                    );
                }
            } else {
                #[unroll]
                for step in 1..DEPTH {
                    add_products(&mut sums, factors.0, factors.1);
                    factors = (
                        read::<T, QUADS, LEFT>(&weights[slab * DEPTH + step], y),
                        read::<T, RUNS, RIGHT>(&right[now][step], x),
                    );
                }
            }
            stash_values(&mut right[next], share, (item, items));
            g.barrier();
            let ahead =
                (read::<T, QUADS, LEFT>(&weights[(slab + 1) * DEPTH], y), read::<T, RUNS, RIGHT>(&right[next][0], x));
            add_products(&mut sums, factors.0, factors.1);
            factors = ahead;
        }
        g.barrier();
    }

    if largest_product.is_infinite()
        && products_may_overflow::<T, RUNS, LEFT, RIGHT>(query, key, problem, (head, top), x)
    {
        totals = [Quad::<T>::splat(T::NAN); QUADS];
    }
    write(&mut left[x % 2][x / 2], y, totals);
    g.barrier();
    let totals = combine::<T, QUADS, LEFT, false>(left, across, y);
    // A bit for each of the work-item's queries that needs the fallback.
    let mut unsound = 0u32;
    #[unroll]
    for i in 0..4 * QUADS {
        let row = top + run_start::<QUADS, LEFT>(y, i / 4) + i % 4;
        if row < problem.query_len {
            let (at, total) = ((split * problem.heads + head) * problem.query_len + row, totals[i / 4][i % 4]);
            let start = if splits > 1 { at * size } else { problem.out_start(head, row) };
            let is_sound =
                store::<T, QUADS, RUNS, COLUMNS, RIGHT>(&mut out[start..][first_col..size], &sums, i, total, x);
            unsound |= u32::from(!is_sound) << i;
            if splits > 1 && x == 0 && first_col == 0 {
                norms[at] = [peaks[i / 4][i % 4], total];
            }
        }
    }

    // The results of splits are tested when they are blended.
    if unsound != 0 && splits == 1 {
        for part in 0..RUNS * 4 * QUADS {
            let (i, run) = (part / RUNS, part % RUNS);
            let row = top + run_start::<QUADS, LEFT>(y, i / 4) + i % 4;
            let col = first_col + run_start::<RUNS, RIGHT>(x, run);
            if unsound >> i & 1 == 1 && col < size {
                let line = &mut out[problem.out_start(head, row)..][col..size.min(col + 4)];
                fallback::attend::<T, T, T, 4>(inputs, line, problem, (head, row), col);
            }
        }
    }
}

/// Whether the dot product of a query of the group with a key of the work-item could overflow. `key` is the head's.
#[cl_fn]
fn products_may_overflow<T: Float, const RUNS: usize, const LEFT: usize, const RIGHT: usize>(
    query: &[T],
    key: &[T],
    problem: Problem<T>,
    (head, top): (usize, usize),
    x: usize,
) -> bool {
    let (size, bottom) = (problem.head_size, (top + LEFT - PADDING).min(problem.query_len));
    let seen = problem.seen_by(bottom - 1);
    let (mut first, mut largest_key) = (run_start::<RUNS, RIGHT>(x, 0), T::ZERO);
    while first < seen {
        for row in first..seen.min(first + 4) {
            largest_key = largest_key.max(largest_finite(&key[row * problem.key.pitch..][..size]));
        }
        first += (RIGHT - PADDING) / RUNS;
    }
    let queries =
        (top..bottom).map(|row| largest_finite(&problem.queries(query, head)[row * problem.query.pitch..][..size]));
    may_overflow(queries.fold(T::ZERO, |largest: T, own: T| largest.max(own)), largest_key, size)
}
