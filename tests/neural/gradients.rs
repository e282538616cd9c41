//! The layers that a training step adds, and the gradients of the norms and of softmax.

use cl_runtime::kernels::{self, AdamConfig, MatrixLayout};
use cl_runtime::prelude::*;
use cl_runtime::{FloatElement, NumElement};
use half::{bf16, f16};

use crate::common::queues;
use crate::softmax::reference as softmax;
use crate::stored::{assert_rounded, coarse, dot, read, unwritten, upload};

const EPS: f64 = 1e-3;
/// A GPU has a size of team for each of the last three.
const SHAPES: [(usize, usize); 5] = [(0, 3), (70, 5), (3, 200), (2, 1031), (2, 8200)];

fn centred(row: &[f64], is_centred: bool) -> Vec<f64> {
    let mean = if is_centred { row.iter().sum::<f64>() / row.len() as f64 } else { 0.0 };
    row.iter().map(|x| x - mean).collect()
}

fn deviation(centred: &[f64]) -> f64 {
    (dot(centred, centred) / centred.len() as f64 + EPS).sqrt()
}

pub fn normalised(row: &[f64], is_centred: bool) -> Vec<f64> {
    let row = centred(row, is_centred);
    let deviation = deviation(&row);
    row.iter().map(|x| x / deviation).collect()
}

fn norms<T: NumElement<Wide = f32>>(q: &Queue, (rows, cols): (usize, usize), is_centred: bool) {
    let ([x, y_grad, old], [scale, shift]) =
        ([1, 2, 3].map(|seed| coarse(rows * cols, seed)), [4, 5].map(|seed| coarse(cols, seed)));
    let (mut y, mut x_grad, mut scale_grad, mut shift_grad) = (Vec::new(), old.clone(), shift.clone(), scale.clone());
    for (row, (x, y_grad)) in x.chunks(cols).zip(y_grad.chunks(cols)).enumerate() {
        let (normal, size) = (normalised(x, is_centred), deviation(&centred(x, is_centred)));
        let inner = Vec::from_iter(y_grad.iter().zip(&scale).map(|(grad, scale)| grad * scale));
        let along = dot(&inner, &normal) / cols as f64;
        for (col, inner) in centred(&inner, is_centred).into_iter().enumerate() {
            y.push(normal[col] * scale[col] + if is_centred { shift[col] } else { 0.0 });
            x_grad[row * cols + col] += (inner - normal[col] * along) / size;
            scale_grad[col] += y_grad[col] * normal[col];
            shift_grad[col] += if is_centred { y_grad[col] } else { 0.0 };
        }
    }
    // Each gradient starts with something to be added to.
    let (mut to_scale, mut to_shift, mut out) =
        (upload::<f32>(q, &shift), upload::<f32>(q, &scale), unwritten::<T>(q, y.len()));
    let ([x, y_grad, mut to_x, scale, shift], eps) =
        ([x, y_grad, old, scale, shift].map(|all| upload::<T>(q, &all)), EPS as f32);
    if is_centred {
        kernels::layer_norm(q, &x, &scale, &shift, &mut out, rows, cols, eps).unwrap();
        kernels::layer_norm_backward(q, &x, &scale, &y_grad, &mut to_x, &mut to_scale, &mut to_shift, rows, cols, eps)
    } else {
        kernels::rms_norm(q, &x, &scale, &mut out, rows, cols, eps).unwrap();
        kernels::rms_norm_backward(q, &x, &scale, &y_grad, &mut to_x, &mut to_scale, rows, cols, eps)
    }
    .unwrap();
    assert_rounded::<T>(q, &read(q, &out), &y);
    assert_rounded::<T>(q, &read(q, &to_x), &x_grad);
    assert_rounded::<f32>(q, &read(q, &to_scale), &scale_grad);
    assert_rounded::<f32>(q, &read(q, &to_shift), &shift_grad);
}

#[test]
fn the_norms_and_their_gradients() {
    for (q, shape) in queues().iter().flat_map(|q| SHAPES.map(|shape| (q, shape))) {
        norms::<bf16>(q, shape, true);
        norms::<f32>(q, shape, false);
    }
}

#[test]
fn the_rms_norm_of_any_magnitude() {
    for q in &queues() {
        let (x, mut y) = (upload::<f32>(q, &[3e30, -3e30, 3e-30, -3e-30, 0.0, 0.0]), unwritten::<f32>(q, 6));
        kernels::rms_norm(q, &x, &upload(q, &[1.0, 2.0]), &mut y, 3, 2, 0.0).unwrap();
        assert_rounded::<f32>(q, &read(q, &y), &[1.0, -2.0, 1.0, -2.0, 0.0, 0.0]);
    }
}

fn softmaxes<T: FloatElement>(q: &Queue, (rows, cols): (usize, usize)) {
    let ([x, y_grad], [mut y, mut x_grad]) =
        ([1, 2].map(|seed| coarse(rows * cols, seed)), [(); 2].map(|()| unwritten::<T>(q, rows * cols)));
    kernels::softmax(q, &upload(q, &x), &mut y, rows, cols).unwrap();
    let weights = read(q, &y);
    assert_rounded::<T>(q, &weights, &Vec::from_iter(x.chunks(cols).flat_map(softmax)));
    kernels::softmax_backward(q, &y, &upload(q, &y_grad), &mut x_grad, rows, cols).unwrap();
    let means = Vec::from_iter(weights.chunks(cols).zip(y_grad.chunks(cols)).map(|(y, grad)| dot(y, grad)));
    let want = Vec::from_iter((0..rows * cols).map(|at| weights[at] * (y_grad[at] - means[at / cols])));
    assert_rounded::<T>(q, &read(q, &x_grad), &want);
}

