//! The example `gpt2` at the size of GPT-2 small, with random weights. Each side's error is that of its halves against its
//! own `f32`.

#[path = "../../../examples/gpt2/src/decoding.rs"]
#[expect(dead_code, reason = "only a step is timed")]
mod decoding;
#[path = "../../../examples/gpt2/src/model.rs"]
#[expect(dead_code, reason = "no file is read")]
mod model;
#[path = "../../../examples/gpt2/src/training.rs"]
#[expect(dead_code, reason = "only a step is timed")]
mod training;

use anyhow::Result;
use cl_runtime::kernels::AdamConfig;
use fastrand::Rng;
use half::{bf16, f16};

use super::Bench;
use crate::data::{random, relative_error};
use crate::measure::{Case, Outcome, Target, Work};
use crate::peers::pytorch::{self, Family};
use decoding::Decoder;
use model::{Config, Model, Real, Tensor};
use training::{BatchShape, Trainer};

const TORCH: Family = Family(include_str!("gpt2.py"));
const SMALL: Config =
    Config { vocabulary: 50257, positions: 1024, width: 768, inner: 3072, heads: 12, blocks: 12, eps: 1e-5 };
const TINY: Config = Config { vocabulary: 99, positions: 32, width: 32, inner: 128, heads: 2, blocks: 1, eps: 1e-5 };

pub fn run(bench: &Bench) -> Result<Vec<Outcome>> {
    let (config, rng) = (if bench.quick { TINY } else { SMALL }, &mut Rng::with_seed(1));
    let sequences = if bench.queue.device().has_tensor_cores() { 8 } else { 1 };
    let text = Vec::from_iter((0..=sequences * config.positions).map(|_| rng.u32(..config.vocabulary as u32)));
    let (prompt, mut logits) = (&text[..=config.positions * 9 / 16], None);
    Ok(vec![
        decode::<f32>(bench, config, prompt, &mut logits, ("f32", 1.5))?,
        decode::<f16>(bench, config, prompt, &mut logits, ("f16", 1.0))?,
        train(bench, config, &text)?,
    ])
}

fn numbers(tensor: &Tensor) -> Result<Vec<f32>> {
    let centre = if tensor.name.contains("ln_") && tensor.name.ends_with("weight") { 1.0 } else { 0.0 };
    let rng = &mut Rng::with_seed(tensor.name.bytes().fold(0, |seed: u64, byte| seed.rotate_left(5) ^ u64::from(byte)));
    Ok(random::<f32>(rng, tensor.len()).into_iter().map(|number| centre + number / 32.0).collect())
}

fn sizes(Config { vocabulary, positions, width, heads, blocks, .. }: Config, last: [usize; 2]) -> Vec<usize> {
    [&[vocabulary, positions, width, heads, blocks], &last[..]].concat()
}

/// `exact` keeps the first logits.
fn decode<T: Real>(
    bench: &Bench,
    config: Config,
    prompt: &[u32],
    exact: &mut Option<Vec<f64>>,
    (name, least): (&str, f64),
) -> Result<Outcome> {
    let (queue, position) = (&bench.queue, prompt.len() - 1);
    let model = Model::<T>::new(queue, config, numbers)?;
    let mut decoder = Decoder::new(queue, &model)?;
    decoder.read_prompt(queue, prompt)?;
    decoder.step(queue, position)?;
    let logits = queue.read(decoder.logits())?;
    let error =
        relative_error(&logits, exact.get_or_insert_with(|| logits.iter().map(|&logit| logit.into()).collect()));
    let case = Case {
        name: format!("GPT-2, {name}, the token at position {position}"),
        work: Work::Launch,
        tolerance: 1e-2,
        targets: bench.gpu_targets(&[(pytorch::NAME, Target::SpeedAtLeast(least))]),
    };
    let theirs = TORCH.start(bench.hardware(), "decode", &sizes(config, [position, size_of::<T>()]));
    case.race(bench.ours("", error, move || decoder.step(queue, position)), vec![(pytorch::NAME, theirs)])
}

fn train(bench: &Bench, config: Config, text: &[u32]) -> Result<Outcome> {
    fn after_two_steps<T: Real>(bench: &Bench, config: Config, text: &[u32]) -> Result<(f64, Trainer<T>)> {
        let (queue, batch) =
            (&bench.queue, BatchShape { sequences: text.len() / config.positions, len: config.positions });
        let mut trainer =
            Trainer::new(queue, config, numbers, batch, AdamConfig::default().lr(1e-4).weight_decay(0.01))?;
        (0..2).try_for_each(|_| trainer.step(queue, text))?;
        Ok((trainer.loss(queue)?, trainer))
    }
    let (exact, _) = after_two_steps::<f32>(bench, config, text)?;
    let (loss, mut trainer) = after_two_steps::<bf16>(bench, config, text)?;
    let sequences = text.len() / config.positions;
    let case = Case {
        name: format!("GPT-2, bf16, a step of training on {sequences} x {} tokens", config.positions),
        work: Work::Launch,
        tolerance: 1e-2,
        targets: bench.gpu_targets(&[(pytorch::NAME, Target::SpeedAtLeast(0.9))]),
    };
    let theirs = TORCH.start(bench.hardware(), "train", &sizes(config, [sequences, config.positions]));
    case.race(
        bench.ours("", (loss / exact - 1.0).abs(), move || trainer.step(&bench.queue, text)),
        vec![(pytorch::NAME, theirs)],
    )
}
