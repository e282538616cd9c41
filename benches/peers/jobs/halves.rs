//! A linear layer and attention in `f16`.

use anyhow::Result;
use cl_runtime::kernels::views::{self, AttentionGrads, AttentionOptions};
use cl_runtime::kernels::{AttentionMask, Block4, Linear, Weights};
use cl_runtime::prelude::*;
use fastrand::Rng;
use half::f16;

use super::Bench;
use super::attention::{attend, query_gradient};
use super::softmax::sample;
use crate::data::{random, relative_error, worst};
use crate::measure::{Case, Outcome, Target, Work};
use crate::peers::pytorch::{self, Family};

const TORCH: Family = Family(include_str!("halves.py"));
const TOLERANCE: f64 = 3e-3;
const FLASH: &str = "FlashAttention-2";
const BATCH: usize = 4;

fn halves(rng: &mut Rng, len: usize) -> Vec<f16> {
    random::<f32>(rng, len).into_iter().map(f16::from_f32).collect()
}

fn widened(halves: &[f16]) -> Vec<f32> {
    halves.iter().map(|half| half.to_f32()).collect()
}

pub fn linear(bench: &Bench) -> Result<Vec<Outcome>> {
    let size = if bench.quick {
        64
    } else if bench.queue.device().has_tensor_cores() {
        8192
    } else {
        2048
    };
    let weights = halves(&mut Rng::with_seed(1), size * size);
    let blocks = Vec::from_iter(widened(&weights).as_chunks().0.iter().copied().map(Block4::new));
    let plain = [1, 16, 128].map(|rows| layer(bench, "f16", &weights, [rows, size], 0.95));
    plain.into_iter().chain([layer(bench, "4-bit weights", &blocks, [1, size], 2.5)]).collect()
}

/// The error is against the weights as they are stored. The peer's are always `f16`.
fn layer<W: Weights<f32>>(
    bench: &Bench,
    name: &str,
    blocks: &[W],
    [rows, size]: [usize; 2],
    least: f64,
) -> Result<Outcome> {
    let (queue, rng) = (&bench.queue, &mut Rng::with_seed(2));
    let (x, bias) = (halves(rng, rows * size), halves(rng, size));
    let weight = |at: usize| f64::from(blocks[at / W::LEN].unscaled(at % W::LEN) * blocks[at / W::LEN].scale());
    let exact = |at: usize| {
        let products =
            x[at / size * size..][..size].iter().zip(at % size * size..).map(|(x, at)| x.to_f64() * weight(at));
        products.sum::<f64>() + bias[at % size].to_f64()
    };
    let want = Vec::from_iter(sample(rows * size).map(exact));
    let (x, weights, bias, mut out) =
        (queue.upload(&x)?, queue.upload(blocks)?, queue.upload(&bias)?, queue.zeros(rows * size)?);
    let launch = move |out: &mut Buffer<f16>| {
        let layer = Linear::new(weights.shaped([size, size / W::LEN])?).bias(&bias);
        layer.launch(queue, x.shaped([rows, size])?, out.shaped_mut([rows, size])?)
    };
    launch(&mut out)?;
    let result = queue.read(&out)?;
    let error = relative_error(&Vec::from_iter(sample(rows * size).map(|at| result[at].to_f32())), &want);
    let case = Case {
        name: format!("Linear, {name}, {rows} x {size} x {size}"),
        work: Work::Bytes(size_of_val(blocks)),
        tolerance: TOLERANCE,
        targets: bench.gpu_targets(&[(pytorch::NAME, Target::SpeedAtLeast(least))]),
    };
    let theirs = TORCH.start(bench.hardware(), "linear", &[rows, size]);
    case.race(bench.ours("", error, move || launch(&mut out)), vec![(pytorch::NAME, theirs)])
}

