//! Every kernel on finite numbers from all over the range of its type, against a reference that cannot overflow.

use super::{ElementwiseAttention, Layer, LayerNorm, Plan, Softmax};
use crate::kernels::neural::testing::{Reference, assert_near, extreme_runs, largest, limits};
use crate::kernels::neural::testing::{host_and_gpu, queues, queues_for, read, upload};
use crate::kernels::neural::{batch_norm, batch_norm_inference, normalize};
use crate::prelude::*;

/// Each kernel, with a row length for each of its paths, on each queue that it is tested on.
fn plans<T: Float>() -> Vec<(Queue, (Plan, usize))> {
    let without_barriers = [(Plan::Serial, 70), (Plan::TwoPasses, 300)];
    let with_barriers = [(Plan::Staged, 3), (Plan::Staged, 34), (Plan::Short, 50), (Plan::Long { group: 256 }, 1030)];
    let anywhere = queues_for::<T>().into_iter().flat_map(|q| without_barriers.map(|plan| (q.clone(), plan)));
    anywhere.chain(host_and_gpu().into_iter().flat_map(|q| with_barriers.map(|plan| (q.clone(), plan)))).collect()
}

fn run<T: Float, L: Layer>(q: &Queue, (plan, cols): (Plan, usize), inputs: [&[f64]; 3], eps: f64) -> Vec<f64> {
    let mut y = q.upload(&vec![T::NAN; inputs[0].len()]).unwrap();
    let inputs = inputs.map(|numbers| upload::<T>(q, numbers));
    plan.run::<T, L>(q, inputs.each_ref(), &mut y, cols, eps.cast()).unwrap();
    read(q, &y)
}

/// Errors count beside the row's greatest result, and not at all below the least normal number.
#[track_caller]
fn assert_row<T: Float>(got: &[f64], want: &[f64], case: &str) {
    let [_, least, epsilon] = limits::<T>();
    let size = largest(want).max(least / epsilon / 64.0);
    assert_eq!(got.len(), want.len());
    for (at, (&got, &want)) in got.iter().zip(want).enumerate() {
        assert_near::<T>(got, want, size, || format!("{case}, element {at}"));
    }
}

fn epsilons<T: Float>() -> [f64; 4] {
    let [most, least, epsilon] = limits::<T>();
    [0.0, least * epsilon, 1.0 / 65536.0, most]
}

fn check_layer_norm<T: Float>() {
    for (q, plan @ (_, cols)) in plans::<T>() {
        for eps in epsilons::<T>() {
            let rows = extreme_runs::<T>(cols);
            let scale = Vec::from_iter((0..cols).map(|col| [1.0, -0.5, 0.75][col % 3]));
            let got = run::<T, LayerNorm>(&q, plan, [&rows.concat(), &scale, &vec![0.0; cols]], eps);
            for (at, (got, row)) in got.chunks(cols).zip(&rows).enumerate() {
                let want = Vec::from_iter(Reference::of(row).normalized(eps).iter().zip(&scale).map(|(y, s)| y * s));
                assert_row::<T>(got, &want, &format!("{plan:?} on {q:?}, eps {eps:e}, row {at}"));
            }
        }
    }
    for q in queues_for::<T>() {
        // The normalised row is -0.5 four times and then 2, which overflows when scaled and comes back when shifted.
        let [most, ..] = limits::<T>();
        let got =
            run::<T, LayerNorm>(&q, (Plan::Serial, 5), [&[0.0, 0.0, 0.0, 0.0, 5.0], &[most; 5], &[-most; 5]], 0.0);
        assert_near::<T>(got[4], most, most, || format!("a large scale on {q:?}"));
    }
}

#[test]
fn layer_norm_in_f32() {
    check_layer_norm::<f32>();
}

#[test]
fn layer_norm_in_f64() {
    check_layer_norm::<f64>();
}

#[test]
fn normalize_on_long_buffers() {
    let [_, q] = queues();
    for len in [4096, 40_001] {
        for (at, x) in extreme_runs::<f32>(len).iter().enumerate() {
            let mut y = q.zeros(len).unwrap();
            normalize(&q, &upload::<f32>(&q, x), &mut y, 0.0).unwrap();
            assert_row::<f32>(&read(&q, &y), &Reference::of(x).normalized(0.0), &format!("run {at} of {len}"));
        }
    }
}

