//! The GEMM for GPUs. A group makes one tile of C, and each of its work-items keeps blocks of 4 x 4 sums in registers.
//! A and B pass through local memory in slabs, two in turn, so a slab costs one barrier.

use super::edges::update;
use super::feed::{Feed, PADDING, Quad, Share, Slab};
use super::problem::Problem;
use super::schedule::Schedule;
use crate::prelude::*;

/// Work-items side by side in a tile.
const ACROSS: usize = 8;

/// The kernel's `LOCAL`, which stable Rust cannot derive from the other constants in a type.
pub(super) const fn local_elements(rows: usize, cols: usize, depth: usize) -> usize {
    2 * depth * (rows + cols + 2 * PADDING)
}

/// A tile's rows and columns, for `items` work-items with so many blocks each.
#[cl_fn]
pub(super) const fn tile_sides(items: usize, blocks_down: usize, blocks_across: usize) -> (usize, usize) {
    (4 * blocks_down * (items / ACROSS), 4 * blocks_across * ACROSS)
}

/// What a work-item multiplies for one `k`: part of a column of A, and part of a row of B.
type Factors<T, const DOWN: usize, const WIDE: usize> = ([Quad<T>; DOWN], [Quad<T>; WIDE]);
/// Blocks of 4 x 4, by their column and their row. Each vector is a column of its block.
type Sums<T, const DOWN: usize, const WIDE: usize> = [[[Quad<T>; 4]; DOWN]; WIDE];

/// Each of the `ITEMS` work-items has `DOWN` x `WIDE` blocks, and a slab covers `DEPTH` of `k`.
#[cl_kernel(grid = schedule.groups() * ITEMS, group = ITEMS)]
pub(super) fn gemm_tiles<
    T: Float,
    const ITEMS: usize,
    const DOWN: usize,
    const WIDE: usize,
    const DEPTH: usize,
    const LOCAL: usize,
>(
    g: Group,
    a: &[T],
    b: &[T],
    c: &mut [T],
    scratch: &mut [T],
    problem: Problem,
    schedule: Schedule,
    alpha: T,
    beta: T,
) {
    let local = g.local::<[T; LOCAL]>();
    let (item, task) = (g.local_id(0), schedule.task(problem, g.id(0) as u32));
    let (tile, (rows, cols)) = (task.tile, tile_sides(ITEMS, DOWN, WIDE));
    let slabs = (Slab { side: rows, depth: DEPTH, items: ITEMS }, Slab { side: cols, depth: DEPTH, items: ITEMS });
    let b_origin = DEPTH * slabs.0.line();
    // Neighbours in both directions are close in id, so they read the same addresses, which is one access.
    let (x, y) = (item / 2 % ACROSS, item / (2 * ACROSS) * 2 + item % 2);
    let aligned = problem.a.is_aligned() && problem.b.is_aligned();

    let mut feeds = (
        Feed::new(problem.a, slabs.0, item, tile.batch, (tile.top, task.start)),
        Feed::new(problem.b, slabs.1, item, tile.batch, (tile.left, task.start)),
    );
    let mut depth_left = task.depth;
    let first = fetch(a, b, feeds, slabs, item, depth_left, aligned);
    feeds.0.stash(local, 0, slabs.0, item, first.0);
    feeds.1.stash(local, b_origin, slabs.1, item, first.1);
    g.barrier();

    // Loads from global memory are issued a slab ahead, and a slab's last products hide the wait after its barrier.
    let mut sums = [[[Quad::<T>::splat(T::ZERO); 4]; DOWN]; WIDE];
    let mut factors = read::<T, DOWN, WIDE>(local, 0, slabs, 0, x, y);
    for step in 0..task.depth.div_ceil(DEPTH) {
        let (this, next) = (step % 2 * (LOCAL / 2), (step + 1) % 2 * (LOCAL / 2));
        feeds = (feeds.0.advanced(slabs.0), feeds.1.advanced(slabs.1));
        depth_left = depth_left.saturating_sub(DEPTH);
        let shares = fetch(a, b, feeds, slabs, item, depth_left, aligned);
        #[unroll]
        for depth in 1..DEPTH {
            accumulate(&mut sums, factors);
            factors = read::<T, DOWN, WIDE>(local, this, slabs, depth, x, y);
        }
        feeds.0.stash(local, next, slabs.0, item, shares.0);
        feeds.1.stash(local, next + b_origin, slabs.1, item, shares.1);
        g.barrier();
        let upcoming = read::<T, DOWN, WIDE>(local, next, slabs, 0, x, y);
        accumulate(&mut sums, factors);
        factors = upcoming;
    }

    let (out, beta) = if task.start == 0 { (c, beta) } else { (scratch, T::ZERO) };
    #[unroll]
    for i in 0..4 * DOWN {
        let row = i / 4 * (rows / DOWN) + 4 * y + i % 4;
        if row < tile.rows {
            let line = &mut out[task.origin + row * task.row_stride..][..tile.cols];
            #[unroll]
            for j in 0..WIDE {
                update(line, 4 * (j * ACROSS + x), block_row(sums[j][i / 4], i % 4) * alpha, beta);
            }
        }
    }
}

#[cl_fn]
fn fetch<T: Float>(
    a: &[T],
    b: &[T],
    feeds: (Feed, Feed),
    slabs: (Slab, Slab),
    item: usize,
    depth_left: usize,
    aligned: bool,
) -> (Share<T>, Share<T>) {
    if aligned && depth_left >= slabs.0.depth {
        (feeds.0.fetch_wide(a, slabs.0), feeds.1.fetch_wide(b, slabs.1))
    } else {
        (feeds.0.fetch(a, slabs.0, item, depth_left), feeds.1.fetch(b, slabs.1, item, depth_left))
    }
}

#[cl_fn]
fn read<T: Float, const DOWN: usize, const WIDE: usize>(
    local: &[T],
    origin: usize,
    (a, b): (Slab, Slab),
    depth: usize,
    x: usize,
    y: usize,
) -> Factors<T, DOWN, WIDE> {
    let zero = Quad::<T>::splat(T::ZERO);
    let (mut column, mut row) = ([zero; DOWN], [zero; WIDE]);
    #[unroll]
    for i in 0..DOWN {
        column[i] = Quad::<T>::load(local, origin + 4 * y + (depth * a.line() + i * a.side / DOWN));
    }
    #[unroll]
    for j in 0..WIDE {
        row[j] = Quad::<T>::load(local, origin + 4 * x + (a.depth * a.line() + depth * b.line() + j * b.side / WIDE));
    }
    (column, row)
}

#[cl_fn]
fn accumulate<T: Float, const DOWN: usize, const WIDE: usize>(
    sums: &mut Sums<T, DOWN, WIDE>,
    (column, row): Factors<T, DOWN, WIDE>,
) {
    #[unroll]
    for j in 0..WIDE {
        #[unroll]
        for lane in 0..4 {
            let factor = Quad::<T>::splat(row[j][lane]);
            #[unroll]
            for i in 0..DOWN {
                let sum = &mut sums[j][i][lane];
                *sum = column[i].mul_add(factor, *sum);
            }
        }
    }
}

#[cl_fn]
fn block_row<T: Float>(block: [Quad<T>; 4], row: usize) -> Quad<T> {
    Quad::<T>::from_array([block[0][row], block[1][row], block[2][row], block[3][row]])
}
