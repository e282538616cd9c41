//! GEMM of `f64` on Hopper's tensor cores, which round as fused multiply-adds do, at twice the rate.

use std::array;

use super::problem::{Operand, Problem};
use crate::kernels::tensor::walk::Tiling;
use crate::prelude::*;
use crate::{Device, Result};

/// A tile of C is so high and wide, and a slab covers `DEPTH` of `k`.
const SIDE: usize = 128;
const DEPTH: usize = 16;
const GROUP: usize = 256;
/// The elements of a slab that a work-item copies.
const EACH: usize = SIDE * DEPTH / GROUP;
/// A subgroup makes so many blocks of 16 x 8, down and across.
const BLOCKS: usize = 4;
/// A slab has a line for each place along the side. With this pitch, a subgroup's loads meet in no bank.
const PITCH: usize = DEPTH + 4;
const SLAB: usize = SIDE * PITCH;
/// One is multiplied, and the others are on their way.
const STAGES: usize = 4;

fn tiling(Problem { a, b, k, .. }: &Problem) -> Tiling {
    Tiling::new([a.side, b.side, *k], [SIDE, SIDE, DEPTH])
}

/// Whether the device has the instruction, and the product keeps enough of it busy.
pub(super) fn suits(device: &Device, problem: &Problem) -> bool {
    let filled = problem.a.side * problem.b.side * problem.count / (SIDE * SIDE);
    let rounds = (tiling(problem).tiles() * problem.count).div_ceil(device.compute_units());
    crate::kernels::tensor::has_room(device)
        && problem.k >= 4 * DEPTH
        && 5 * filled >= 2 * rounds * device.compute_units()
}

pub(super) fn launch(
    queue: &Queue,
    (a, b): (&Buffer<f64>, &Buffer<f64>),
    c: &mut Buffer<f64>,
    problem: Problem,
    (alpha, beta): (f64, f64),
) -> Result<()> {
    let (tiling, along_depth) = (tiling(&problem), [problem.a, problem.b].map(Operand::runs_along_depth));
    gemm_doubles(queue, [tiling.tiles() * GROUP, problem.count], a, b, c, problem, tiling, along_depth, alpha, beta)
}

/// A work-item's four elements of a block, or of the factors of one.
type Quad = (f64, f64, f64, f64);

/// Adds a slab's products to a block. The whole subgroup must call it together.
///
/// The instruction takes the factors from the subgroup's registers: each work-item has every fourth element of two lines of A
/// and of one of B. The body finds the same numbers in `slabs`, where its `lines` of A and of B start.
#[cl_fn(unsafe(
    sm = 90,
    ptx = "mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64
    {$return.0, $return.1, $return.2, $return.3},
    {$upper.0, $lower.0, $upper.1, $lower.1, $upper.2, $lower.2, $upper.3, $lower.3},
    {$right.0, $right.1, $right.2, $right.3}, {$sums.0, $sums.1, $sums.2, $sums.3};"
))]
#[expect(unused_variables, reason = "only the instruction takes those")]
fn multiply_add(sums: Quad, upper: Quad, lower: Quad, right: Quad, slabs: &[f64], lines: (usize, usize)) -> Quad {
    let sum = |sum: f64, row: usize, col: usize| {
        (0..DEPTH).fold(sum, |sum, d| slabs[lines.0 + row * PITCH + d].mul_add(slabs[lines.1 + col * PITCH + d], sum))
    };
    (sum(sums.0, 0, 0), sum(sums.1, 0, 1), sum(sums.2, 8, 0), sum(sums.3, 8, 1))
}

#[cl_fn]
fn every_fourth(slabs: &[f64], first: usize) -> Quad {
    (slabs[first], slabs[first + 4], slabs[first + 8], slabs[first + 12])
}

/// Starts to copy one of [`BLOCKS`] parts of the work-item's share of a slab. Neighbouring work-items take neighbours in the
/// buffer.
#[cl_fn]
fn load(
    slab: &mut [f64],
    from: &[f64],
    operand: Operand,
    along_depth: bool,
    [batch, first, start, k]: [usize; 4],
    (rank, part): (usize, usize),
) {
    for at in (0..EACH / BLOCKS).map(|at| part * (EACH / BLOCKS) + at) {
        let (line, d) = match along_depth {
            true => (rank / DEPTH + at * (GROUP / DEPTH), rank % DEPTH),
            false => (rank / 4 + at / 4 * (GROUP / 4), rank % 4 + at % 4 * 4),
        };
        let position = operand.position(batch, (first + line).min(operand.side - 1), start + d);
        copy_async::<f64, 1>(slab, line * PITCH + d, from, if start + d < k { position } else { from.len() });
    }
}

