//! The GEMM for GPUs. A group makes one square tile of C, and each of its work-items keeps 8 rows by `4 * VECTORS`
//! columns in registers. A and B pass through local memory in slabs, two in turn, so a slab costs one barrier.

use super::edges::{load_padded, update};
use crate::prelude::*;

/// How many of `k` a slab covers.
const DEPTH: usize = 8;
/// Work-items side by side in a tile.
const ACROSS: usize = 8;
/// Elements added to each row of a slab, so that the transposing stores of A fall in different banks.
const PADDING: usize = 4;

/// A tile's rows, its columns, and the work-items of its group.
#[cl_fn]
pub(super) const fn side(vectors: usize) -> usize {
    4 * vectors * ACROSS
}

/// The kernel's `ROW`, which stable Rust cannot derive from `VECTORS` in a type.
pub(super) const fn slab_row(vectors: usize) -> usize {
    side(vectors) + PADDING
}

/// The elements of local memory that a group needs.
pub(super) const fn local_elements(vectors: usize) -> usize {
    2 * 2 * DEPTH * slab_row(vectors)
}

type Quad<T> = Vector<T, 4>;
/// `DEPTH` columns of A, transposed, and `DEPTH` rows of B.
type Slab<T, const ROW: usize> = [[[T; ROW]; DEPTH]; 2];
/// A work-item's part of a slab on its way from global to local memory: two vectors of A, two of B.
type Share<T> = [[Quad<T>; 2]; 2];
/// What a work-item multiplies for one `k`: 8 elements of a column of A, and `4 * VECTORS` of a row of B.
type Operands<T, const VECTORS: usize> = ([Quad<T>; 2], [Quad<T>; VECTORS]);
/// Blocks of 4 x 4, by their column and their row. Each vector is a column of its block.
type Sums<T, const VECTORS: usize> = [[[Quad<T>; 4]; 2]; VECTORS];

/// `ALIGNED` promises that 4 divides `n` and `k`.
#[cl_kernel(grid = m.div_ceil(side(VECTORS)) * n.next_multiple_of(side(VECTORS)), group = side(VECTORS))]
pub(super) fn gemm_tiles<T: Float, const VECTORS: usize, const ROW: usize, const ALIGNED: bool>(
    g: Group,
    a: &[T],
    b: &[T],
    c: &mut [T],
    m: usize,
    n: usize,
    k: usize,
    alpha: T,
    beta: T,
) {
    let slabs = g.local::<[Slab<T, ROW>; 2]>();
    let (item, side) = (g.local_id(0), side(VECTORS));
    let tiles_across = n.div_ceil(side);
    let (top, left) = (g.id(0) / tiles_across * side, g.id(0) % tiles_across * side);
    // Neighbours in both directions are close in id, so they read the same addresses, which is one access.
    let (x, y) = (item / 2 % ACROSS, item / (2 * ACROSS) * 2 + item % 2);

    // Past the last row of A or column of B, other elements stand in, and those sums are not stored.
    let ((a_row, a_depth), (b_depth, b_col)) = share_position(item, side);
    let upper = &a[promised::<ALIGNED>((top + a_row).min(m - 1) * k)..][..k];
    let lower = &a[promised::<ALIGNED>((top + a_row + side / 2).min(m - 1) * k)..][..k];
    let (mut a_at, mut b_at) = (a_depth, b_depth * n + left + b_col);
    stash(&mut slabs[0], fetch::<T, ALIGNED>(upper, lower, a_at, b, b_at, n), item, side);
    g.barrier();

    // Loads from global memory are issued a slab ahead, and a slab's last products hide the wait after its barrier.
    let mut sums = [[[Quad::<T>::splat(T::ZERO); 4]; 2]; VECTORS];
    let mut operands = read::<T, VECTORS, ROW>(&slabs[0], 0, x, y);
    for slab in 0..k.div_ceil(DEPTH) {
        a_at += DEPTH;
        b_at += DEPTH * n;
        let share = fetch::<T, ALIGNED>(upper, lower, a_at, b, b_at, n);
        #[unroll]
        for depth in 1..DEPTH {
            accumulate(&mut sums, operands);
            operands = read::<T, VECTORS, ROW>(&slabs[slab % 2], depth, x, y);
        }
        stash(&mut slabs[1 - slab % 2], share, item, side);
        g.barrier();
        let next = read::<T, VECTORS, ROW>(&slabs[1 - slab % 2], 0, x, y);
        accumulate(&mut sums, operands);
        operands = next;
    }

    #[unroll]
    for i in 0..8 {
        let row = top + i / 4 * (side / 2) + 4 * y + i % 4;
        if row < m {
            let line = &mut c[promised::<ALIGNED>(row * n)..][..n];
            #[unroll]
            for j in 0..VECTORS {
                let term = block_row(sums[j][i / 4], i % 4) * alpha;
                update::<T, 4, ALIGNED>(line, promised::<ALIGNED>(left + 4 * (j * ACROSS + x)), term, beta);
            }
        }
    }
}

