//! GEMM of `f16` and `bf16`, summed in `f32`.

use half::{bf16, f16};

use super::walk::{Cursor, Tiling, next_stage};
use super::{Product, has_room};
use crate::kernels::gemm;
use crate::kernels::output::write_scaled;
use crate::prelude::*;
use crate::{Accumulator, MatrixElement, Result, Tile, TileSource, Window};

/// How much of `k` a slab covers.
const DEPTH: usize = 64;
/// The elements in 16 bytes. Rows that start at multiples of this are loaded in the background.
const CHUNK: usize = 8;

pub trait Sealed {}

/// `f16` or `bf16`.
pub trait Half: MatrixElement + HalfProduct {}

/// What [`gemm_half`] can write: `f32`, `f16` or `bf16`.
#[cl_fn]
pub trait HalfProduct: Element + Sealed {
    /// The same number, exactly.
    fn to_sum(self) -> f32;
    /// The nearest one, and the even one of two.
    fn from_sum(sum: f32) -> Self;
}

macro_rules! products {
    ($($ty:ident: |$value:ident| $widened:expr, $narrowed:expr;)*) => {$(
        impl Sealed for $ty {}

        #[cl_fn]
        impl HalfProduct for $ty {
            fn to_sum(self) -> f32 {
                let $value = self;
                $widened
            }

            fn from_sum($value: f32) -> Self {
                $narrowed
            }
        }
    )*};
}

products! {
    f32: |value| value, value;
    f16: |value| value.to_f32(), f16::from_f32(value);
    bf16: |value| value.to_f32(), bf16::from_f32(value);
}

impl Half for f16 {}
impl Half for bf16 {}

/// [`gemm`] of `f16` or `bf16`. The sums are `f32`, and are rounded once, to `C`'s type.
///
/// It runs on tensor cores where the device has them, and is fastest if `a` and `b` start at multiples of 16 bytes.
/// Elsewhere it is [`gemm`] on `f32` copies. Any size works, 0 included; unless 8 divides `k` and `n`, it first copies
/// `a` or `b` to longer rows. `C` is not read when `beta` is 0, nor `A` and `B` when `alpha` is 0.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if a buffer's length is not the product of its matrix's
/// sizes.
#[expect(clippy::too_many_arguments, reason = "those of BLAS")]
pub fn gemm_half<T: Half, C: HalfProduct>(
    queue: &Queue,
    a: &Buffer<T>,
    b: &Buffer<T>,
    c: &mut Buffer<C>,
    m: usize,
    n: usize,
    k: usize,
    alpha: f32,
    beta: f32,
) -> Result<()> {
    let product = Product { m, n, k, alpha, beta }.checked("gemm_half", [a.len(), b.len(), c.len()])?;
    let (device, units) = (queue.device(), queue.device().compute_units());
    write_scaled(queue, c, beta, |c| {
        if c.is_empty() {
            Ok(())
        } else if !device.has_tensor_cores() {
            let (a, b) = (widened(queue, a)?, widened(queue, b)?);
            let mut sums = if beta == 0.0 { queue.zeros(c.len()) } else { widened(queue, c) }?;
            gemm(queue, &a, &b, &mut sums, m, n, k, alpha, beta)?;
            convert(queue, &sums, c)
        } else if !has_room(device) {
            by_tiles::<T, C, 64, 64, 2, 0, 0>(queue, a, b, c, product, 4 * units)
        } else if prefers_large_tiles(product, units) {
            by_tiles::<T, C, 128, 256, 4, 1, 1>(queue, a, b, c, product, units)
        } else {
            by_tiles::<T, C, 64, 128, 4, 1, 1>(queue, a, b, c, product, 2 * units)
        }
    })
}

/// Compares the turns that the busiest compute unit takes. Four small tiles take half as long again as a large one.
fn prefers_large_tiles(product: Product, units: usize) -> bool {
    let turns = |rows, cols| Tiling::new(product, [rows, cols, DEPTH]).tiles().div_ceil(units);
    8 * turns(128, 256) <= 3 * turns(64, 128)
}

fn widened<T: HalfProduct>(queue: &Queue, narrow: &Buffer<T>) -> Result<Buffer<f32>> {
    let mut wide = queue.zeros(narrow.len())?;
    convert(queue, narrow, &mut wide).map(|()| wide)
}

#[cl_kernel(link_late)]
fn convert<A: HalfProduct, B: HalfProduct>(from: &A, to: &mut B) {
    *to = B::from_sum(from.to_sum());
}

#[cl_kernel(grid = to.len(), link_late)]
fn lengthen_rows<T: Half>(from: &[T], cols: usize, to: &mut [[T; CHUNK]]) {
    let (at, chunks) = (global_id(0), cols.div_ceil(CHUNK));
    let (row, first) = (at / chunks, at % chunks * CHUNK);
    to[at] = std::array::from_fn(|col| from[row * cols + (first + col).min(cols - 1)]);
}

