//! A product with a few rows, whose time goes into reading the weights. A team makes a few results of one row.
//!
//! On a GPU a team is a subgroup, whose work-items take neighbouring runs of each row of weights. On a CPU it is one
//! work-item.

use std::array;

use super::{CHUNK, Inputs, Product, Weights};
use crate::kernels::fitting::{Strengths, with_cooperating_items};
use crate::kernels::rows::{Line, Scaling, scaling_of, team_total};
use crate::prelude::*;
use crate::{NumElement, Result};

/// With more, the weights are better kept in a tile.
const MOST_ROWS: usize = 8;
const GROUP: usize = 128;
/// The most results of a team. They share its loads of `a`.
const MOST_RESULTS: usize = 4;
/// A compute unit needs so many teams to hide their waits for memory.
const TEAMS_PER_UNIT: usize = 8;

/// The runs of weights that a work-item asks for before it needs the first.
const LOADS_TOGETHER: usize = 16;

pub(super) fn suits<F>(product: &Product<F>) -> bool {
    product.m <= MOST_ROWS && product.count == 1 && product.k > 0 && product.a.col == 1 && product.b.col == 1
}

/// A layer norm that each row of `a` passes through first.
#[derive(Clone, Copy)]
pub(super) struct Norm<'a, T, F> {
    pub scale: &'a Buffer<T>,
    pub shift: &'a Buffer<T>,
    pub eps: F,
}

/// What a build is specialised on.
#[derive(Clone, Copy, ClType)]
struct Shape {
    k: usize,
    results: usize,
    /// The blocks of weights that a work-item takes at a time. Each row of them starts at a multiple of this.
    run: usize,
    /// Each row of `a` starts at a multiple of this.
    alignment: usize,
}

pub(super) fn launch<
    F: Float,
    T: NumElement<Wide = F>,
    W: Weights<F>,
    U: NumElement<Wide = F>,
    A: Closure<Target: Fn(F) -> F>,
>(
    queue: &Queue,
    Inputs { a, b, bias, residual }: Inputs<T, W, U>,
    c: &mut Buffer<U>,
    product: Product<F>,
    norm: Option<Norm<T, F>>,
    activation: A,
) -> Result<()> {
    let divides = |sizes: &[usize]| sizes.iter().all(|size| size.is_multiple_of(CHUNK));
    let is_roomy = Strengths::of(queue.device()).has_roomy_subgroups;
    let run = if W::LEN == 1 && is_roomy && divides(&[product.k, product.b.start, product.b.row]) { CHUNK } else { 1 };
    let alignment = if divides(&[product.a.start, product.a.row]) { CHUNK } else { 1 };
    let none = queue.zeros(0)?;
    let Norm { scale, shift, eps } = norm.unwrap_or(Norm { scale: &none, shift: &none, eps: F::ZERO });
    with_cooperating_items(queue, |most| {
        let has_enough = product.m * product.n >= MOST_RESULTS * TEAMS_PER_UNIT * queue.device().compute_units();
        let results = if has_enough && is_roomy { MOST_RESULTS } else { 1 };
        let shape = Shape { k: product.k, results, run, alignment };
        let teams = product.n.div_ceil(shape.results);
        let (kernel, items) = match most >= GROUP {
            true => (
                multiply_rows::<F, T, W, U, A, GROUP> as fn(_, _, _, _, _, _, _, _, _, _, _, _, _, _) -> _,
                teams * SUBGROUP_SIZE,
            ),
            false => (multiply_rows::<F, T, W, U, A, 1> as _, teams),
        };
        kernel(
            queue,
            [items, product.m],
            a,
            b,
            &mut *c,
            bias,
            residual,
            scale,
            shift,
            product,
            shape,
            norm.is_some(),
            eps,
            activation,
        )
    })
}

