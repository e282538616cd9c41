//! A product of halves on tensor cores, summed in `f32`.

use super::{CHUNK, Factor, Inputs, Product, Strides, Weights};
use crate::kernels::tensor::has_room;
use crate::kernels::tensor::walk::{Cursor, Tiling, next_stage};
use crate::prelude::*;
use crate::{Accumulator, MatrixElement, NumElement, Result, Tile, TileSource, Window};

pub(super) fn launch<
    F: Float,
    T: NumElement<Wide = F>,
    W: Weights<F>,
    U: NumElement<Wide = F>,
    A: Closure<Target: Fn(F) -> F>,
>(
    queue: &Queue,
    inputs: Inputs<T, W, U>,
    c: &mut Buffer<U>,
    product: Product<F>,
    activation: A,
) -> Result<()> {
    let (Product { m, n, k, count, .. }, units) = (product, queue.device().compute_units());
    let turns = |rows, cols| (Tiling::new([m, n, k], [rows, cols, 1]).tiles() * count).div_ceil(units);
    if !has_room(queue.device()) {
        by_tiles::<F, T, W, U, A, 64, 64, 64, 2, 0, 0>(queue, inputs, c, product, activation, 4 * units)
    } else if turns(64, 64) == 1 {
        // Small tiles reach more compute units, and many deep slabs on their way make up for having one group on each.
        by_tiles::<F, T, W, U, A, 64, 64, 128, 6, 4, 0>(queue, inputs, c, product, activation, units)
    } else if turns(64, 128) == 1 {
        by_tiles::<F, T, W, U, A, 64, 128, 128, 4, 2, 0>(queue, inputs, c, product, activation, units)
    } else if 8 * turns(128, 256) <= 3 * turns(64, 128) {
        // Four of the small tiles take half as long again as a large one.
        by_tiles::<F, T, W, U, A, 128, 256, 64, 4, 1, 1>(queue, inputs, c, product, activation, units)
    } else {
        by_tiles::<F, T, W, U, A, 64, 128, 64, 4, 1, 1>(queue, inputs, c, product, activation, 2 * units)
    }
}

/// A factor of `rows` x `k` whose lines are aligned, and whether those run along `k`. They do unless it `may_be_turned`.
fn aligned<'a, F: Float, W: Weights<F>, H: MatrixElement>(
    queue: &Queue,
    (buffer, strides): (&'a Buffer<W>, Strides),
    [count, rows, k]: [usize; 3],
    may_be_turned: bool,
) -> Result<(Factor<'a, H>, bool)> {
    let is_turned = may_be_turned && W::LEN == 1 && k > 0 && strides.col != 1 && strides.row == 1;
    let (strides, [lines, len]) = if is_turned { (strides.transposed(), [k, rows]) } else { (strides, [rows, k]) };
    let may_stay =
        strides.is_row_major(len) && [strides.row, strides.batch].iter().all(|size| size.is_multiple_of(CHUNK));
    let narrow = cl_closure!(|wide: F| H::narrow(wide.cast()));
    Ok((Factor::new(queue, (buffer, strides), [count, lines, len], may_stay, narrow)?, !is_turned))
}

/// A slab covers `DEPTH` of `k`. `STAGES` is `COPIES + PRODUCTS + 2`: the slabs that are arriving, being multiplied, and starting either.
pub(super) fn by_tiles<
    F: Float,
    T: NumElement<Wide = F>,
    W: Weights<F>,
    U: NumElement<Wide = F>,
    A: Closure<Target: Fn(F) -> F>,
    const M: usize,
    const N: usize,
    const DEPTH: usize,
    const STAGES: usize,
    const COPIES: usize,
    const PRODUCTS: usize,
>(
    queue: &Queue,
    Inputs { a, b, bias, residual }: Inputs<T, W, U>,
    c: &mut Buffer<U>,
    product: Product<F>,
    activation: A,
    most_groups: usize,
) -> Result<()> {
    const { assert!(STAGES == COPIES + PRODUCTS + 2) };
    let Product { m, n, k, count, .. } = product;
    let (b, b_runs_along_k) = aligned::<F, W, T::Factor>(queue, (b, product.b), [count, n, k], true)?;
    let (a, a_runs_along_k) = aligned::<F, T, T::Factor>(queue, (a, product.a), [count, m, k], !b_runs_along_k)?;
    let ((a, a_strides), (b, b_strides), tiling) = (a.parts(), b.parts(), Tiling::new([m, n, k], [M, N, DEPTH]));
    let kernel = match (a_runs_along_k, b_runs_along_k) {
        (true, true) => rows_by_rows::<F, T, U, A, M, N, DEPTH, STAGES, COPIES, PRODUCTS>,
        (true, false) => rows_by_columns::<F, T, U, A, M, N, DEPTH, STAGES, COPIES, PRODUCTS>,
        (false, _) => columns_by_columns::<F, T, U, A, M, N, DEPTH, STAGES, COPIES, PRODUCTS>,
    };
    let grid = [2 * M * tiling.tiles().min(most_groups.div_ceil(count)), count];
    let terms =
        Terms { has_bias: !bias.is_empty(), reads_c: product.beta != F::ZERO, has_residual: !residual.is_empty() };
    let product = Product { a: a_strides, b: b_strides, ..product };
    kernel(queue, grid, a, b, c, bias, residual, product, tiling, tiling.tiles(), terms, activation)
}