#[cl_kernel(group = GROUP, specialise = along_depth, link_late)]
fn gemm_doubles(
    g: Group,
    a: &[f64],
    b: &[f64],
    c: &mut [f64],
    problem: Problem,
    tiling: Tiling,
    along_depth: [bool; 2],
    alpha: f64,
    beta: f64,
) {
    let slabs = g.local::<[f64; 2 * STAGES * SLAB]>();
    let ((top, left), batch, rank) = (tiling.corner(g.id(0)), g.id(1), g.local_id(0));
    let (subgroup, quad, member) = (rank / SUBGROUP_SIZE, rank % SUBGROUP_SIZE / 4, rank % 4);
    let (first_row, first_col) = (subgroup % 2 * BLOCKS * 16 + quad, subgroup / 2 * BLOCKS * 8);
    let mut sums = [[(0.0, 0.0, 0.0, 0.0); BLOCKS]; BLOCKS];
    // The first turns multiply the zeros that local memory starts with.
    for turn in 0..tiling.slabs + STAGES - 1 {
        g.barrier_with_lag::<{ STAGES - 2 }, 0>();
        let (arriving, ready) = (turn % STAGES * 2 * SLAB, (turn + 1) % STAGES * 2 * SLAB);
        let first = |line: usize| ready + line * PITCH + member;
        let rights: [Quad; BLOCKS] =
            array::from_fn(|across| every_fourth(&*slabs, first(SIDE + first_col + 8 * across + quad)));
        for down in 0..BLOCKS {
            let row = first_row + 16 * down;
            let (upper, lower) = (every_fourth(&*slabs, first(row)), every_fourth(&*slabs, first(row + 8)));
            for across in 0..BLOCKS {
                let lines = (ready + row * PITCH, ready + SLAB + (first_col + 8 * across + 2 * member) * PITCH);
                sums[down][across] = multiply_add(sums[down][across], upper, lower, rights[across], &*slabs, lines);
            }
            // Between the products, so that the tensor cores are busy meanwhile.
            let (start, part) = (turn * DEPTH, (rank, down));
            load(&mut slabs[arriving..][..SLAB], a, problem.a, along_depth[0], [batch, top, start, problem.k], part);
            load(
                &mut slabs[arriving + SLAB..][..SLAB],
                b,
                problem.b,
                along_depth[1],
                [batch, left, start, problem.k],
                part,
            );
        }
    }
    g.barrier();
    for down in 0..BLOCKS {
        for across in 0..BLOCKS {
            let (row, col) = (top + first_row + 16 * down, left + first_col + 8 * across + 2 * member);
            let mut store = |row: usize, col: usize, sum: f64| {
                if row < problem.a.side && col < problem.b.side {
                    let at = batch * problem.c_batch_stride + row * problem.c_row_stride + col;
                    c[at] = if beta == 0.0 { alpha * sum } else { alpha.mul_add(sum, beta * c[at]) };
                }
            };
            let block = sums[down][across];
            store(row, col, block.0);
            store(row, col + 1, block.1);
            store(row + 8, col, block.2);
            store(row + 8, col + 1, block.3);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::{MatrixLayout, gemm_strided};

    #[test]
    fn any_layout_gets_the_product() {
        let (host, device, mut rng) = (Queue::host(), Queue::auto().unwrap(), fastrand::Rng::with_seed(1));
        let on_device = device.device().has_tensor_cores().then_some((device, [300, 259, 203]));
        for (q, [m, n, k]) in [(Queue::host(), [129, 9, 19])].into_iter().chain(on_device) {
            let plain = [MatrixLayout::new(m, k), MatrixLayout::new(k, n)];
            let turned = [MatrixLayout::new(k, m).transposed(), MatrixLayout::new(n, k).transposed()];
            for ([a_layout, b_layout], c_layout) in [plain, turned].map(|factors| (factors, MatrixLayout::new(m, n))) {
                let all = [m * k, k * n, m * n].map(|len| Vec::from_iter((0..len).map(|_| f64::from(rng.i8(..)))));
                let [[a, b, mut got], [own_a, own_b, mut want]] =
                    [&q, &host].map(|q| all.each_ref().map(|x| q.upload(x).unwrap()));
                launch(&q, (&a, &b), &mut got, Problem::new(a_layout, b_layout, c_layout), (2.0, -1.0)).unwrap();
                gemm_strided(&host, &own_a, a_layout, &own_b, b_layout, &mut want, c_layout, 2.0, -1.0).unwrap();
                assert_eq!(q.read(&got).unwrap(), host.read(&want).unwrap(), "{q:?}");
            }
        }
    }
}