#[cl_kernel(group = ITEMS, specialise = shape, specialise = is_normalised, link_late)]
#[allow(
    clippy::needless_range_loop,
    clippy::redundant_closure,
    reason = "counted loops unroll, and `finish` takes a closure"
)]
fn multiply_rows<
    F: Float,
    T: NumElement<Wide = F>,
    W: Weights<F>,
    U: NumElement<Wide = F>,
    A: Fn(F) -> F,
    const ITEMS: usize,
>(
    g: Group,
    a: &[T],
    b: &[W],
    c: &mut [U],
    bias: &[T],
    residual: &[U],
    scale: &[T],
    shift: &[T],
    product: Product<F>,
    shape: Shape,
    is_normalised: bool,
    eps: F,
    activation: A,
) {
    let Shape { k, results, run, alignment } = shape;
    let items = ITEMS.min(SUBGROUP_SIZE);
    let (row, first, rank, blocks) = (global_id(1), global_id(0) / items * results, global_id(0) % items, k / W::LEN);
    // Rounding changes nothing, but shows that neighbours can be loaded together.
    let start = product.a.at(0, row, 0) / alignment * alignment;
    let scaling = if is_normalised {
        scaling_of(g, a, Line { start, cols: k, rank, items }, eps, true)
    } else {
        Scaling::<F>::none()
    };
    let (x, columns) = (&a[start..][..k], if is_normalised { k } else { 0 });
    let (scale, shift) = (&scale[..columns], &shift[..columns]);
    let input = |col: usize| match is_normalised {
        true => scaling.of_one(x[col].to_wide()).mul_add(scale[col].to_wide(), shift[col].to_wide()),
        false => x[col].to_wide(),
    };
    // Teams past the last result repeat it, and write nothing.
    let lines: [&[W]; MOST_RESULTS] = array::from_fn(|at| {
        &b[product.b.at(0, (first + at.min(results - 1)).min(product.n - 1), 0) / run * run..][..blocks]
    });

    // Several sums for each result let a CPU use its vectors, and shorten each one's chain.
    let mut sums = [[F::ZERO; CHUNK]; MOST_RESULTS];
    let turns = blocks.div_ceil(items * run);
    let together = turns.min(if W::LEN == 1 { LOADS_TOGETHER / results } else { 4 }).min(items);
    for round in 0..turns.div_ceil(together) {
        #[unroll]
        for turn in 0..together {
            let at = ((round * together + turn) * items + rank) * run;
            if blocks.is_multiple_of(together * items * run) || at + run <= blocks {
                for result in 0..results {
                    for within in 0..run {
                        let first = (at + within) * W::LEN;
                        add_block(&mut sums[result], lines[result][at + within], within, |col| input(first + col));
                    }
                }
            }
        }
    }
    let mut own = F::ZERO;
    for result in 0..results {
        let sum = team_total(g, items, sums[result].into_iter().sum::<F>(), |a, b| a + b);
        if items == 1 && first + result < product.n {
            product.finish(c, (bias, residual), [0, row, first + result], sum, |sum| activation(sum));
        }
        own = if rank == result { sum } else { own };
    }
    if items > 1 && rank < results && first + rank < product.n {
        product.finish(c, (bias, residual), [0, row, first + rank], own, activation);
    }
}

#[cl_fn]
fn add_block<F: Float, W: Weights<F>>(sums: &mut [F; CHUNK], block: W, within: usize, input: impl Fn(usize) -> F) {
    if W::LEN == 1 {
        sums[within % CHUNK] = (block.unscaled(0) * block.scale()).mul_add(input(0), sums[within % CHUNK]);
        return;
    }
    let mut parts = [F::ZERO; CHUNK / 2];
    for col in 0..W::LEN {
        parts[col % (CHUNK / 2)] = block.unscaled(col).mul_add(input(col), parts[col % (CHUNK / 2)]);
    }
    for lane in 0..CHUNK / 2 {
        sums[lane] = parts[lane].mul_add(block.scale(), sums[lane]);
    }
}
