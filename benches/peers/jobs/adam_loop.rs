//! Adam as a plain Rust loop on all cores, the peer on a CPU.

use std::thread;

use anyhow::{Result, bail};

use super::adam::{BETAS, CHECKED_STEPS, EPS, LR, WEIGHT_DECAY};
use crate::data::{relative_error, worst};
use crate::measure::{Absent, Contender};
use crate::peers::Hardware;

pub const NAME: &str = "plain Rust";

pub fn start<'a>(
    hardware: Hardware,
    start: &[f32],
    grads: &'a [f32],
    reference: &[Vec<f64>; 3],
) -> Result<Contender<'a>> {
    if let Hardware::Gpu(_) = hardware {
        bail!(Absent("it runs on a CPU".into()));
    }
    let threads = thread::available_parallelism()?.get();
    let mut state = [start.to_vec(), vec![0.0; start.len()], vec![0.0; start.len()]];
    (1..=CHECKED_STEPS).for_each(|number| step(&mut state, grads, number, threads));
    let error = worst(state.iter().zip(reference).map(|(got, want)| relative_error(got, want)));
    let mut number = CHECKED_STEPS;
    let launch = move || {
        number += 1;
        step(&mut state, grads, number, threads);
        Ok(())
    };
    Ok(Contender::new(format!("on {threads} threads"), error, launch, || Ok(())))
}

fn step([params, m, v]: &mut [Vec<f32>; 3], grads: &[f32], number: i32, threads: usize) {
    let (step_size, v_bias_root) = (LR / (1.0 - BETAS.0.powi(number)), (1.0 - BETAS.1.powi(number)).sqrt());
    let [step_size, v_bias_root, m_gain, v_keep, v_gain, eps, decay] =
        [step_size, v_bias_root, 1.0 - BETAS.0, BETAS.1, 1.0 - BETAS.1, EPS, WEIGHT_DECAY].map(|factor| factor as f32);
    let share = grads.len().div_ceil(threads);
    let shares = params.chunks_mut(share).zip(grads.chunks(share)).zip(m.chunks_mut(share).zip(v.chunks_mut(share)));
    thread::scope(|scope| {
        for ((params, grads), (m, v)) in shares {
            scope.spawn(move || {
                for ((param, grad), (m, v)) in params.iter_mut().zip(grads).zip(m.iter_mut().zip(v)) {
                    let grad = grad + decay * *param;
                    *m += m_gain * (grad - *m);
                    *v = v_keep * *v + v_gain * grad * grad;
                    *param -= step_size * *m / (v.sqrt() / v_bias_root + eps);
                }
            });
        }
    });
}
