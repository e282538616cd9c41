use cl_runtime::kernels::{Block4, Block8, Linear, MatrixLayout, Weights, gemm_half_strided};
use cl_runtime::prelude::*;
use cl_runtime::{FloatElement, NumElement};
use half::{bf16, f16};

use crate::assert_refused;
use crate::common::{device, queues};
use crate::stored::{assert_rounded, coarse, dot, read, unwritten, upload};

/// Rows, inputs and outputs: few rows and many, aligned and not, and nothing to do.
const SIZES: [[usize; 3]; 6] = [[1, 264, 37], [3, 13, 5], [11, 70, 19], [2, 0, 3], [0, 4, 3], [9, 4, 0]];
/// With these a GPU takes each of its tiles, and several results for each team.
const LARGE: [[usize; 3]; 4] = [[1, 520, 4301], [130, 328, 200], [700, 136, 1000], [2100, 72, 2000]];

fn sizes(q: &Queue) -> impl Iterator<Item = [usize; 3]> {
    SIZES.into_iter().chain(LARGE.into_iter().filter(|_| q.device().has_tensor_cores()))
}

fn product(x: &[f64], weights: &[f64], [rows, inputs, outputs]: [usize; 3]) -> Vec<f64> {
    let element = |at: usize| dot(&x[at / outputs * inputs..][..inputs], &weights[at % outputs * inputs..]);
    Vec::from_iter((0..rows * outputs).map(element))
}

fn transposed(matrix: &[f64], rows: usize) -> Vec<f64> {
    Vec::from_iter((0..matrix.len()).map(|at| matrix[at % rows * (matrix.len() / rows) + at / rows]))
}

fn with_every_term<T: FloatElement>(q: &Queue) {
    for sizes @ [rows, inputs, outputs] in sizes(q) {
        let [x, weights, bias, residual, old] =
            [(rows * inputs, 1), (outputs * inputs, 2), (outputs, 3), (rows * outputs, 4), (rows * outputs, 5)]
                .map(|(len, seed)| coarse(len, seed));
        let sums = product(&x, &weights, sizes).into_iter().enumerate();
        let want = Vec::from_iter(sums.map(|(at, sum)| (sum + bias[at % outputs]).max(-1.0) + residual[at] + old[at]));
        let [x, weights, bias, residual, mut out] = [x, weights, bias, residual, old].map(|all| upload::<T>(q, &all));
        let least = (-1.0).cast::<T::Wide>();
        Linear::new(weights.shaped([outputs, inputs]).unwrap())
            .bias(&bias)
            .residual(residual.shaped([rows, outputs]).unwrap())
            .adding_to_out()
            .launch_with(
                q,
                x.shaped([rows, inputs]).unwrap(),
                out.shaped_mut([rows, outputs]).unwrap(),
                cl_closure!(|sum| if sum < least { least } else { sum }),
            )
            .unwrap();
        assert_rounded::<T>(q, &read(q, &out), &want);
    }
}

#[test]
fn a_bias_an_activation_and_residuals() {
    for q in queues() {
        with_every_term::<f32>(&q);
        with_every_term::<f16>(&q);
    }
    with_every_term::<f64>(&Queue::host());
}

/// As a layer's gradients need them.
#[test]
fn any_matrix_may_be_transposed() {
    let q = &device();
    for sizes @ [rows, inputs, outputs] in sizes(q).filter(|sizes| !sizes.contains(&0)) {
        let (x, weights) = (coarse(rows * inputs, 1), coarse(outputs * inputs, 2));
        let want = product(&x, &weights, sizes);
        for [turns_x, turns_weights, turns_out] in [[false, true, false], [true, true, false], [true, false, true]] {
            let stored = |all: &[f64], rows, is_turned| if is_turned { transposed(all, rows) } else { all.to_vec() };
            let (x, weights) = (stored(&x, rows, turns_x), stored(&weights, outputs, turns_weights));
            let (x, weights, mut out) =
                (upload::<bf16>(q, &x), upload::<bf16>(q, &weights), unwritten::<f32>(q, rows * outputs));
            let [x, weights] =
                [(&x, rows, turns_x), (&weights, outputs, turns_weights)].map(|(all, rows, is_turned)| {
                    if is_turned {
                        all.shaped([inputs, rows]).unwrap().t()
                    } else {
                        all.shaped([rows, inputs]).unwrap()
                    }
                });
            let view = if turns_out {
                out.shaped_mut([outputs, rows]).unwrap().t()
            } else {
                out.shaped_mut([rows, outputs]).unwrap()
            };
            Linear::new(weights).launch(q, x, view).unwrap();
            assert_rounded::<f32>(q, &read(q, &out), &stored(&want, rows, turns_out));
        }
    }
}

#[test]
fn after_a_layer_norm() {
    for (q, sizes @ [rows, inputs, outputs]) in
        queues().iter().flat_map(|q| SIZES[..3].iter().map(move |sizes| (q, *sizes)))
    {
        let [x, weights, scale, shift] =
            [(rows * inputs, 1), (outputs * inputs, 2), (inputs, 3), (inputs, 4)].map(|(len, seed)| coarse(len, seed));
        let normalised = x.chunks(inputs).flat_map(|row| crate::gradients::normalised(row, true)).enumerate();
        let normalised = Vec::from_iter(normalised.map(|(at, x)| x * scale[at % inputs] + shift[at % inputs]));
        let want = product(&normalised, &weights, sizes);
        let ([x, weights, scale, shift], mut out) =
            ([x, weights, scale, shift].map(|all| upload::<f32>(q, &all)), unwritten::<f32>(q, want.len()));
        let layer = Linear::new(weights.shaped([outputs, inputs]).unwrap()).after_layer_norm(&scale, &shift, 1e-3);
        layer.launch(q, x.shaped([rows, inputs]).unwrap(), out.shaped_mut([rows, outputs]).unwrap()).unwrap();
        assert_rounded::<f32>(q, &read(q, &out), &want);
    }
}