/// Each channel is one extreme run.
fn check_training<T: Float>(q: &Queue, [batch, spatial]: [usize; 2], eps: f64, scale: f64) {
    let runs = extreme_runs::<T>(batch * spatial);
    let (channels, count, momentum) = (runs.len(), (batch * spatial) as f64, 1.0 / 1024.0);
    let x = (0..batch).flat_map(|sample| runs.iter().flat_map(move |run| &run[sample * spatial..][..spatial]));
    let x = upload::<T>(q, &Vec::from_iter(x.copied()));
    let [scales, shifts, mut means, mut variances] = [scale, 0.0, 0.0, 0.0].map(|all| upload(q, &vec![all; channels]));
    let (mut y, shape) = (q.zeros(x.len()).unwrap(), [batch, channels, spatial]);
    batch_norm(q, &x, &scales, &shifts, &mut means, &mut variances, &mut y, shape, momentum.cast(), eps.cast())
        .unwrap();

    let [y, means, variances] = [y, means, variances].map(|buffer| read(q, &buffer));
    for (channel, run) in runs.iter().enumerate() {
        let (want, case) = (Reference::of(run), format!("{shape:?} on {q:?}, eps {eps:e}, channel {channel}"));
        let got = Vec::from_iter(y.chunks(spatial).skip(channel).step_by(channels).flatten().copied());
        assert_row::<T>(&got, &Vec::from_iter(want.normalized(eps).iter().map(|y| y * scale)), &case);
        assert_near::<T>(means[channel], momentum * want.mean(), momentum * largest(run), || format!("mean, {case}"));
        let variance = want.variance(momentum * count / (count - 1.0));
        assert_near::<T>(variances[channel], variance, variance, || format!("variance, {case}"));
    }
}

/// In each case, a step on the way to an ordinary result overflows or underflows.
fn check_inference<T: Float>(q: &Queue) {
    let [most, least, epsilon] = limits::<T>();
    let (root, tiniest) = (most.sqrt(), least * epsilon);
    for (at, ([x, mean, variance, eps, scale, shift], want)) in [
        ([most, -most, most, 0.0, 1.0, 0.0], 2.0 * root),
        ([most, 0.0, most, most, 1.0, 0.0], root / 2f64.sqrt()),
        ([tiniest, 0.0, least, 0.0, most, 0.0], tiniest / least.sqrt() * most),
        ([most, most, least, 0.0, most, 3.0], 3.0),
        ([most, 0.0, most, 0.0, least, 0.0], root * least),
        ([2.0, 0.0, 1.0, 0.0, most, -most], most),
    ]
    .into_iter()
    .enumerate()
    {
        let [x, mean, variance, scale, shift] = [x, mean, variance, scale, shift].map(|x| upload::<T>(q, &[x]));
        let mut y = q.zeros(1).unwrap();
        batch_norm_inference(q, &x, &scale, &shift, &mean, &variance, &mut y, [1; 3], eps.cast()).unwrap();
        assert_near::<T>(read(q, &y)[0], want, want, || format!("inference {at} on {q:?}"));
    }
}

fn check_batch_norm<T: Float>() {
    let [most, least, _] = limits::<T>();
    for q in queues_for::<T>() {
        for sides in [[2, 1], [260, 1], [2, 70]] {
            epsilons::<T>().into_iter().for_each(|eps| check_training::<T>(&q, sides, eps, 1.0));
        }
        for scale in [most / 16.0, least * 65536.0] {
            check_training::<T>(&q, [5, 7], 0.0, scale);
        }
        check_inference::<T>(&q);
    }
}

#[test]
fn batch_norm_in_f32() {
    check_batch_norm::<f32>();
}

#[test]
fn batch_norm_in_f64() {
    check_batch_norm::<f64>();
}

/// Of `x * factor`, where that product may be past `f64`.
fn softmax(x: &[f64], factor: f64) -> Vec<f64> {
    let peak = x.iter().copied().fold(f64::MIN, f64::max);
    let weights = Vec::from_iter(x.iter().map(|x| ((x - peak) * factor).exp()));
    let total: f64 = weights.iter().sum();
    Vec::from_iter(weights.iter().map(|weight| weight / total))
}

/// The keys are one power of two, so the products are exact unless they overflow.
fn check_softmax<T: Float, L: Layer>(key: f64) {
    for (q, plan @ (_, cols)) in plans::<T>() {
        let rows = extreme_runs::<T>(cols);
        let x = rows.concat();
        let got = run::<T, L>(&q, plan, [&x, &vec![key; x.len()], &vec![1.0; x.len()]], 0.0);
        for (at, (got, row)) in got.chunks(cols).zip(&rows).enumerate() {
            assert_row::<T>(got, &softmax(row, key), &format!("{plan:?} on {q:?}, row {at}"));
        }
    }
}

#[test]
fn softmax_of_any_finite_row() {
    check_softmax::<f32, Softmax>(1.0);
}

#[test]
fn elementwise_attention_whose_products_overflow() {
    check_softmax::<f32, ElementwiseAttention>(2f64.powi(127));
    check_softmax::<f64, ElementwiseAttention>(2f64.powi(1023));
}
