//! Scaled dot-product attention in f32.

use std::ops::Range;

use anyhow::Result;
use cl_runtime::kernels::{AttentionConfig, AttentionMask, attention};
use cl_runtime::prelude::*;
use fastrand::Rng;

use super::Bench;
use super::softmax::{TORCH, reference, sample};
use crate::data::{Real, poison, random, relative_error, worst};
use crate::measure::{Case, Outcome, Target, Work};
use crate::peers::pytorch;

const BATCH: usize = 4;

pub fn run(bench: &Bench) -> Result<Vec<Outcome>> {
    let (len, width) = if bench.quick { (40, 128) } else { (4096, 1024) };
    let rng = &mut Rng::with_seed(10);
    let inputs = [(); 3].map(|()| random::<f32>(rng, BATCH * len * width));
    let cases = [(64, false), (64, true), (128, false), (128, true)];
    cases.into_iter().map(|(size, causal)| race(bench, &inputs, [width / size, len, size], causal)).collect()
}

fn race(bench: &Bench, inputs: &[Vec<f32>; 3], [heads, len, size]: [usize; 3], causal: bool) -> Result<Outcome> {
    let queue = &bench.queue;
    let mask = if causal { AttentionMask::Causal } else { AttentionMask::None };
    let config = AttentionConfig::new(BATCH, heads, len, size).mask(mask);
    let (query, key, value) = (queue.upload(&inputs[0])?, queue.upload(&inputs[1])?, queue.upload(&inputs[2])?);
    let mut out = queue.upload(&poison(query.len()))?;
    attention.launch(queue, &query, &key, &value, &mut out, &config)?;
    let result = queue.read(&out)?;
    let error = worst(sample(BATCH * heads * len).map(|row| {
        let first = row / len * len;
        relative_error(
            &result[row * size..][..size],
            &attend(inputs, row, first..if causal { row + 1 } else { first + len }, size),
        )
    }));
    let ours = bench.ours("", error, move || attention.launch(queue, &query, &key, &value, &mut out, &config));

    let pairs = if causal { len * (len + 1) / 2 } else { len * len };
    let case = Case {
        name: format!("Attention, f32, {BATCH} x {heads} x {len} x {size}{}", if causal { ", causal" } else { "" }),
        work: Work::Flops(4 * BATCH * heads * pairs * size),
        tolerance: f32::TOLERANCE,
        targets: bench.gpu_targets(&[(pytorch::NAME, Target::SpeedAtLeast(0.7))]),
    };
    let theirs = TORCH.start(bench.hardware(), "attention", &[BATCH, heads, len, size, causal.into()]);
    case.race(ours, vec![(pytorch::NAME, theirs)])
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

/// The weights of one row of the queries, which sees these rows of the keys.
fn weights([query, key, _]: &[Vec<f32>; 3], row: usize, seen: Range<usize>, size: usize) -> Vec<f64> {
    let score = |other| dot(&query[row * size..][..size], &key[other * size..]) / (size as f64).sqrt();
    reference(&Vec::from_iter(seen.map(score)))
}

/// The sum of the rows from `first` on, each times its weight.
fn weighted(matrix: &[f32], first: usize, weights: &[f64], size: usize) -> Vec<f64> {
    let column = |col: usize| matrix[first * size + col..].iter().step_by(size);
    Vec::from_iter((0..size).map(|col| column(col).zip(weights).map(|(&x, weight)| weight * f64::from(x)).sum()))
}

pub fn attend(inputs: &[Vec<f32>; 3], row: usize, seen: Range<usize>, size: usize) -> Vec<f64> {
    weighted(&inputs[2], seen.start, &weights(inputs, row, seen.clone(), size), size)
}

pub fn query_gradient(inputs: &[Vec<f32>; 3], out_grad: &[f32], row: usize, seen: Range<usize>) -> Vec<f64> {
    let size = out_grad.len();
    let slopes = seen.clone().map(|other| dot(out_grad, &inputs[2][other * size..]));
    let pairs = Vec::from_iter(weights(inputs, row, seen.clone(), size).into_iter().zip(slopes));
    let mean: f64 = pairs.iter().map(|(weight, slope)| weight * slope).sum();
    let of_scores = pairs.iter().map(|(weight, slope)| weight * (slope - mean) / (size as f64).sqrt());
    weighted(&inputs[1], seen.start, &Vec::from_iter(of_scores), size)
}
