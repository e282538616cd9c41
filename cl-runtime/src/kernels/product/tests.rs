//! A GPU's kernels, forced with small tiles, against a CPU's. tests/neural compares what a device picks with f64.

use half::bf16;

use super::{Inputs, Product, Strides, blocks, by_gemm, tiles, unchanged};
use crate::kernels::neural::testing::assert_close;
use crate::prelude::*;

#[test]
fn tiles_and_gemm_cover_any_size_and_layout() {
    let q = &Queue::host_checked();
    let halves = |len: usize, seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        q.upload(&Vec::from_iter((0..len).map(|_| bf16::from_f32(f32::from(rng.i8(-8..8)) / 4.0)))).unwrap()
    };
    // Several tiles; several slabs, read in place; both factors turned, in a batch; nothing to sum.
    for ([m, n, k, count], turned) in [
        ([70, 65, 3, 1], [false; 2]),
        ([17, 72, 136, 1], [false, true]),
        ([24, 9, 70, 2], [true; 2]),
        ([3, 5, 0, 1], [true, false]),
    ] {
        let strides = |rows: usize, cols: usize, is_turned| {
            let (row, col) = if is_turned { (1, rows) } else { (cols, 1) };
            Strides { start: 0, batch: if count > 1 { rows * cols } else { 0 }, row, col }
        };
        let (a, b, c) = (strides(m, k, turned[0]), strides(n, k, turned[1]), strides(m, n, false));
        let product = Product { m, n, k, count, a, b, c, residual: c, alpha: -0.5, beta: 2.0 };
        let (a, b, bias, residual) =
            (&halves(count * m * k, 1), &halves(count * n * k, 2), &halves(n, 3), &q.zeros(0).unwrap());
        let kernels: [super::Multiply<_, _, f32, _, _>; 3] =
            [blocks::launch, by_gemm, |q, inputs, c, product, activation| {
                tiles::by_tiles::<_, _, _, _, _, 64, 64, 64, 4, 1, 1>(q, inputs, c, product, activation, 3)
            }];
        let [want, by_gemm, by_tiles] = kernels.map(|kernel| {
            let mut c = q.upload(&vec![1.5; count * m * n]).unwrap();
            kernel(q, Inputs { a, b, bias, residual }, &mut c, product, unchanged()).unwrap();
            q.read(&c).unwrap()
        });
        assert_close(&by_gemm, &want, &format!("by GEMM, {m} rows"));
        assert_close(&by_tiles, &want, &format!("by tiles, {m} rows"));
    }
}
