//! `normalize`, layer norm, and batch norm in training and in inference.

use anyhow::Result;
use cl_runtime::kernels::{batch_norm, batch_norm_inference, layer_norm, normalize};
use cl_runtime::prelude::*;
use fastrand::Rng;

use super::Bench;
use super::softmax::{Input, TORCH, case, widen};
use crate::data::{random, relative_error, worst};
use crate::measure::Outcome;
use crate::peers::pytorch;

// neural.py has the same settings.
const EPS: f32 = 1e-5;
const MOMENTUM: f32 = 0.1;

pub fn run(bench: &Bench) -> Result<Vec<Outcome>> {
    let input = Input::new(bench);
    let mut outcomes = vec![whole(bench, &input)?];
    for shape in input.shapes() {
        outcomes.push(layer(bench, &input, shape)?);
    }
    for (channels, spatial) in
        if bench.quick { [(4, 4096), (32, 49), (64, 1)] } else { [(256, 4096), (2048, 49), (1024, 1)] }
    {
        for training in [true, false] {
            outcomes.push(batch(bench, &input, [input.x.len() / (channels * spatial), channels, spatial], training)?);
        }
    }
    Ok(outcomes)
}

fn moments(x: &[f64]) -> (f64, f64) {
    let mean = x.iter().sum::<f64>() / x.len() as f64;
    (mean, x.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / x.len() as f64)
}

fn normal(x: &[f64], (mean, variance): (f64, f64)) -> impl Iterator<Item = f64> {
    let factor = (variance + f64::from(EPS)).sqrt().recip();
    x.iter().map(move |x| (x - mean) * factor)
}

fn whole(bench: &Bench, input: &Input) -> Result<Outcome> {
    let (queue, len) = (&bench.queue, input.x.len());
    let (x, mut y) = input.buffers(queue, len)?;
    normalize.launch(queue, &x, &mut y, EPS)?;
    let error = input.error_in_rows(&queue.read(&y)?, len, |x| normal(x, moments(x)).collect());
    let ours = bench.ours("", error, move || normalize.launch(queue, &x, &mut y, EPS));
    let theirs = TORCH.start(bench.hardware(), "normalize", &[len]);
    case(bench, format!("Normalize, 2^{} elements", len.ilog2()), len).race(ours, vec![(pytorch::NAME, theirs)])
}

fn layer(bench: &Bench, input: &Input, (rows, cols): (usize, usize)) -> Result<Outcome> {
    let (queue, rng) = (&bench.queue, &mut Rng::with_seed(8));
    let (factors, terms) = (random::<f32>(rng, cols), random::<f32>(rng, cols));
    let ((x, mut y), scale, shift) =
        (input.buffers(queue, rows * cols)?, queue.upload(&factors)?, queue.upload(&terms)?);
    layer_norm.launch(queue, &x, &scale, &shift, &mut y, rows, cols, EPS)?;
    let error = input.error_in_rows(&queue.read(&y)?, cols, |x| {
        normal(x, moments(x))
            .zip(factors.iter().zip(&terms))
            .map(|(y, (&a, &b))| y * f64::from(a) + f64::from(b))
            .collect()
    });
    let ours = bench.ours("", error, move || layer_norm.launch(queue, &x, &scale, &shift, &mut y, rows, cols, EPS));
    let theirs = TORCH.start(bench.hardware(), "layer_norm", &[rows, cols]);
    case(bench, format!("Layer norm, {rows} x {cols}"), rows * cols).race(ours, vec![(pytorch::NAME, theirs)])
}

fn batch(bench: &Bench, input: &Input, shape: [usize; 3], training: bool) -> Result<Outcome> {
    let (queue, rng, [batch, channels, spatial]) = (&bench.queue, &mut Rng::with_seed(9), shape);
    let per_channel = [(); 4].map(|()| Vec::from_iter((0..channels).map(|_| rng.f32())));
    let [scale, shift, mean, variance] = per_channel.each_ref().map(|numbers| queue.upload(numbers));
    let (scale, shift, mut mean, mut variance) = (scale?, shift?, mean?, variance?);
    let (x, mut y) = input.buffers(queue, batch * channels * spatial)?;
    let mut launch = move |y: &mut Buffer<f32>| match training {
        true => batch_norm.launch(queue, &x, &scale, &shift, &mut mean, &mut variance, y, shape, MOMENTUM, EPS),
        false => batch_norm_inference.launch(queue, &x, &scale, &shift, &mean, &variance, y, shape, EPS),
    };
    launch(&mut y)?;

    let result = queue.read(&y)?;
    let error = worst([0, channels / 2, channels - 1].map(|channel| {
        let members = |all: &[f32]| {
            Vec::from_iter(all.chunks(spatial).skip(channel).step_by(channels).take(batch).flatten().copied())
        };
        let [scale, shift, mean, variance] = per_channel.each_ref().map(|numbers| f64::from(numbers[channel]));
        let x = widen(&members(&input.x));
        let want = normal(&x, if training { moments(&x) } else { (mean, variance) }).map(|y| y * scale + shift);
        relative_error(&members(&result), &Vec::from_iter(want))
    }));
    let ours = bench.ours("", error, move || launch(&mut y));
    let theirs = TORCH.start(bench.hardware(), "batch_norm", &[batch, channels, spatial, training.into()]);
    let name =
        format!("Batch norm, {batch} x {channels} x {spatial}, {}", if training { "training" } else { "inference" });
    case(bench, name, result.len()).race(ours, vec![(pytorch::NAME, theirs)])
}
