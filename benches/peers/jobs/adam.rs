//! One step of Adam with weight decay.

use anyhow::Result;
use cl_runtime::kernels::{AdamConfig, adam};
use cl_runtime::prelude::*;
use fastrand::Rng;

use super::{Bench, adam_loop};
use crate::data::{Real, random, relative_error, worst};
use crate::measure::{Case, Outcome, Target, Work};
use crate::peers::{Hardware, device_copy, pytorch};

const TORCH: pytorch::Family = pytorch::Family(include_str!("adam.py"));

// adam.py has the same settings.
pub(super) const LR: f64 = 0.1;
pub(super) const BETAS: (f64, f64) = (0.9, 0.999);
pub(super) const EPS: f64 = 1e-8;
pub(super) const WEIGHT_DECAY: f64 = 0.01;
/// The second step is the first to read moments that are not zero.
pub(super) const CHECKED_STEPS: i32 = 2;

pub fn run(bench: &Bench) -> Result<Vec<Outcome>> {
    let log_len = if bench.quick { 14 } else { 26 };
    [(1 << log_len, ""), ((1 << log_len) - 1, " - 1")]
        .into_iter()
        .map(|(len, less)| race(bench, len, format!("Adam, f32, 2^{log_len}{less} parameters")))
        .collect()
}

fn race(bench: &Bench, len: usize, name: String) -> Result<Outcome> {
    let rng = &mut Rng::with_seed(2);
    let (start, gradients) = (random::<f32>(rng, len), random::<f32>(rng, len));

    let queue = &bench.queue;
    let config = AdamConfig::default().lr(LR).betas(BETAS.0, BETAS.1).eps(EPS).weight_decay(WEIGHT_DECAY);
    let (mut params, grads) = (queue.upload(&start)?, queue.upload(&gradients)?);
    let (mut m, mut v) = (queue.zeros(len)?, queue.zeros(len)?);
    for step in 1..=CHECKED_STEPS {
        adam.launch(queue, &mut params, &grads, &mut m, &mut v, &config, step)?;
    }
    let (mut errors, references) = (Vec::new(), reference(&start, &gradients));
    for (buffer, reference) in [&params, &m, &v].into_iter().zip(&references) {
        errors.push(relative_error(&queue.read(buffer)?, reference));
    }
    let mut step = CHECKED_STEPS;
    let ours = bench.ours("", worst(errors), move || {
        step += 1;
        adam.launch(queue, &mut params, &grads, &mut m, &mut v, &config, step)
    });

    // Four arrays are read and three written.
    let bytes = 7 * len * size_of::<f32>();
    let mut targets = bench
        .gpu_targets(&[(pytorch::NAME, Target::SpeedAtLeast(1.1)), (device_copy::NAME, Target::SpeedAtLeast(0.97))]);
    if !bench.quick && matches!(bench.hardware(), Hardware::Cpu(_)) {
        targets.push((adam_loop::NAME, Target::SpeedAtLeast(0.9)));
    }
    let peers = vec![
        (pytorch::NAME, TORCH.start(bench.hardware(), "adam", &[len])),
        (device_copy::NAME, device_copy::start(queue, bytes)),
        (adam_loop::NAME, adam_loop::start(bench.hardware(), &start, &gradients, &references)),
    ];
    let case = Case { name, work: Work::Bytes(bytes), tolerance: f32::TOLERANCE, targets };
    case.race(ours, peers)
}

/// The parameters and both moments after the checked steps.
fn reference(start: &[f32], gradients: &[f32]) -> [Vec<f64>; 3] {
    let mut params: Vec<f64> = start.iter().map(|&p| p.into()).collect();
    let (mut m, mut v) = (vec![0.0; start.len()], vec![0.0; start.len()]);
    for step in 1..=CHECKED_STEPS {
        let (m_bias, v_bias) = (1.0 - BETAS.0.powi(step), 1.0 - BETAS.1.powi(step));
        for (i, param) in params.iter_mut().enumerate() {
            let gradient = f64::from(gradients[i]) + WEIGHT_DECAY * *param;
            m[i] = BETAS.0 * m[i] + (1.0 - BETAS.0) * gradient;
            v[i] = BETAS.1 * v[i] + (1.0 - BETAS.1) * gradient * gradient;
            *param -= LR * (m[i] / m_bias) / ((v[i] / v_bias).sqrt() + EPS);
        }
    }
    [params, m, v]
}