#[test]
fn softmax_and_its_gradient() {
    queues().iter().for_each(|q| SHAPES.into_iter().for_each(|shape| softmaxes::<f16>(q, shape)));
    softmaxes::<f64>(&Queue::host(), SHAPES[2]);
}

#[test]
fn cross_entropy_of_padded_rows() {
    for (q, (rows, cols)) in queues().iter().flat_map(|q| SHAPES.map(|shape| (q, shape))) {
        let (pitch, targets) = (cols + 3, Vec::from_iter((0..rows).map(|row| (cols - 1 - row * 9 % cols) as u32)));
        let (mut want, mut losses) = (coarse(rows * pitch, 1), Vec::new());
        let (mut logits, ids) = (upload::<bf16>(q, &want), q.upload(&targets).unwrap());
        for (row, target) in want.chunks_mut(pitch).zip(targets) {
            let mut chances = softmax(&row[..cols]);
            losses.push(-chances[target as usize].ln());
            chances[target as usize] -= 1.0;
            row.iter_mut().zip(chances).for_each(|(logit, chance)| *logit = 4.0 * chance);
        }
        let [mut forward, mut backward] = [(); 2].map(|()| unwritten::<f32>(q, rows));
        let view = logits.shaped_mut([rows, pitch]).unwrap().slice_axis(1, 0..cols, 1).unwrap();
        kernels::cross_entropy(q, view.view(), &ids, &mut forward).unwrap();
        kernels::cross_entropy_backward(q, view, &ids, &mut backward, 4.0).unwrap();
        assert_rounded::<bf16>(q, &read(q, &logits), &want);
        [forward, backward].iter().for_each(|got| assert_rounded::<f32>(q, &read(q, got), &losses));
    }
}

#[test]
fn an_embedding_and_its_gradient() {
    for q in &queues() {
        let (table, ids) = (upload::<f16>(q, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]), q.upload(&[2u32, 0, 2, 3]).unwrap());
        let (table, [good, bad]) = (
            table.shaped([3, 2]).unwrap(),
            [0, 1].map(|at| ids.shaped([4]).unwrap().slice_axis(0, at..at + 3, 1).unwrap()),
        );
        let (mut out, mut grad) = (unwritten::<f16>(q, 6), upload::<f32>(q, &[1.0; 6]));
        kernels::embedding(q, table, good, out.shaped_mut([3, 2]).unwrap()).unwrap();
        kernels::add_embedding(q, table, good, out.shaped_mut([3, 2]).unwrap()).unwrap();
        assert_eq!(read(q, &out), [10.0, 12.0, 2.0, 4.0, 10.0, 12.0]);
        kernels::embedding_backward(q, good, table, grad.shaped_mut([3, 2]).unwrap()).unwrap();
        assert_eq!(read(q, &grad), [4.0, 5.0, 1.0, 1.0, 7.0, 9.0]);
        let fault =
            kernels::embedding(q, table, bad, out.shaped_mut([3, 2]).unwrap()).and_then(|()| q.finish()).unwrap_err();
        assert!(fault.to_string().contains("axis 0"), "{fault}");
    }
}

#[test]
fn adamw_keeps_what_a_half_would_lose() {
    for q in &queues() {
        let (config, [params, grads]) =
            (AdamConfig::default().lr(1e-3).weight_decay(0.1), [1, 2].map(|seed| coarse(33, seed)));
        let state = || [&params, &vec![0.0; 33], &vec![0.0; 33]].map(|all| upload::<f32>(q, all));
        let ([mut want, mut m, mut v], [mut got, mut own_m, mut own_v], mut rounded) =
            (state(), state(), unwritten::<bf16>(q, 33));
        for step in 1..4 {
            kernels::adamw(q, &mut want, &upload(q, &grads), &mut m, &mut v, &config, step).unwrap();
            kernels::adamw_mixed(
                q,
                &mut got,
                &mut rounded,
                &upload::<bf16>(q, &grads),
                &mut own_m,
                &mut own_v,
                &config,
                step,
            )
            .unwrap();
        }
        assert_rounded::<f32>(q, &read(q, &got), &read(q, &want));
        assert_eq!(q.read(&rounded).unwrap(), Vec::from_iter(q.read(&got).unwrap().into_iter().map(bf16::from_f32)));
    }
}

/// In `f16` itself, each of these sums would stop growing at 2048.
#[test]
fn halves_are_summed_in_f32() {
    for q in &queues() {
        let (ones, mut total, mut y) = (upload::<f16>(q, &[1.0; 6000]), unwritten::<f32>(q, 2), unwritten::<f16>(q, 2));
        kernels::sum(q, &ones, &mut total, kernels::Over::Columns(3000, 2)).unwrap();
        assert_eq!(read(q, &total), [3000.0; 2]);
        let x = ones.view(..3000).unwrap();
        kernels::gemv(q, &ones, MatrixLayout::new(2, 3000), &x, &mut y, 1.0, 0.0).unwrap();
        assert_eq!(read(q, &y), [3000.0; 2]);
        kernels::axpy(q, f16::from_f32(1000.0), &ones.view(..2).unwrap(), &mut y).unwrap();
        assert_eq!(read(q, &y), [4000.0; 2]);
    }
}