/// A copy whose rows are aligned, unless those of `matrix` are.
fn aligned<T: Half>(queue: &Queue, matrix: &Buffer<T>, rows: usize, cols: usize) -> Result<Option<Buffer<T>>> {
    if cols.is_multiple_of(CHUNK) {
        return Ok(None);
    }
    // SAFETY: the launch writes all of it.
    let mut copy = unsafe { queue.uninit::<T>(rows * cols.next_multiple_of(CHUNK)) }?;
    lengthen_rows(queue, matrix, cols, &mut *copy.view_as_mut()?)?;
    Ok(Some(copy))
}

/// `STAGES` is `COPIES + PRODUCTS + 2`: the slabs that are arriving, being multiplied, and starting either.
pub(super) fn by_tiles<
    T: Half,
    C: HalfProduct,
    const M: usize,
    const N: usize,
    const STAGES: usize,
    const COPIES: usize,
    const PRODUCTS: usize,
>(
    queue: &Queue,
    a: &Buffer<T>,
    b: &Buffer<T>,
    c: &mut Buffer<C>,
    product: Product,
    most_groups: usize,
) -> Result<()> {
    const { assert!(STAGES == COPIES + PRODUCTS + 2) };
    let (Product { m, n, k, .. }, tiling) = (product, Tiling::new(product, [M, N, DEPTH]));
    let (own_a, own_b) = (aligned(queue, a, m, k)?, aligned(queue, b, k, n)?);
    let (a, b) = (own_a.as_ref().unwrap_or(a), own_b.as_ref().unwrap_or(b));
    let items = 2 * M * tiling.tiles().min(most_groups);
    half_tiles::<T, C, M, N, STAGES, COPIES, PRODUCTS>(
        queue,
        items,
        a,
        b,
        c,
        product,
        tiling,
        tiling.tiles(),
        tiling.slabs,
        product.beta != 0.0,
    )
}

#[cl_kernel(group = 2 * M, link_late)]
fn half_tiles<
    T: Half,
    C: HalfProduct,
    const M: usize,
    const N: usize,
    const STAGES: usize,
    const COPIES: usize,
    const PRODUCTS: usize,
>(
    g: Group,
    a: &[T],
    b: &[T],
    c: &mut [C],
    product: Product,
    tiling: Tiling,
    tiles: usize,
    slabs: usize,
    reads_c: bool,
) {
    let Product { m, n, k, alpha, beta } = product;
    let lefts = g.local::<[Tile<T, M, DEPTH>; STAGES]>();
    let rights = g.local::<[Tile<T, DEPTH, N>; STAGES]>();
    let a = g.tile_source::<T, M>(a, Window::new(m, k).stride(k.next_multiple_of(CHUNK)));
    let b = g.tile_source::<T, DEPTH>(b, Window::new(k, n).stride(n.next_multiple_of(CHUNK)));

    let mut ahead = Cursor::new(tiling, g.id(0));
    for _ in 0..COPIES + 1 {
        g.barrier_with_lag::<COPIES, PRODUCTS>();
        load(g, lefts, rights, (a, b), ahead);
        ahead = ahead.next::<STAGES>(tiling, g.count(0));
    }
    let (mut tile, mut stage) = (g.id(0), 0);
    while tile < tiles {
        let mut sums = Accumulator::<M, N>::zeros();
        for _ in 0..slabs {
            g.barrier_with_lag::<COPIES, PRODUCTS>();
            // The load comes first: while one warpgroup starts it, the other keeps the tensor cores busy.
            load(g, lefts, rights, (a, b), ahead);
            ahead = ahead.next::<STAGES>(tiling, g.count(0));
            g.multiply_add(&mut sums, &lefts[stage % STAGES], &rights[stage % STAGES]);
            stage = next_stage::<STAGES>(stage);
        }
        let (top, left) = tiling.corner(tile);
        let window = Window::new(m, n).at(top, left);
        if reads_c {
            g.load_sums(&mut sums, c, window, |sum, old| alpha * sum + beta * old.to_sum());
        }
        let factor = if reads_c { 1.0 } else { alpha };
        g.store_sums(&sums, c, window, |sum| C::from_sum(factor * sum));
        tile += g.count(0);
    }
}

#[cl_fn]
fn load<T: Half, const M: usize, const N: usize, const STAGES: usize>(
    g: Group,
    lefts: &mut [Tile<T, M, DEPTH>; STAGES],
    rights: &mut [Tile<T, DEPTH, N>; STAGES],
    (a, b): (TileSource<'_, T, M>, TileSource<'_, T, DEPTH>),
    slab: Cursor,
) {
    g.load_tile_from(&mut lefts[slab.stage % STAGES], a, slab.top, slab.start);
    g.load_tile_from(&mut rights[slab.stage % STAGES], b, slab.start, slab.left);
}