/// What is added to the products. A build has code only for its own.
#[derive(Clone, Copy, ClType)]
struct Terms {
    has_bias: bool,
    reads_c: bool,
    has_residual: bool,
}

/// Two numbers for a side of the product and for `k`, in the order of a factor's rows and columns.
#[cl_fn]
fn oriented(runs_along_k: bool, side: usize, depth: usize) -> (usize, usize) {
    if runs_along_k { (side, depth) } else { (depth, side) }
}

#[cl_fn]
fn window((rows, cols): (usize, usize), strides: Strides) -> Window {
    Window::new(rows, cols).stride(strides.row)
}

#[cl_fn]
fn load<H: MatrixElement, const ROWS: usize, const COLS: usize, const STAGES: usize>(
    g: Group,
    tiles: &mut [Tile<H, ROWS, COLS>; STAGES],
    stage: usize,
    source: TileSource<'_, H, ROWS>,
    (top, left): (usize, usize),
) {
    g.load_tile_from(&mut tiles[stage % STAGES], source, top, left);
}

/// A kernel for each way in which the factors can lie: whether its lines run along `k`, and the sides of its tiles.
macro_rules! kernels {
    ($($name:ident: $a_along:literal $a_rows:ident $a_cols:ident, $b_along:literal $b_rows:ident $b_cols:ident, $multiply:ident;)*) => {$(
        #[cl_kernel(group = 2 * M, specialise = terms, link_late)]
        fn $name<
            F: Float,
            T: NumElement<Wide = F>,
            U: NumElement<Wide = F>,
            A: Fn(F) -> F,
            const M: usize,
            const N: usize,
            const DEPTH: usize,
            const STAGES: usize,
            const COPIES: usize,
            const PRODUCTS: usize,
        >(
            g: Group,
            a: &[T::Factor],
            b: &[T::Factor],
            c: &mut [U],
            bias: &[T],
            residual: &[U],
            product: Product<F>,
            tiling: Tiling,
            tiles: usize,
            terms: Terms,
            activation: A,
        ) {
            let (Product { m, n, k, alpha, beta, .. }, batch) = (product, g.id(1));
            let lefts = g.local::<[Tile<T::Factor, $a_rows, $a_cols>; STAGES]>();
            let rights = g.local::<[Tile<T::Factor, $b_rows, $b_cols>; STAGES]>();
            let (a_start, b_start) = (product.a.at(batch, 0, 0).min(a.len()), product.b.at(batch, 0, 0).min(b.len()));
            let a = g.tile_source::<T::Factor, $a_rows>(&a[a_start..], window(oriented($a_along, m, k), product.a));
            let b = g.tile_source::<T::Factor, $b_rows>(&b[b_start..], window(oriented($b_along, n, k), product.b));
            let (c_start, residual_start) = (product.c.at(batch, 0, 0).min(c.len()), product.residual.start.min(residual.len()));

            let mut ahead = Cursor::new(tiling, g.id(0));
            for _ in 0..COPIES + 1 {
                g.barrier_with_lag::<COPIES, PRODUCTS>();
                load(g, lefts, ahead.stage, a, oriented($a_along, ahead.top, ahead.start));
                load(g, rights, ahead.stage, b, oriented($b_along, ahead.left, ahead.start));
                ahead = ahead.next::<STAGES>(tiling, g.count(0));
            }
            let (mut tile, mut stage) = (g.id(0), 0);
            while tile < tiles {
                let mut sums = Accumulator::<M, N>::zeros();
                for _ in 0..tiling.slabs {
                    g.barrier_with_lag::<COPIES, PRODUCTS>();
                    // The load comes first: while one warpgroup starts it, the other keeps the tensor cores busy.
                    load(g, lefts, ahead.stage, a, oriented($a_along, ahead.top, ahead.start));
                    load(g, rights, ahead.stage, b, oriented($b_along, ahead.left, ahead.start));
                    ahead = ahead.next::<STAGES>(tiling, g.count(0));
                    g.$multiply(&mut sums, &lefts[stage % STAGES], &rights[stage % STAGES]);
                    stage = next_stage::<STAGES>(stage);
                }
                let (top, left) = tiling.corner(tile);
                let whole = Window::new(m, n).at(top, left);
                if terms.has_bias {
                    g.load_sums(&mut sums, bias, whole.stride(0), |sum, bias| (alpha * sum.cast::<F>() + bias.to_wide()).cast());
                }
                let factor = if terms.has_bias { F::ONE } else { alpha };
                g.update_sums(&mut sums, |sum, _, _| activation(factor * sum.cast::<F>()).cast());
                if terms.reads_c {
                    let window = whole.stride(product.c.row);
                    g.load_sums(&mut sums, &c[c_start..], window, |sum, old| sum + (beta * old.to_wide()).cast::<f32>());
                }
                if terms.has_residual {
                    let window = whole.stride(product.residual.row);
                    g.load_sums(&mut sums, &residual[residual_start..], window, |sum, term| sum + term.to_wide().cast::<f32>());
                }
                g.store_sums(&sums, &mut c[c_start..], whole.stride(product.c.row), |sum| U::from_wide(sum.cast()));
                tile += g.count(0);
            }
        }
    )*};
}

kernels! {
    rows_by_rows: true M DEPTH, true N DEPTH, multiply_add_transposed;
    rows_by_columns: true M DEPTH, false DEPTH N, multiply_add;
    columns_by_columns: false DEPTH M, false DEPTH N, transposed_multiply_add;
}