pub fn attention(bench: &Bench) -> Result<Vec<Outcome>> {
    let (len, width) = if bench.quick {
        (40, 128)
    } else if bench.queue.device().has_tensor_cores() {
        (4096, 2048)
    } else {
        (512, 256)
    };
    let rng = &mut Rng::with_seed(10);
    let inputs = [(); 4].map(|()| halves(rng, BATCH * len * width));
    let [query, key, value, out_grad] = inputs.each_ref().map(|input| widened(input));
    let (exact, queue, mut outcomes) = ([query, key, value], &bench.queue, Vec::new());
    let inputs = inputs.iter().map(|input| queue.upload(input)).collect::<Result<Vec<_>, _>>()?;
    let (mut out, mut grads) = (
        queue.zeros(out_grad.len())?,
        [(); 3].map(|()| queue.zeros(out_grad.len())).into_iter().collect::<Result<Vec<_>, _>>()?,
    );
    for (size, causal) in [(64, false), (64, true), (128, false), (128, true)] {
        let (heads, mask) = (width / size, if causal { AttentionMask::Causal } else { AttentionMask::None });
        let (shape, options) = ([BATCH, heads, len, size], &AttentionOptions::default().mask(mask));
        let qkv = [inputs[0].shaped(shape)?, inputs[1].shaped(shape)?, inputs[2].shaped(shape)?];
        let error = |result: &Buffer<f16>, reference: &dyn Fn(usize, std::ops::Range<usize>) -> Vec<f64>| {
            let result = queue.read(result)?;
            // The first query of a causal head has no gradient to compare with.
            anyhow::Ok(worst(sample(BATCH * heads * len).filter(|row| row % len > 0).map(|row| {
                let first = row / len * len;
                let want = reference(row, first..if causal { row + 1 } else { first + len });
                relative_error(&widened(&result[row * size..][..size]), &want)
            })))
        };
        let race = |is_backward: bool, ours| {
            let pairs = if causal { len * (len + 1) / 2 } else { len * len };
            let (pass, flops, least) = if is_backward { (" backward", 10, 0.7) } else { ("", 4, 1.0) };
            let case = Case {
                name: format!(
                    "Attention{pass}, f16, {BATCH} x {heads} x {len} x {size}{}",
                    if causal { ", causal" } else { "" }
                ),
                work: Work::Flops(flops * BATCH * heads * pairs * size),
                tolerance: TOLERANCE,
                targets: bench.gpu_targets(&[(FLASH, Target::SpeedAtLeast(least))]),
            };
            let sizes = [BATCH, heads, len, size, causal.into(), is_backward.into()];
            let mut peers = vec![(FLASH, TORCH.start(bench.hardware(), "flash", &sizes))];
            if queue.device().has_tensor_cores() {
                peers.push(("cuDNN", TORCH.start(bench.hardware(), "cudnn", &sizes)));
            }
            case.race(ours, peers)
        };

        let forward = |out: &mut Buffer<f16>| views::attention(queue, qkv, out.shaped_mut(shape)?, options);
        forward(&mut out)?;
        let (found, mut again) = (error(&out, &|row, seen| attend(&exact, row, seen, size))?, queue.zeros(out.len())?);
        let backward = |grads: &mut [Buffer<f16>]| {
            let [query, key, value] = grads else { unreachable!("there are three") };
            let grads =
                AttentionGrads::Apart([query.shaped_mut(shape)?, key.shaped_mut(shape)?, value.shaped_mut(shape)?]);
            views::attention_backward(queue, qkv, out.shaped(shape)?, inputs[3].shaped(shape)?, grads, options)
        };
        outcomes.push(race(false, bench.ours("", found, move || forward(&mut again)))?);
        backward(&mut grads)?;
        let found = error(&grads[0], &|row, seen| query_gradient(&exact, &out_grad[row * size..][..size], row, seen))?;
        outcomes.push(race(true, bench.ours("", found, || backward(&mut grads)))?);
    }
    Ok(outcomes)
}