/// A format of a user's own: 32 signs and a magnitude.
#[derive(Clone, Copy, ClType)]
struct Signs {
    bits: u32,
    size: f32,
}

#[cl_fn]
impl Weights<f32> for Signs {
    const LEN: usize = 32;

    fn unscaled(self, at: usize) -> f32 {
        if self.bits >> at & 1 == 1 { -self.size } else { self.size }
    }
}

/// Returns the furthest that a block's weight is from the one that it was made of.
fn in_blocks<T: NumElement<Wide = f32>, W: Weights<f32>>(q: &Queue, block: fn([f32; 32]) -> W) -> f64 {
    let (inputs, outputs) = (1120, 7);
    let exact = Vec::from_iter(coarse(outputs * inputs, 2).into_iter().map(|weight| weight as f32));
    let blocks = Vec::from_iter(exact.as_chunks().0.iter().copied().map(block));
    let weight = |at: usize| f64::from(blocks[at / 32].unscaled(at % 32) * blocks[at / 32].scale());
    let (weights, blocks) = (Vec::from_iter((0..exact.len()).map(weight)), q.upload(&blocks).unwrap());
    for rows in [1, 10] {
        let (x, mut out) = (coarse(rows * inputs, 1), unwritten::<T>(q, rows * outputs));
        let (layer, stored) = (Linear::new(blocks.shaped([outputs, inputs / 32]).unwrap()), upload::<T>(q, &x));
        layer.launch(q, stored.shaped([rows, inputs]).unwrap(), out.shaped_mut([rows, outputs]).unwrap()).unwrap();
        assert_rounded::<T>(q, &read(q, &out), &product(&x, &weights, [rows, inputs, outputs]));
    }
    weights.iter().zip(exact).fold(0.0, |most, (weight, exact)| (weight - f64::from(exact)).abs().max(most))
}

#[test]
fn weights_in_blocks() {
    for q in queues() {
        assert!(in_blocks::<f32, _>(&q, Block8::new) <= 1.001 / 127.0);
        assert!(in_blocks::<f16, _>(&q, Block4::new) <= 1.001 / 7.0);
        let signs = |weights: [f32; 32]| Signs {
            bits: weights.iter().rfold(0, |bits, w| bits << 1 | u32::from(*w < 0.0)),
            size: 1.0,
        };
        assert!(in_blocks::<f32, _>(&q, signs) <= 1.0);
    }
}

#[test]
fn batches_of_halves_with_gaps() {
    let sizes @ [m, k, n] = [17, 24, 9];
    let (a, b, old) = (coarse(2 * m * k, 1), coarse(n * k, 2), coarse(2 * m * 16, 3));
    let (sums, mut want) = (product(&a, &b, [2 * m, sizes[1], n]), old.clone());
    sums.iter().enumerate().for_each(|(at, sum)| want[at / n * 16 + at % n] = sum / 2.0 - old[at / n * 16 + at % n]);
    for q in &queues() {
        let (a, b, mut c) = (upload::<bf16>(q, &a), upload::<bf16>(q, &b), upload::<f32>(q, &old));
        let (a_layout, b_layout) = (MatrixLayout::new(m, k).batch(2, m * k), MatrixLayout::new(n, k).transposed());
        let c_layout = MatrixLayout::new(m, n).leading(16).batch(2, m * 16);
        gemm_half_strided.launch(q, &a, a_layout, &b, b_layout, &mut c, c_layout, 0.5, -1.0).unwrap();
        assert_rounded::<f32>(q, &read(q, &c), &want);
    }
}

#[test]
fn a_layer_is_one_labelled_row_of_the_profile() {
    let q = &device().profiled().unwrap();
    let (x, weights, mut out) = (upload::<f32>(q, &[1.0; 8]), upload::<f32>(q, &[1.0; 24]), q.zeros::<f32>(3).unwrap());
    q.profile().unwrap();
    let (_outer, _inner) = (q.labelled("block \"0\""), q.labelled("mlp"));
    Linear::new(weights.shaped([3, 8]).unwrap())
        .launch(q, x.shaped([1, 8]).unwrap(), out.shaped_mut([1, 3]).unwrap())
        .unwrap();
    let rows = q.profile().unwrap().rows();
    let rows = Vec::from_iter(rows.iter().map(|row| (row.label.as_deref(), &*row.name, row.count)));
    assert_eq!(rows, [(Some("block \"0\"/mlp"), "linear", 1)]);
}

#[test]
fn shapes_that_do_not_fit_are_refused() {
    let q = &Queue::host();
    let (six, mut out) = (q.zeros::<f32>(6).unwrap(), q.zeros::<f32>(4).unwrap());
    let layer = Linear::new(six.shaped([2, 3]).unwrap());
    assert_refused(
        layer.launch(q, six.shaped([3, 2]).unwrap(), out.shaped_mut([2, 2]).unwrap()),
        "`linear`: a row of `x` has 2 elements, but one of `weights` has 3 blocks of 1",
    );
    let refusal = layer.bias(&six).launch(q, six.shaped([2, 3]).unwrap(), out.shaped_mut([2, 2]).unwrap()).unwrap_err();
    assert!(refusal.to_string().contains("`bias` has 6 elements"), "{refusal}");
}
