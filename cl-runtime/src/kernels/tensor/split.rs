//! GEMM of `f32` on tensor cores. Each factor is a high and a low `Tf32`, and three of their four products count.
//!
//! The parts are scaled up, so that tiny factors keep their digits. Huge ones overflow instead, which shows in the
//! sums: such a tile of C is made again from the factors themselves.

use super::parts::{Parts, SCALE, stride};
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
/// Undoes the scaling of both factors.
const UNSCALE: f32 = 1.0 / (SCALE * SCALE);

/// [`gemm`] of `f32`, on tensor cores where that is faster, with an error about that of [`gemm`] or less.
///
/// It first splits `A` and `B` into copies of twice their size. The parts of `C` with a sum past about `5e24`, or a
/// factor past `4e31` or not finite, are made without tensor cores, and far more slowly.
///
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
    let _name = queue.named("gemm_split");
    let product = Product { m, n, k, alpha, beta }.checked("gemm_split", [a.len(), b.len(), c.len()])?;
    let units = queue.device().compute_units();
    let fills_device =
        3 * Tiling::new([product.m, product.n, product.k], [TILE_SIDE, TILE_SIDE, DEPTH]).tiles() >= 2 * units;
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
    let (Product { m, n, k, beta, .. }, tiling) =
        (product, Tiling::new([product.m, product.n, product.k], [SIDE, SIDE, DEPTH]));
    let (a_parts, b_parts) = (Parts::of(queue, a, m, k)?, Parts::of_transpose(queue, b, k, n)?);
    let (tiles, items) = (tiling.tiles(), 2 * SIDE * tiling.tiles().min(most_groups));
    split_tiles::<SIDE>(
        queue,
        items,
        a,
        b,
        &a_parts.high,
        &a_parts.low,
        &b_parts.high,
        &b_parts.low,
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
    a: &[f32],
    b: &[f32],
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
    // One more than the last tile that had a sum which is not finite.
    let last_overflow = g.local::<[u32; 1]>();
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
        let mut is_finite = true;
        g.update_sums(&mut total, |sum, _, _| {
            is_finite &= sum.is_finite();
            sum * UNSCALE
        });
        if !is_finite {
            last_overflow[0].atomic_max(tile as u32 + 1);
        }
        g.barrier_with_lag::<1, 0>();
        let has_overflowed = last_overflow[0] == tile as u32 + 1;

        let (top, left) = tiling.corner(tile);
        // A window below C stores nothing. A branch around the group's calls would cost a vote.
        let window = Window::new(m, n).at(if has_overflowed { m } else { top }, left);
        if reads_c {
            g.load_sums(&mut total, c, window, |sum, old| alpha * sum + beta * old);
        }
        let factor = if reads_c { 1.0 } else { alpha };
        g.store_sums(&total, c, window, |sum| factor * sum);
        if has_overflowed {
            multiply_plainly::<SIDE>(a, b, c, product, (top, left), g.rank());
        }
        tile += g.count(0);
    }
}

/// Makes a work-item's share of a tile in plain `f32`: every second element of one column.
#[cl_fn]
fn multiply_plainly<const SIDE: usize>(
    a: &[f32],
    b: &[f32],
    c: &mut [f32],
    Product { m, n, k, alpha, beta }: Product,
    (top, left): (usize, usize),
    rank: usize,
) {
    let (mut row, col) = (top + rank / SIDE, left + rank % SIDE);
    while row < m.min(top + SIDE) && col < n {
        let mut sum = 0f32;
        for i in 0..k {
            sum = a[row * k + i].mul_add(b[i * n + col], sum);
        }
        let at = row * n + col;
        c[at] = if beta == 0.0 { alpha * sum } else { alpha * sum + beta * c[at] };
        row += 2;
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
