//! One step of Adam with weight decay.

use anyhow::Result;
use cl_runtime::kernels::{AdamConfig, adam};
use cl_runtime::prelude::*;
use fastrand::Rng;

use super::Bench;
use crate::data::{Real, random, relative_error, worst};
use crate::measure::{Case, Outcome, Target, Work};
use crate::peers::pytorch;

const TORCH: pytorch::Family = pytorch::Family(include_str!("adam.py"));

// adam.py has the same settings.
const LR: f64 = 0.1;
const BETAS: (f64, f64) = (0.9, 0.999);
const EPS: f64 = 1e-8;
const WEIGHT_DECAY: f64 = 0.01;
/// The second step is the first to read moments that are not zero.
const CHECKED_STEPS: i32 = 2;

pub fn run(bench: &Bench) -> Result<Vec<Outcome>> {
    let log_len = if bench.quick { 14 } else { 26 };
    let len = 1 << log_len;
    let rng = &mut Rng::with_seed(2);
    let (start, gradients) = (random::<f32>(rng, len), random::<f32>(rng, len));

    let queue = &bench.queue;
    let config = AdamConfig::default().lr(LR).betas(BETAS.0, BETAS.1).eps(EPS).weight_decay(WEIGHT_DECAY);
    let (mut params, grads) = (queue.upload(&start)?, queue.upload(&gradients)?);
    let (mut m, mut v) = (queue.zeros(len)?, queue.zeros(len)?);
    for step in 1..=CHECKED_STEPS {
        adam.launch(queue, &mut params, &grads, &mut m, &mut v, &config, step)?;
    }
    let mut errors = Vec::new();
    for (buffer, reference) in [&params, &m, &v].into_iter().zip(reference(&start, &gradients)) {
        errors.push(relative_error(&queue.read(buffer)?, &reference));
    }
    let mut step = CHECKED_STEPS;
    let ours = bench.ours("", worst(errors), move || {
        step += 1;
        adam.launch(queue, &mut params, &grads, &mut m, &mut v, &config, step)
    });

    let case = Case {
        name: format!("Adam, f32, 2^{log_len} parameters"),
        // Four arrays are read and three written.
        work: Work::Bytes(7 * len * size_of::<f32>()),
        tolerance: f32::TOLERANCE,
        targets: bench.gpu_targets(&[(pytorch::NAME, Target::SpeedAtLeast(1.1))]),
    };
    Ok(vec![case.race(ours, vec![(pytorch::NAME, TORCH.start(bench.hardware(), "adam", &[len]))])?])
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
