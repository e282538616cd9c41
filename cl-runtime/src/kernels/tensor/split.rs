//! GEMM of `f32` on tensor cores. Each factor is a high and a low `Tf32`, and three of their four products count.

use super::parts::{Parts, stride};
use super::walk::{Cursor, Tiling, next_stage};
use super::{Product, has_room};
use crate::kernels::gemm;
use crate::kernels::output::write_scaled;
use crate::prelude::*;
use crate::{Accumulator, Result, Tf32, Tile, TileSource, Window};

/// How much of `k` a slab covers. Tensor cores round toward zero, so only one slab's products are summed there.
const DEPTH: usize = 32;
const STAGES: usize = 3;
const TILE_SIDE: usize = 128;
/// Below this `k`, plain `f32` rounds so seldom that it is more than twice as exact.
const LEAST_DEPTH: usize = 256;
/// Below this `m` or `n`, splitting costs more than it saves.
const LEAST_SIDE: usize = 512;

/// [`gemm`] of `f32`, on tensor cores where that is faster, with an error about that of [`gemm`] or less.
///
/// It first splits `A` and `B` into copies of twice their size. Numbers below about `1e-31` keep fewer bits in those.
/// It is plain [`gemm`] if `k` is below 256, if `m` or `n` is below 512, if `C` is too small to fill the device (about
/// 1200 x 1200 on an H100), and on any device but NVIDIA's Hopper.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if a buffer's length is not the product of its matrix's
/// sizes.
#[expect(clippy::too_many_arguments, reason = "those of BLAS")]
#[inline(always)] // So that only a crate that calls it compiles its kernels.
pub fn gemm_split(
    queue: &Queue,
    a: &Buffer<f32>,
    b: &Buffer<f32>,
    c: &mut Buffer<f32>,
    m: usize,
    n: usize,
    k: usize,
    alpha: f32,
    beta: f32,
) -> Result<()> {
    let product = Product { m, n, k, alpha, beta }.checked("gemm_split", [a.len(), b.len(), c.len()])?;
    let units = queue.device().compute_units();
    let fills_device = 3 * Tiling::new(product, [TILE_SIDE, TILE_SIDE, DEPTH]).tiles() >= 2 * units;
    if has_room(queue.device()) && product.k >= LEAST_DEPTH && m.min(n) >= LEAST_SIDE && fills_device {
        write_scaled(queue, c, beta, |c| by_parts::<TILE_SIDE>(queue, a, b, c, product, units))
    } else {
        gemm(queue, a, b, c, m, n, k, alpha, beta)
    }
}

pub(super) fn by_parts<const SIDE: usize>(
    queue: &Queue,
    a: &Buffer<f32>,
    b: &Buffer<f32>,
    c: &mut Buffer<f32>,
    product: Product,
    most_groups: usize,
) -> Result<()> {
    let (Product { m, n, k, beta, .. }, tiling) = (product, Tiling::new(product, [SIDE, SIDE, DEPTH]));
    let (a, b) = (Parts::of(queue, a, m, k)?, Parts::of_transpose(queue, b, k, n)?);
    let (tiles, items) = (tiling.tiles(), 2 * SIDE * tiling.tiles().min(most_groups));
    split_tiles::<SIDE>(
        queue,
        items,
        &a.high,
        &a.low,
        &b.high,
        &b.low,
        c,
        product,
        tiling,
        tiles,
        tiling.slabs,
        beta != 0.0,
    )
}

/// The high and the low part of A, and those of B's transpose.
type Slab<const SIDE: usize> = [Tile<Tf32, SIDE, DEPTH>; 4];

#[cl_kernel(group = 2 * SIDE, link_late)]
fn split_tiles<const SIDE: usize>(
    g: Group,
    a_high: &[Tf32],
    a_low: &[Tf32],
    b_high: &[Tf32],
    b_low: &[Tf32],
    c: &mut [f32],
    product: Product,
    tiling: Tiling,
    tiles: usize,
    slabs: usize,
    reads_c: bool,
) {
    let Product { m, n, k, alpha, beta } = product;
    let stages = g.local::<[Slab<SIDE>; STAGES]>();
    let (on_a, on_b) = (Window::new(m, k).stride(stride(k)), Window::new(n, k).stride(stride(k)));
    let sources = [
        g.tile_source::<Tf32, SIDE>(a_high, on_a),
        g.tile_source::<Tf32, SIDE>(a_low, on_a),
        g.tile_source::<Tf32, SIDE>(b_high, on_b),
        g.tile_source::<Tf32, SIDE>(b_low, on_b),
    ];

    let mut ahead = Cursor::new(tiling, g.id(0));
    for _ in 1..STAGES {
        g.barrier_with_lag::<1, 0>();
        load(g, stages, sources, ahead);
        ahead = ahead.next::<STAGES>(tiling, g.count(0));
    }
    let (mut tile, mut stage) = (g.id(0), 0);
    while tile < tiles {
        let mut total = Accumulator::<SIDE, SIDE>::zeros();
        for _ in 0..slabs {
            g.barrier_with_lag::<1, 0>();
            load(g, stages, sources, ahead);
            ahead = ahead.next::<STAGES>(tiling, g.count(0));
            // The small products come first, while the sums are too small for their rounding to matter.
            let (mut sums, now) = (Accumulator::<SIDE, SIDE>::zeros(), stage % STAGES);
            g.multiply_add_transposed(&mut sums, &stages[now][1], &stages[now][2]);
            g.multiply_add_transposed(&mut sums, &stages[now][0], &stages[now][3]);
            g.multiply_add_transposed(&mut sums, &stages[now][0], &stages[now][2]);
            stage = next_stage::<STAGES>(stage);
            g.add_sums(&mut total, &sums);
        }
        let (top, left) = tiling.corner(tile);
        let window = Window::new(m, n).at(top, left);
        if reads_c {
            g.load_sums(&mut total, c, window, |sum, old| alpha * sum + beta * old);
        }
        let factor = if reads_c { 1.0 } else { alpha };
        g.store_sums(&total, c, window, |sum| factor * sum);
        tile += g.count(0);
    }
}

#[cl_fn]
fn load<const SIDE: usize>(
    g: Group,
    stages: &mut [Slab<SIDE>; STAGES],
    sources: [TileSource<'_, Tf32, SIDE>; 4],
    slab: Cursor,
) {
    #[unroll]
    for part in 0..4 {
        let row = if part < 2 { slab.top } else { slab.left };
        g.load_tile_from(&mut stages[slab.stage % STAGES][part], sources[part], row, slab.start);
    }
}