/// The same number, in a form that shows the device's compiler that 4 divides it.
#[cl_fn]
fn promised<const ALIGNED: bool>(number: usize) -> usize {
    if ALIGNED { number & !3 } else { number }
}

/// Where in a slab a work-item's first vectors lie: (row of A, its first `k`), and (`k` in B, its first column). The
/// second ones are half a slab further down.
#[cl_fn]
fn share_position(item: usize, side: usize) -> ((usize, usize), (usize, usize)) {
    ((item / (DEPTH / 4), 4 * (item % (DEPTH / 4))), (item / (side / 4), 4 * (item % (side / 4))))
}

/// `upper` and `lower` are rows of A. Past the last `k` both they and `b` end, so both factors are zero.
#[cl_fn]
fn fetch<T: Float, const ALIGNED: bool>(
    upper: &[T],
    lower: &[T],
    a_at: usize,
    b: &[T],
    b_at: usize,
    n: usize,
) -> Share<T> {
    let b_next = promised::<ALIGNED>(b_at + DEPTH / 2 * n);
    let (a_at, b_at) = (promised::<ALIGNED>(a_at), promised::<ALIGNED>(b_at));
    [
        [load_padded::<T, 4, ALIGNED>(upper, a_at), load_padded::<T, 4, ALIGNED>(lower, a_at)],
        [load_padded::<T, 4, ALIGNED>(b, b_at), load_padded::<T, 4, ALIGNED>(b, b_next)],
    ]
}

#[cl_fn]
fn stash<T: Float, const ROW: usize>(slab: &mut Slab<T, ROW>, share: Share<T>, item: usize, side: usize) {
    let ((a_row, a_depth), (b_depth, b_col)) = share_position(item, side);
    #[unroll]
    for half in 0..2 {
        #[unroll]
        for lane in 0..4 {
            slab[0][a_depth + lane][a_row + half * side / 2] = share[0][half][lane];
        }
        share[1][half].store(&mut slab[1][b_depth + half * DEPTH / 2], b_col);
    }
}

#[cl_fn]
fn read<T: Float, const VECTORS: usize, const ROW: usize>(
    slab: &Slab<T, ROW>,
    depth: usize,
    x: usize,
    y: usize,
) -> Operands<T, VECTORS> {
    let column = [Quad::<T>::load(&slab[0][depth], 4 * y), Quad::<T>::load(&slab[0][depth], side(VECTORS) / 2 + 4 * y)];
    let mut row = [Quad::<T>::splat(T::ZERO); VECTORS];
    #[unroll]
    for j in 0..VECTORS {
        row[j] = Quad::<T>::load(&slab[1][depth], 4 * (j * ACROSS + x));
    }
    (column, row)
}

#[cl_fn]
fn accumulate<T: Float, const VECTORS: usize>(sums: &mut Sums<T, VECTORS>, (column, row): Operands<T, VECTORS>) {
    #[unroll]
    for j in 0..VECTORS {
        #[unroll]
        for lane in 0..4 {
            let factor = Quad::<T>::splat(row[j][lane]);
            #[unroll]
            for i in 0..2 {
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
