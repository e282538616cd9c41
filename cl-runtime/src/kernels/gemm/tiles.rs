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
type Sums<T, const VECTORS: usize> = [[Quad<T>; VECTORS]; 8];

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

    let first = fetch::<T, ALIGNED>(a, b, (m, n, k), (top, left, 0), item, side);
    stash(&mut slabs[0], first, item, side);
    g.barrier();

    // Every load, global or local, is issued a round before its use.
    let mut sums = [[Quad::<T>::splat(T::ZERO); VECTORS]; 8];
    let mut operands = read::<T, VECTORS, ROW>(&slabs[0], 0, x, y);
    for slab in 0..k.div_ceil(DEPTH) {
        let share = fetch::<T, ALIGNED>(a, b, (m, n, k), (top, left, (slab + 1) * DEPTH), item, side);
        #[unroll]
        for depth in 1..DEPTH {
            let next = read::<T, VECTORS, ROW>(&slabs[slab % 2], depth, x, y);
            accumulate(&mut sums, operands);
            operands = next;
        }
        stash(&mut slabs[1 - slab % 2], share, item, side);
        g.barrier();
        let next = read::<T, VECTORS, ROW>(&slabs[1 - slab % 2], 0, x, y);
        accumulate(&mut sums, operands);
        operands = next;
    }

    #[unroll]
    for i in 0..8 {
        #[unroll]
        for j in 0..VECTORS {
            let (row, col) = (top + i / 4 * (side / 2) + 4 * y + i % 4, left + 4 * (j * ACROSS + x));
            update::<T, 4, ALIGNED>(c, m, n, row, col, Quad::<T>::splat(alpha) * sums[i][j], beta);
        }
    }
}

/// Where in a slab a work-item's vector `half` lies: (row of A, its first `k`), and (`k` in B, its first column).
#[cl_fn]
fn share_position(item: usize, half: usize, side: usize) -> ((usize, usize), (usize, usize)) {
    let vector = half * side + item;
    ((vector / (DEPTH / 4), 4 * (vector % (DEPTH / 4))), (vector / (side / 4), 4 * (vector % (side / 4))))
}

#[cl_fn]
fn fetch<T: Float, const ALIGNED: bool>(
    a: &[T],
    b: &[T],
    (m, n, k): (usize, usize, usize),
    (top, left, start): (usize, usize, usize),
    item: usize,
    side: usize,
) -> Share<T> {
    let mut share = [[Quad::<T>::splat(T::ZERO); 2]; 2];
    #[unroll]
    for half in 0..2 {
        let ((row, a_depth), (b_depth, col)) = share_position(item, half, side);
        share[0][half] = load_padded::<T, 4, ALIGNED>(a, m, k, top + row, start + a_depth);
        share[1][half] = load_padded::<T, 4, ALIGNED>(b, k, n, start + b_depth, left + col);
    }
    share
}

#[cl_fn]
fn stash<T: Float, const ROW: usize>(slab: &mut Slab<T, ROW>, share: Share<T>, item: usize, side: usize) {
    #[unroll]
    for half in 0..2 {
        let ((row, a_depth), (b_depth, col)) = share_position(item, half, side);
        #[unroll]
        for lane in 0..4 {
            slab[0][a_depth + lane][row] = share[0][half][lane];
        }
        share[1][half].store(&mut slab[1][b_depth], col);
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
    for i in 0..8 {
        #[unroll]
        for j in 0..VECTORS {
            sums[i][j] = Quad::<T>::splat(column[i / 4][i % 4]).mul_add(row[j], sums[i][j]);
        }
    }
}
