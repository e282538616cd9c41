//! The GEMM for GPUs. A group makes one tile of C, and each of its work-items keeps blocks of 4 x 4 sums in registers.
//! A and B pass through local memory in slabs, two in turn, so a slab costs one barrier.

use super::blocks::{Place, Sums};
use super::feed::{Feed, Quad, whole_slabs};
use super::problem::{Operand, Problem};
use super::schedule::Schedule;
use crate::prelude::*;

/// Work-items side by side in a tile.
const ACROSS: usize = 8;

/// Elements added to each line of a slab, so that transposing stores fall in different banks.
pub(super) const PADDING: usize = 4;

/// A tile's rows and columns, for `items` work-items with so many blocks each.
#[cl_fn]
pub(super) const fn tile_sides(items: usize, blocks_down: usize, blocks_across: usize) -> (usize, usize) {
    (4 * blocks_down * (items / ACROSS), 4 * blocks_across * ACROSS)
}

/// What a work-item multiplies for one `k`: part of a column of A, and part of a row of B.
type Factors<T, const DOWN: usize, const WIDE: usize> = ([Quad<T>; DOWN], [Quad<T>; WIDE]);

/// Each of the `ITEMS` work-items has `DOWN` x `WIDE` blocks, and a slab covers `DEPTH` of `k`. `PLAIN`
/// promises [`Problem::is_plain`], which takes the tests of the layout out of the loop. `ROLLED` keeps the loop over a
/// slab a loop: the compilers of AMD and Intel would load all of an unrolled one's factors first, and spill them.
#[cl_kernel(grid = schedule.groups() * ITEMS, group = ITEMS, link_late)]
pub(super) fn gemm_tiles<
    T: Float,
    const ITEMS: usize,
    const DOWN: usize,
    const WIDE: usize,
    const DEPTH: usize,
    const A_RUNS: usize,
    const B_RUNS: usize,
    const LINE: usize,
    const PLAIN: bool,
    const ROLLED: bool,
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
    let slabs = g.local::<[[[T; LINE]; DEPTH]; 2]>();
    let (item, task) = (g.local_id(0), schedule.task(problem, g.id(0) as u32));
    let (tile, rows) = (task.tile, tile_sides(ITEMS, DOWN, WIDE).0);
    // Neighbours in both directions are close in id, so they read the same addresses, which is one access.
    let (x, y) = (item / 2 % ACROSS, item / (2 * ACROSS) * 2 + item % 2);
    let (a_operand, b_operand) = if PLAIN {
        (Operand { depth_stride: 1, ..problem.a }, Operand { depth_stride: problem.b.depth_stride & !3, ..problem.b })
    } else {
        (problem.a, problem.b)
    };
    let a_feed = Feed::<ITEMS, A_RUNS, DEPTH>::new(a_operand, item, task, tile.top);
    let b_feed = Feed::<ITEMS, B_RUNS, DEPTH>::new(b_operand, item, task, tile.left);
    let (whole, aligned) =
        (whole_slabs::<DEPTH>(task.depth), PLAIN || problem.a.is_aligned() && problem.b.is_aligned());
    assert!(a_feed.is_within(a.len(), whole) && b_feed.is_within(b.len(), whole));

    a_feed.stash(&mut slabs[0], 0, a_feed.last_share(a, task.depth));
    b_feed.stash(&mut slabs[0], rows, b_feed.last_share(b, task.depth));
    g.barrier();

    // Loads from global memory are issued a slab ahead, and a slab's last products hide the wait after its barrier.
    let mut sums = [[[Quad::<T>::splat(T::ZERO); 4]; DOWN]; WIDE];
    let mut factors = read::<T, DOWN, WIDE>(&slabs[0][0], rows, x, y);
    for step in 0..whole as u32 {
        let (step, this, next) = (step as usize, step as usize % 2, 1 - step as usize % 2);
        // SAFETY: `is_within` holds of `whole` slabs. Checks here would cost several percent.
        let shares = unsafe {
            if aligned {
                (a_feed.whole_share(a, step, true), b_feed.whole_share(b, step, true))
            } else {
                (a_feed.whole_share(a, step, false), b_feed.whole_share(b, step, false))
            }
        };
        if ROLLED {
            #[unroll(1)]
            for depth in 1..DEPTH {
                accumulate(&mut sums, factors);
                factors = read::<T, DOWN, WIDE>(&slabs[this][depth], rows, x, y);
            }
        } else {
            #[unroll]
            for depth in 1..DEPTH {
                accumulate(&mut sums, factors);
                factors = read::<T, DOWN, WIDE>(&slabs[this][depth], rows, x, y);
            }
        }
        a_feed.stash(&mut slabs[next], 0, shares.0);
        b_feed.stash(&mut slabs[next], rows, shares.1);
        g.barrier();
        let upcoming = read::<T, DOWN, WIDE>(&slabs[next][0], rows, x, y);
        accumulate(&mut sums, factors);
        factors = upcoming;
    }
    #[unroll(1)]
    for depth in 0..DEPTH {
        accumulate(&mut sums, read::<T, DOWN, WIDE>(&slabs[whole % 2][depth], rows, x, y));
    }

    let (out, beta) = if task.start == 0 { (c, beta) } else { (scratch, T::ZERO) };
    let place = Place { task, top: 4 * y, left: 4 * x, row_step: rows / DOWN, col_step: 4 * ACROSS };
    place.store(out, sums, alpha, beta);
}

/// `line` holds `rows` elements of A, then those of B.
#[cl_fn]
fn read<T: Float, const DOWN: usize, const WIDE: usize>(
    line: &[T],
    rows: usize,
    x: usize,
    y: usize,
) -> Factors<T, DOWN, WIDE> {
    let zero = Quad::<T>::splat(T::ZERO);
    let (mut column, mut row) = ([zero; DOWN], [zero; WIDE]);
    #[unroll]
    for i in 0..DOWN {
        column[i] = Quad::<T>::load(line, i * rows / DOWN + 4 * y);
    }
    #[unroll]
    for j in 0..WIDE {
        row[j] = Quad::<T>::load(line, rows + 4 * ACROSS * j + 4 * x);
    }
    (column, row)
}

/// Goes down one column and up the next, so that each product shares a factor with the one before. A GPU then reads
/// two registers for it and not three, which is worth 3%.
#[cl_fn]
fn accumulate<T: Float, const DOWN: usize, const WIDE: usize>(
    sums: &mut Sums<T, DOWN, WIDE>,
    (column, row): Factors<T, DOWN, WIDE>,
) {
    #[unroll]
    for j in 0..4 * WIDE {
        #[unroll]
        for turn in 0..4 * DOWN {
            let i = if j % 2 == 0 { turn } else { 4 * DOWN - 1 - turn };
            let sum = sums[j / 4][i / 4][i % 4][j % 4];
            sums[j / 4][i / 4][i % 4][j % 4] = column[i / 4][i % 4].mul_add(row[j / 4][j % 4], sum);
        }
    }
}
